"""Where no loop exists, a method's recursion moves into an inner function, which graph mode compiles.

Where a Tensor decides the depth, it does so only with one call on each path, and with no branch that uses the
call's result.
"""

import ast
from collections.abc import Iterable

from msfix.analysis.aliases import access_path, origins
from msfix.analysis.control import always_leaves, loops_around, names_bound, names_read, within, without_docstring
from msfix.analysis.effects import side_effect
from msfix.analysis.proof import Proof
from msfix.errors import Refusal
from msfix.graph.scopes import COMPREHENSIONS, Function
from msfix.rewrite.editor import Rewrite
from msfix.rewrite.pieces import Changes, Hole
from msfix.rewrite.tail_calls import moves

from .calls import is_only_for_effects, statements_after
from .sameness import require_same_on_each_level

BODY = """
    def $name($parameters):
        $body
    $gap
    return $name($parameters)
"""
# The test comes first, and each side makes the call.
TEST_FIRST = """
    if $test:
        $call
        $yes
    $call
    $no
"""
_BRANCHES = (ast.If, ast.IfExp, ast.While, ast.BoolOp, *COMPREHENSIONS)


def write_for_tensor_depth(rewrite: Rewrite, calls: list[ast.Call]) -> None:
    code, function = rewrite.code, rewrite.code.function
    if calls_twice(function, calls):
        raise Refusal("no loop can replace it, and a function that calls itself twice on one level hangs as it runs")
    if is_only_for_effects(code, calls) or any(isinstance(code.parent(call), ast.Expr) for call in calls):
        raise Refusal("no loop can replace it, and graph mode loses a call whose result is constant or unused")
    if code.nodes(ast.Raise, ast.Assert):
        raise Refusal("no loop can replace it, and a `raise` or `assert` keeps an inner function from compiling")
    if changed := _changed_argument(code):
        raise Refusal(
            f"no loop can replace it, and in graph mode the other levels would miss the change of `{changed}`"
        )
    write(rewrite, calls, [call for call in calls if branches_after(function, call)])
    require_same_on_each_level(code, {call: moves(code, call) for call in calls})


def write(rewrite: Rewrite, calls: list[ast.Call], before_branch: Iterable[ast.Call] = ()) -> None:
    """Each call of `before_branch` moves into both sides of the branch that follows it."""
    code, function = rewrite.code, rewrite.code.function
    if function.node.args.vararg or function.node.args.kwarg:
        raise Refusal("it takes * or ** arguments")
    if any(name.id == "super" for name in code.nodes(ast.Name)):
        raise Refusal("no loop can replace it, and `super` keeps it from moving into an inner function")
    body = without_docstring(function.body)
    passed = {call: moves(code, call) for call in calls}
    varying = names_bound(body).union(*passed.values())
    parameters = [each.arg for each in function.parameters if each.arg in varying]
    name = rewrite.fresh("recurse", "descend")
    changes: dict[ast.AST, Hole] = {}
    for call in calls:
        if [each for each in parameters if each in passed[call]] != list(passed[call]):
            code.require_pure(*passed[call].values())
        values = [passed[call].get(each, each) for each in parameters]
        changes[call] = rewrite.expression("$name($values)", name=name, values=values)
    for call in before_branch:
        changes |= _test_first(rewrite, call, changes)
    moved = rewrite.block(body, changes)
    rewrite.replace(body, BODY, name=name, parameters=parameters, body=moved, gap=rewrite.blank_lines(1))


def _changed_argument(code: Proof) -> str:
    """A Tensor or list that is passed in, and that the function changes in place."""
    stores = [each for each in code.nodes(ast.Subscript) if side_effect(code, [each]) is each]
    methods = [each.func for each in code.nodes(ast.Call) if side_effect(code, [each]) is each]
    owners = (
        access_path(each.value)[0] for each in (*stores, *methods) if isinstance(each, ast.Subscript | ast.Attribute)
    )
    variables = (each for each in owners if isinstance(each, ast.Name) and not code.function.is_receiver(each))
    return next((each.id for each in variables if code.flow.is_local(each) and _is_given(code, each)), "")


def _is_given(code: Proof, name: ast.Name) -> bool:
    return any(isinstance(each.node, ast.arg) for each in origins(code, name))


def calls_twice(function: Function, calls: list[ast.Call]) -> bool:
    """Whether one level may make more than one call."""
    for call in calls:
        if loops_around(function, call) or any(isinstance(each, COMPREHENSIONS) for each in function.ancestors(call)):
            return True
        choices = [each for each in function.ancestors(call) if isinstance(each, ast.IfExp)]
        untaken = [each.orelse if function.contains(each.body, call) else each.body for each in choices]
        reached = within([function.statement_of(call) or call, *statements_after(function, call)], ast.Call)
        is_test = any(function.contains(each.test, call) for each in choices)
        if set(calls) & set(reached) - {call, *within([] if is_test else untaken, ast.Call)}:
            return True
    return False


def branches_after(function: Function, call: ast.Call) -> bool:
    """From 2.5 on this fails with "Side effect is undetectable"."""
    return isinstance(function.statement_of(call), ast.If) or bool(within(statements_after(function, call), *_BRANCHES))


def _test_first(rewrite: Rewrite, call: ast.Call, changes: Changes) -> dict[ast.AST, Hole]:
    """Move `half = f(n // 2)` into both sides of the branch that follows it."""
    code = rewrite.code
    refusal = Refusal("no loop can replace it, and a branch after the call keeps an inner function from compiling")
    statement, later = code.scope.statement_of(call), statements_after(code.function, call)
    choice: ast.stmt
    others: list[ast.AST]
    match statement, later:
        case ast.Assign(), [ast.If(test, body, orelse) as choice, *rest] if always_leaves(body):
            yes, no, others = rewrite.block(body), rewrite.block(orelse), [*body, *orelse, *rest]
        case ast.Assign(), [ast.Return(ast.IfExp(test, first, second)) as choice]:
            yes, no = (rewrite.statements("return $value", value=each) for each in (first, second))
            others = [first, second]
        case _:
            raise refusal
    is_next = code.scope.block_of(choice) is code.scope.block_of(statement)
    if not is_next or within(others, *_BRANCHES) or names_read(test) & names_bound(statement):
        raise refusal
    code.require_pure(statement, test)
    made = rewrite.block(statement, changes)
    return {statement: [], choice: rewrite.statements(TEST_FIRST, test=test, call=made, yes=yes, no=no)}
