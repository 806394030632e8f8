"""An inner function takes and returns the variables that it declared `nonlocal`."""

import ast
from collections.abc import Iterator

from msfix.analysis.code import Code
from msfix.analysis.control import always_leaves, names_bound, within
from msfix.errors import Refusal
from msfix.graph.scopes import Function
from msfix.rewrite.editor import Rewrite
from msfix.rewrite.hoisting import hoist, result_name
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
    outer = function.parent
    if (
        not isinstance(outer, Function)
        or outer not in code.graph
        or not set(shared) <= outer.bindings.keys() - outer.outer_names
    ):
        raise Refusal("the variable outlives one call of the graph")
    siblings = [each for each in (*outer.definitions, *outer.nodes(ast.Lambda)) if each is not function.node]
    if (
        function.decorators
        or {name.id for name in within(siblings, ast.Name)} & {*shared, function.name}
        or code.graph.is_recursive(function)
    ):
        raise Refusal("another closure or a decorator is involved")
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


def _call(rewrite: Rewrite, use: ast.Name, shared: list[str], has_result: bool) -> None:
    code = rewrite.code
    call, statement = code.call_of(use), code.scope.statement_of(use)
    if (
        not call
        or not statement
        or sum(name.id == use.id for name in within(statement, ast.Name) if code.scope.statement_of(name) is statement)
        > 1
    ):
        raise Refusal(f"`{use.id}` is passed on, or called twice in one statement")
    if not all(code.flow.is_bound_before(statement, name) for name in shared):
        raise Refusal("the variable has no value yet at a call")
    is_dropped = isinstance(code.parent(call), ast.Expr)
    result = (
        "None"
        if not has_result
        else "_"
        if is_dropped and "_" not in code.flow.reads
        else result_name(rewrite, call, "result")
    )
    arguments = [*shared, *map(rewrite.text, call.args), *map(rewrite.source.segment, call.keywords)]
    targets = ", ".join([result] * has_result + shared) if result not in shared else None
    if not targets:
        result = rewrite.fresh("result")
        targets = ", ".join([result, *shared])
    hoist(rewrite, call, [f"{targets} = {use.id}({', '.join(arguments)})"], result, pure=False, rebinds=set(shared))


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
