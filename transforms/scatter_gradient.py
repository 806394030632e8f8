"""A Scatter operator whose result is differentiated becomes its TensorScatter twin and an assignment."""

import ast
import re
from collections.abc import Iterator
from functools import partial

from msfix.analysis.code import Code
from msfix.analysis.control import loops_around, may_follow, same
from msfix.analysis.effects import is_pure
from msfix.errors import Refusal
from msfix.graph import framework
from msfix.graph.names import Instance
from msfix.graph.scopes import Class, Function, last_name
from msfix.rewrite.legacy.editor import Rewrite
from msfix.rewrite.legacy.hoisting import hoist, result_name
from msfix.rule import Problem, Rule

_SCATTER = re.compile(r"scatter(nd)?(add|sub|mul|div)")
_PARAMETERS = ("input_x", "indices", "updates")


def check(code: Code) -> Iterator[Problem]:
    for call in code.nodes(ast.Call):
        has_operands = len(call.args) + len(call.keywords) >= 3
        if not has_operands or not (match := _SCATTER.fullmatch(code.names.operation(call, code.scope))):
            continue
        upstream = code.graph.upstream([code.function])
        entries = [function for function in upstream if function in code.graph.entries.functions]
        if _is_dropped(code, call) or all(_is_never_differentiated(code, entry) for entry in entries):
            continue
        name = f"Scatter{'Nd' if match[1] else ''}{match[2].title()}"
        is_seen = bool(upstream & code.graph.entries.differentiated)
        message = f"{name} has no gradient" + (
            ", and its result is differentiated." if is_seen else ", so this fails once the network is trained."
        )
        yield Problem(call, message, partial(fix, call, bool(match[1]), match[2].title()), certain=is_seen)


def _is_dropped(code: Code, value: ast.expr) -> bool:
    """Whether no gradient can flow back through a value."""
    match parent := code.parent(value):
        case ast.Expr():
            return True
        case ast.Call(_, [first, *_]):
            return (operation := code.operation(parent)) == "stopgradient" or (
                operation == "depend" and value is not first
            )
        case ast.Assign([ast.Name(name) as target]) if name not in code.flow.captured:
            binding = next(each for each in code.scope.bindings[name] if each.node is target)
            return all(
                not isinstance(code.parent(use), ast.Assign) and _is_dropped(code, use)
                for use in code.flow.uses(binding)
            )
    return False


def _is_never_differentiated(code: Code, entry: Function) -> bool:
    bases = code.names.framework_bases(entry.parent) if isinstance(entry.parent, Class) else []
    return entry.name == "bprop" or any(framework.is_optimizer(base) or "TrainOneStep" in base for base in bases)


def fix(call: ast.Call, is_nd: bool, verb: str, rewrite: Rewrite) -> None:
    code = rewrite.code
    if verb in ("Mul", "Div"):
        raise Refusal(f"the gradient of TensorScatter{verb} is wrong for repeated indices")
    given = dict(zip(_PARAMETERS, call.args, strict=False)) | {str(each.arg): each.value for each in call.keywords}
    if not given.keys() >= set(_PARAMETERS) or any(isinstance(each, ast.Starred) for each in call.args):
        raise Refusal("its arguments are passed with * or **")
    table, indices, updates = (given[name] for name in _PARAMETERS)
    if not isinstance(table, ast.Name | ast.Attribute) or (call.keywords and not is_pure(code, indices, updates)):
        raise Refusal("its arguments would be evaluated twice or in another order")
    _check_not_used_again(code, call, table)
    target, where, steps = rewrite.atom(table), rewrite.atom(indices), []
    if not isinstance(indices, ast.Name) and (is_nd or not is_pure(code, indices, updates)):
        where = rewrite.fresh("indices")
        steps.append(f"{where} = {rewrite.text(indices)}")
    # TensorScatter wants indices of at least two axes, and updates of the table's dtype.
    depth = f"{where}.shape[-1]" if is_nd else "1"
    rows = rewrite.fresh("rows", "row_updates", "scattered_rows")
    result = result_name(rewrite, call, "updated", "scattered")
    operator = _operator(rewrite, call, f"mindspore.ops.TensorScatter{verb}")
    steps += [
        f"{rows} = {rewrite.atom(updates)}.reshape((-1,) + {target}.shape[{depth}:]).astype({target}.dtype)",
        f"{result} = {operator}({target}, {where}.reshape(-1, {depth}), {rows})",
        f"{rewrite.spell('mindspore.ops.assign')}({target}, {result})",
    ]
    hoist(rewrite, call, list(steps), result, pure=False)


def _operator(rewrite: Rewrite, call: ast.Call, twin: str) -> str:
    """A stored operator that only this call uses is replaced. Any other stays, and the twin is built in place."""
    name, sources = last_name(call.func), rewrite.code.names.project.sources
    pattern = re.compile(rf"\bself\.{name}\b" if isinstance(call.func, ast.Attribute) else rf"(?<![\w.]){name}\b")
    match rewrite.code.resolve(call.func):
        case [Instance(_, ast.Call() as made, scope)] if name and scope.module is rewrite.code.scope.module:
            is_shared = any(source.mentions(name) for source in sources if source is not rewrite.source)
            if len(pattern.findall(rewrite.source.text)) == 2 and not is_shared:
                home = rewrite.at(scope)
                home.replace(made, f"{home.spell(twin)}()")
                return rewrite.text(call.func)
    return f"{rewrite.spell(twin)}()"


def _check_not_used_again(code: Code, call: ast.Call, table: ast.expr) -> None:
    """Scatter's result is the Parameter itself and sees later updates. A copy does not, and splits its gradient."""
    again = Refusal(f"{code.quote(table)} is used again while the result, which is that very Parameter, is live")
    for other in code.nodes(type(table)):
        is_use = other is not table and same(other, table) and not _reads_layout(code, other)
        if is_use and (may_follow(code.scope, call, other) or _is_pending(code, other, call)):
            raise again
    attribute = table.attr if isinstance(table, ast.Attribute) else ""
    callers = code.graph.upstream([code.function])
    relatives = {f for caller in callers for _, f in code.graph.uses[caller]} | callers
    for function in relatives - {code.function} if attribute else ():
        if any(
            node.attr == attribute and not _reads_layout(code.at(function), node)
            for node in function.nodes(ast.Attribute)
        ):
            raise again
    for function in callers:
        sites = [site for site in code.graph.references[function] if isinstance(site.node, ast.expr)]
        if len(sites) > len({(site.scope, ast.unparse(site.node)) for site in sites}):
            raise again
        if any(loops_around(site.scope, site.node) for site in sites):
            raise again
    if loops_around(code.scope, call):
        raise again


def _reads_layout(code: Code, use: ast.AST) -> bool:
    parent = code.parent(use)
    return isinstance(parent, ast.Attribute) and parent.attr in ("shape", "dtype", "ndim", "size")


def _is_pending(code: Code, use: ast.AST, call: ast.Call) -> bool:
    """Whether an earlier mention keeps hold of the Parameter itself until after the call."""
    parent = code.parent(use)
    if isinstance(parent, ast.Call) and _SCATTER.fullmatch(code.operation(parent)):
        return not _is_dropped(code, parent)
    return isinstance(parent, ast.Assign | ast.Tuple | ast.List) or code.scope.contains(parent, call)


RULE = Rule(
    name="scatter-gradient",
    summary="a Scatter operator whose result is differentiated",
    explanation="ScatterAdd, ScatterSub, ScatterMul, ScatterDiv and their Nd forms have no gradient in any version or "
    "mode. TensorScatterAdd and TensorScatterSub have one, but want other shapes and leave the Parameter alone, so the "
    "rewrite reshapes the arguments and assigns the result. An optimizer, or a call whose result is dropped, is fine.",
    advice="Compute the result from a copy with TensorScatterAdd or plain arithmetic, and store it once with "
    "ops.assign.",
    symptom="Illegal primitive: Primitive ScatterAdd's bprop not defined.",
    messages=(r"Scatter\w+'s bprop not defined", r"bprop.{0,40}Scatter\w+"),
    check=check,
    every_target=True,
    one_at_a_time=True,
)
