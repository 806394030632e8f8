"""`self.x = ...` as scratch becomes a local, and `set_data` becomes `ops.assign`. State on `self` is reported."""

import ast
from collections.abc import Iterator
from functools import partial

from msfix.analysis import operations
from msfix.analysis.aliases import access_path
from msfix.analysis.code import Code
from msfix.analysis.control import conditions_around, position, within
from msfix.analysis.values import Kind
from msfix.compilers import Compiler
from msfix.errors import Refusal
from msfix.graph.names import Expression, made_by
from msfix.rewrite.legacy.editor import Rewrite
from msfix.rule import Problem, Rule

_PER_PARAMETER = (
    "Keep one Parameter for each weight, as in `self.state = self.parameters.clone('state', init='zeros')`, zip it "
    "with the weights, and update it with ops.assign. This adds entries to checkpoints, so msfix leaves it to you."
)


def check(code: Code) -> Iterator[Problem]:
    if not code.owner or not code.names.is_cell(code.owner):
        return
    mentions = sorted(code.nodes(ast.Attribute), key=position)
    stored = {
        node.attr: node for node in reversed(mentions) if isinstance(node.ctx, ast.Store) and code.own_attribute(node)
    }
    for name, store in stored.items():
        if not _may_be_parameter(code, store):
            yield _assignment(
                code, store, [node for node in mentions if node.attr == name and code.own_attribute(node)]
            )
    for item in code.nodes(ast.Subscript):
        if isinstance(item.ctx, ast.Store) and _is_own_container(code, root := access_path(item)[0]):
            message = f"{code.quote(root)} is a Python container, so the graph cannot keep state in it."
            is_keyed = not all(isinstance(key, ast.Constant) for key in access_path(item)[1])
            fails = Compiler.ALL if is_keyed else Compiler.NO_INTERPRETER
            yield Problem(item, message, advice=_PER_PARAMETER if is_keyed else "", fails=fails)
    for call in code.nodes(ast.Call):
        match call.func:
            case ast.Attribute(owner, "set_data") if len(call.args) == 1:
                yield Problem(
                    call,
                    "Graph mode does not support `set_data`.",
                    partial(assign, call, owner),
                    "the value must now have the Parameter's shape and dtype.",
                )
            case ast.Attribute(owner, method) if method in operations.MUTATING_METHODS and _is_own_container(
                code, owner
            ):
                yield Problem(
                    call, f"{code.quote(owner)} is a Python container, and the graph silently drops this change."
                )


def _may_be_parameter(code: Code, store: ast.Attribute) -> bool:
    assert code.owner
    setups = [b for b in code.names.field_bindings(code.owner, store.attr) if b.scope not in code.graph]
    is_foreign = not setups and set(code.names.framework_bases(code.owner)) != {"mindspore.nn.Cell"}
    makers = map(made_by, code.names.bound(setups))
    is_unknown = any(
        isinstance(b.value, ast.Call | ast.Attribute | ast.Subscript)
        and not code.kinds.held([b]).is_tensor
        and code.kinds.held([b]).may_be(Kind.UNKNOWN)
        for b in setups
    )
    return is_foreign or is_unknown or "mindspore.Parameter" in makers


def _is_own_container(code: Code, node: ast.expr) -> bool:
    made = code.resolve(node) if code.own_attribute(node) else []
    return any(
        (isinstance(each, Expression) and isinstance(each.node, ast.Dict | ast.List | ast.DictComp))
        or made_by(each).startswith(("builtins.dict", "builtins.list", "collections."))
        for each in made
    )


def _assignment(code: Code, store: ast.Attribute, mentions: list[ast.Attribute]) -> Problem:
    statement = code.scope.statement_of(store)
    assert statement
    block = code.scope.block_of(statement)
    after = block[block.index(statement) + 1 :]
    is_fresh = isinstance(statement, ast.Assign) and all(
        node is store or any(code.scope.contains(each, node) for each in after) for node in mentions
    )
    if is_fresh:
        unsafe = f"`{code.source.segment(store)}` is no longer set, for code that reads it after the call."
        message = f"This target lets graph code assign only to a Parameter, and {code.quote(store)} is none."
        return Problem(store, message, partial(make_local, mentions), unsafe, fails=Compiler.NO_INTERPRETER)
    is_cache = any(each in mentions for each in within(list(conditions_around(code.scope, store)), ast.Attribute))
    message = f"{code.quote(store)} carries state from call to call, which a graph can keep only in a Parameter."
    return Problem(store, message, fails=Compiler.NO_INTERPRETER, warns=Compiler.ALL if is_cache else Compiler(0))


def make_local(mentions: list[ast.Attribute], rewrite: Rewrite) -> None:
    code, name = rewrite.code, mentions[0].attr
    for function in code.graph.references:
        if (
            function is not code.scope
            and name in function.module.source.text
            and any(node.attr == name for node in function.nodes(ast.Attribute))
        ):
            raise Refusal(f"`{function.qualified_name}` may read it")
    if all(isinstance(node.ctx, ast.Store) for node in mentions):
        raise Refusal("it is kept for code outside the graph")
    rewrite.apply(dict.fromkeys(mentions, rewrite.fresh(name.strip("_") or "value", f"local_{name}")))


def assign(call: ast.Call, parameter: ast.expr, rewrite: Rewrite) -> None:
    if call.keywords:
        raise Refusal("it may change the Parameter's shape")
    rewrite.replace(
        call, f"{rewrite.spell('mindspore.ops.assign')}({rewrite.text(parameter)}, {rewrite.text(call.args[0])})"
    )


RULE = Rule(
    name="attribute-write",
    summary="graph code stores something on `self`",
    explanation="A graph keeps state only in Parameters. A Python attribute, list or dict on `self` is read once, when "
    "the graph is compiled. Old versions reject an assignment to one, and a change to a container fails or is lost.",
    advice="Make it a Parameter with requires_grad=False and update it with ops.assign, which adds an entry to "
    "checkpoints; or return the value.",
    symptom="'self.hidden' should be initialized as a 'Parameter' type in the '__init__' function",
    messages=("should be initialized as a 'Parameter'", "set_data", "dict_setitem|dict_getitem|dict_in", "setattr"),
    check=check,
)
