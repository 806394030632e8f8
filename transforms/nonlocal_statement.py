"""An inner function takes and returns the variables that it declared `nonlocal`."""

import ast
from collections.abc import Iterator

from msfix.analysis.code import Code
from msfix.analysis.control import always_leaves, names_bound, within
from msfix.errors import Refusal
from msfix.graph.scopes import Function
from msfix.rewrite.legacy.editor import Rewrite
from msfix.rewrite.legacy.hoisting import hoist, result_name
from msfix.rule import Problem, Rule


def check(code: Code) -> Iterator[Problem]:
    for statement in code.nodes(ast.Nonlocal)[:1]:
        yield Problem(statement, "Graph mode does not support `nonlocal`.", fix)


def fix(rewrite: Rewrite) -> None:
    code, function = rewrite.code, rewrite.code.function
    declarations = code.nodes(ast.Nonlocal)
    for statement in declarations:
        rewrite.remove(statement)
    shared = [name for each in declarations for name in each.names if name in names_bound(function.body)]
    if not shared:
        return
    outer = _owner(code, set(shared))
    returns = code.nodes(ast.Return)
    has_result = any(each.value for each in returns)
    names = ", ".join(shared)
    for each in returns:
        result = f"{rewrite.text(each.value) if each.value else None}, " if has_result else ""
        rewrite.replace(each, f"return {result}{names}")
    if not always_leaves(function.body):
        rewrite.insert_after(function.body[-1], f"return {'None, ' * has_result}{names}")
    opening = rewrite.source.text.index("(", rewrite.source.span(function.node)[0]) + 1
    rewrite.edit(opening, opening, names + ", " * bool(function.parameters))
    for use in code.at(outer).flow.reads.get(function.name, ()):
        _call(rewrite.at(outer), use, shared, has_result)


def _owner(code: Code, shared: set[str]) -> Function:
    """The function around this one, which must own the variables and show them to no other closure."""
    function, outer = code.function, code.function.parent
    if not isinstance(outer, Function) or outer not in code.graph or shared - outer.bindings.keys():
        raise Refusal("the variable outlives one call of the graph")
    siblings = [each for each in (*outer.definitions, *outer.nodes(ast.Lambda)) if each is not function.node]
    seen = outer.outer_names | {name.id for name in within(siblings, ast.Name)}
    if function.decorators or seen & {*shared, function.name} or code.graph.is_recursive(function):
        raise Refusal("another closure or a decorator is involved")
    return outer


def _call(rewrite: Rewrite, use: ast.Name, shared: list[str], has_result: bool) -> None:
    code = rewrite.code
    call, statement = code.call_of(use), code.scope.statement_of(use)
    beside = [other for other in code.flow.reads[use.id] if code.scope.statement_of(other) is statement]
    if not call or not statement or len(beside) > 1:
        raise Refusal(f"`{use.id}` is passed on, or called twice in one statement")
    if not all(code.flow.is_bound_before(statement, name) for name in shared):
        raise Refusal("the variable has no value yet at a call")
    if not has_result:
        result = "None"
    elif isinstance(code.parent(call), ast.Expr) and "_" not in code.flow.reads:
        result = "_"
    elif (result := result_name(rewrite, call, "result")) in shared:
        result = rewrite.fresh("result")
    targets = ", ".join([result, *shared] if has_result else shared)
    arguments = ", ".join([*shared, *map(rewrite.text, call.args), *map(rewrite.source.segment, call.keywords)])
    hoist(rewrite, call, [f"{targets} = {use.id}({arguments})"], result, pure=False, rebinds=set(shared))


RULE = Rule(
    name="nonlocal-statement",
    summary="`nonlocal` in graph code",
    explanation="An inner function can read the variables around it, but cannot rebind them. It can take them as "
    "arguments and return their new values.",
    advice="Pass the variable to the function and return its new value. Keep state between calls in a Parameter.",
    symptom="Unsupported statement 'Nonlocal'.",
    messages=("Unsupported statement 'Nonlocal'",),
    check=check,
    one_at_a_time=True,
)
