"""An inner function takes and returns the variables that it declared `nonlocal`."""

import ast
from collections.abc import Iterator

from msfix.analysis.control import always_leaves, names_bound, names_read, within
from msfix.analysis.proof import Proof
from msfix.analysis.survey import Survey
from msfix.errors import Refusal
from msfix.graph.scopes import Function
from msfix.rewrite.editor import Rewrite
from msfix.rewrite.hoisting import hoist, result_name
from msfix.rewrite.pieces import Hole
from msfix.rule import Pattern, Problem, Rule


def check(statement: ast.Nonlocal, code: Survey) -> Iterator[Problem]:
    if statement is code.nodes(ast.Nonlocal)[0]:
        yield Problem(statement, "Graph mode does not support `nonlocal`.", fix)


def fix(rewrite: Rewrite) -> None:
    code, function = rewrite.code, rewrite.code.function
    declared = dict.fromkeys(name for statement in code.nodes(ast.Nonlocal) for name in statement.names)
    for statement in code.nodes(ast.Nonlocal):
        rewrite.remove(statement)
    shared = [name for name in declared if name in function.bindings]
    if not shared:
        return
    outer = rewrite.at(_owner(code, set(shared)))
    has_result = any(each.value for each in code.nodes(ast.Return))

    def results(value: ast.expr | None) -> list[Hole]:
        return [value, *shared] if has_result else [*shared]

    for each in code.nodes(ast.Return):
        rewrite.replace(each, "return $results", results=results(each.value))
    if not always_leaves(function.body):
        rewrite.insert_after(function.body[-1], "return $results", results=results(None))
    assert isinstance(function.node, ast.FunctionDef)
    outer.replace(function.node, outer.with_parameters(function.node, shared))
    for use in outer.code.flow.reads.get(function.name, ()):
        _call(outer, use, shared, has_result)


def _owner(code: Proof, shared: set[str]) -> Function:
    """The function around this one, which must own the variables and show them to no other closure."""
    function, outer = code.function, code.function.parent
    if not isinstance(outer, Function) or outer not in code.graph or shared - outer.bindings.keys():
        raise Refusal("the variable outlives one call of the graph")
    closures: list[ast.AST] = [*outer.definitions, *outer.nodes(ast.Lambda), *outer.nodes(ast.GeneratorExp)]
    closures += [*function.definitions, *function.nodes(ast.Lambda), *function.defaults.values()]
    closures += code.at(function).flow.kept_for_later()
    closures.remove(function.node)
    seen = outer.outer_names | names_read(closures) | names_bound(within(closures, ast.Name))
    is_plain = isinstance(function.node, ast.FunctionDef) and len(outer.bindings[function.name]) == 1
    if not is_plain or function.decorators or seen & {*shared, function.name} or function.name in code.flow.reads:
        raise Refusal("another closure, a decorator or recursion is involved")
    if function.nodes(ast.Try, ast.TryStar) or outer.nodes(ast.Try, ast.TryStar, ast.With):
        raise Refusal("an exception would keep the new value from being returned")
    return outer


def _call(rewrite: Rewrite, use: ast.Name, shared: list[str], has_result: bool) -> None:
    code = rewrite.code
    call, statement = code.call_of(use), code.scope.statement_of(use)
    beside = [other for other in code.flow.reads[use.id] if code.scope.statement_of(other) is statement]
    if not call or not statement or len(beside) > 1:
        raise Refusal(f"`{use.id}` is passed on, or called twice in one statement")
    if not all(code.flow.is_bound_before(statement, name) for name in shared):
        raise Refusal("the variable has no value yet at a call")
    if any(each.arg in (None, *shared) for each in call.keywords):
        raise Refusal("a keyword of the call may clash with the new parameter")
    result: str | None
    if not has_result:
        result = None
    elif isinstance(code.parent(call), ast.Expr) and "_" not in code.flow.reads.keys() | code.flow.captured:
        result = "_"
    elif (result := result_name(rewrite, call, "result")) in shared:
        result = rewrite.fresh("result")
    preparation = rewrite.statements(
        "$targets = $function($arguments)",
        targets=[result, *shared] if result else shared,
        function=use,
        arguments=[*shared, *call.args, *call.keywords],
    )
    hoist(rewrite, call, preparation, result, pure=False, rebinds=set(shared))


PATTERN = Pattern(
    triggers=(ast.Nonlocal,),
    check=check,
    advice="Pass the variable to the function and return its new value. Keep state between calls in a Parameter.",
    messages=("Unsupported statement 'Nonlocal'",),
)
RULE = Rule(
    name="nonlocal-statement",
    summary="`nonlocal` in graph code",
    explanation="An inner function can read the variables around it, but cannot rebind them. It can take them as "
    "arguments and return their new values.",
    symptom="Unsupported statement 'Nonlocal'.",
    patterns=(PATTERN,),
    one_at_a_time=True,
)
