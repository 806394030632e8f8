"""The step reads no parameter that changes, so only the number of levels matters."""

import ast
from collections.abc import Callable
from functools import partial

from msfix.analysis.control import names_bound, names_read, within
from msfix.analysis.proof import Proof
from msfix.errors import Refusal
from msfix.graph.scopes import Function
from msfix.rewrite.editor import Rewrite
from msfix.rewrite.tail_calls import Moves, update

from .counters import counter_moves, whole_number
from .levels import Levels
from .shape import nodes_of
from .writing import Writer

ONE_LOOP = """
    $base
    while $goes_on:
        $step
        $count
    return $result
"""
DOWN_AND_UP = """
    $copies = $originals
    while $goes_on:
        $down
        $descend
    $base
    while $copy_goes_on:
        $step
        $count
    return $result
"""


def plan(code: Proof, levels: Levels) -> Callable[[Rewrite], None]:
    recursion = levels.recursion
    steering = _steering(levels)
    counting = [*recursion.tests, *steering.values()]
    if not steering or names_read(counting) & names_bound(levels.down):
        raise Refusal("the number of its levels cannot be counted a second time")
    code.require_pure(*counting)
    if not code.is_pure(*recursion.decision) and _may_be_disturbed(code, levels, counting):
        raise Refusal("it has side effects, which may change what its base case tests")
    only_counts = not levels.down and steering.keys() == recursion.changing
    if only_counts and not names_read(recursion.base_nodes) & recursion.changing:
        return partial(_write_one_loop, levels)
    return partial(_write_down_and_up, levels, steering)


def _steering(levels: Levels) -> Moves:
    """The moves on which the base cases depend."""
    names = names_read(levels.recursion.tests)
    while more := names_read(value for name, value in levels.moves.items() if name in names) - names:
        names |= more
    return {name: value for name, value in levels.moves.items() if name in names}


def _may_be_disturbed(code: Proof, levels: Levels, counting: list[ast.expr]) -> bool:
    """Whether the counting reads a Tensor or a list that the rest of the function, or a callee, has at hand too."""
    recursion = levels.recursion
    passed = set(within(recursion.calls, ast.Name))
    others = within([*levels.down, *nodes_of(levels.step), *recursion.base_nodes], ast.Name)
    shared = {name.id for name in others if name not in passed} - counter_moves(recursion, levels.call).keys()
    read = [each for each in within(counting, ast.Name) if not (code.function.is_receiver(each) or code.external(each))]
    outer = [each for each in read if not code.flow.is_local(each) and not code.call_of(each)]
    attributes = [each for each in within(counting, ast.Attribute) if code.own_attribute(each)]
    is_fixed = [
        *(_is_constant(code, each) for each in attributes),
        *(code.is_stable(each) and _is_constant(code, each) for each in outer),
        *(code.proved(each).is_number for each in read if each.id in shared),
    ]
    has_helper = any(isinstance(each, Function) for call in within(counting, ast.Call) for each in code.callees(call))
    return has_helper or not all(is_fixed)


def _is_constant(code: Proof, node: ast.expr) -> bool:
    return code.proved(node).is_number or whole_number(code, node) is not None


def _write_one_loop(levels: Levels, rewrite: Rewrite) -> None:
    writer = Writer(rewrite, levels.recursion)
    result, step = levels.result_and_step(rewrite)
    count = update(rewrite, levels.moves)
    writer.replace(
        ONE_LOOP, base=writer.base_result(result), goes_on=writer.goes_on(), step=step, count=count, result=result
    )


def _write_down_and_up(levels: Levels, steering: Moves, rewrite: Rewrite) -> None:
    recursion = levels.recursion
    writer = Writer(rewrite, recursion)
    copies = {name: rewrite.fresh(f"{name}_left") for name in steering}
    counted = within([*recursion.tests, *steering.values()], ast.Name)
    renamed: dict[ast.AST, str] = {name: copies[name.id] for name in counted if name.id in copies}
    result, step = levels.result_and_step(rewrite)
    writer.replace(
        DOWN_AND_UP,
        copies=list(copies.values()),
        originals=list(copies),
        goes_on=writer.goes_on(),
        down=levels.down,
        descend=update(rewrite, levels.moves),
        base=writer.base_result(result),
        copy_goes_on=writer.goes_on(renamed),
        step=step,
        count=rewrite.statements(
            "$copies = $values",
            copies=list(copies.values()),
            values=[rewrite.copy(value, renamed) for value in steering.values()],
        ),
        result=result,
    )
