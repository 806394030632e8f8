"""Calls on `n - 1` and `n - 2`: carry the last two results upwards from the base cases."""

import ast
from collections.abc import Callable
from functools import partial

from msfix.analysis.control import names_read, within
from msfix.analysis.effects import changes_nothing
from msfix.analysis.proof import Proof
from msfix.analysis.values import COMPARISONS
from msfix.errors import Refusal
from msfix.rewrite.editor import Rewrite
from msfix.rewrite.outline import is_integer
from msfix.rewrite.pieces import Changes

from .counters import Floor, counter_moves, floor, require_same_type, shift
from .shape import BaseCase, Body, Recursion, nodes_of, sole_value
from .writing import Writer

LOOP = """
    $base_cases
    $first = $counter
    while $goes_on:
        $counter = $counter - $one
    $lowest_two
    while $counter < $first:
        $counter = $counter + $one
        $step
    return $current
"""
# Neither the step nor the base cases read the counter.
SHORT_LOOP = """
    $base_cases
    $lowest_two
    while $goes_on:
        $step
        $counter = $counter - $one
    return $current
"""


def plan(code: Proof, recursion: Recursion) -> Callable[[Rewrite], None]:
    recursion.check_levels(code)
    counter = min(recursion.changing, default="")
    moves = {call: counter_moves(recursion, call).get(counter) for call in recursion.calls}
    calls = {shift(code, move): (call, move) for call, move in moves.items() if move and isinstance(move.op, ast.Sub)}
    if len(recursion.changing) != 1 or calls.keys() != {-1, -2}:
        raise Refusal("its two calls differ in more than `n - 1` and `n - 2`")
    if not code.is_pure(*recursion.decision):
        raise Refusal("it has side effects, and a loop would run them fewer times")
    if not changes_nothing(code, nodes_of(recursion.rest)):
        raise Refusal("it changes a value in place, and a loop would use that value twice")
    (nearer, move), (farther, _) = calls[-1], calls[-2]
    if counter in _read_by_results(recursion, [recursion.rest]):
        require_same_type(code, move)
    return partial(_write, recursion, move, nearer, farther, *_lowest_cases(code, recursion, counter, move))


def _read_by_results(recursion: Recursion, bodies: list[Body]) -> set[str]:
    """The names that some bodies read, other than for the arguments of the calls."""
    passed = set(within(recursion.calls, ast.Name))
    return names_read(name for body in bodies for name in within(nodes_of(body), ast.Name) if name not in passed)


def _lowest_cases(code: Proof, recursion: Recursion, counter: str, move: ast.BinOp) -> tuple[BaseCase, BaseCase]:
    """The base cases of the highest count that has one, and of the count below it."""
    floors = [(base, end) for base in recursion.bases if (end := floor(code, base, counter))]
    if len(floors) < len(recursion.bases):
        raise Refusal(f"its base cases do not compare `{counter}` with constants")

    def case_of(count: int) -> BaseCase | None:
        return next((base for base, end in floors if COMPARISONS[end.comparison](count, end.bound)), None)

    highest = max(end.bound - 1 if end.comparison is ast.Lt else end.bound for _, end in floors)
    upper, lower = case_of(highest), case_of(highest - 1)
    if not upper or not lower:
        raise Refusal("its base cases do not cover the two lowest counts")
    lowest = min(end.bound for _, end in floors)
    if not all(map(case_of, range(lowest, highest))):
        raise Refusal("it calls itself for a count that lies between its base cases")
    if not is_integer(code, move.left) and not _suits_fractions([end for _, end in floors], highest):
        code.assume(f"This assumes that `{counter}` holds whole numbers.")
    return upper, lower


def _suits_fractions(floors: list[Floor], highest: int) -> bool:
    """A fraction never meets an `==`, and always meets the same one inequality. Both must lie above zero."""
    return highest >= 1 and (len(floors) == 1 or all(each.comparison is ast.Eq for each in floors))


def _write(
    recursion: Recursion,
    move: ast.BinOp,
    nearer: ast.Call,
    farther: ast.Call,
    upper: BaseCase,
    lower: BaseCase,
    rewrite: Rewrite,
) -> None:
    writer, [counter] = Writer(rewrite, recursion), recursion.changing
    previous, current = rewrite.fresh("previous"), rewrite.fresh("current")
    below: Changes = {each: move for each in within(nodes_of(lower.body), ast.Name) if each.id == counter}
    results: Changes = {nearer: current, farther: previous}
    if value := sole_value(recursion.rest):
        step, following = [], rewrite.copy(value, results)
    else:
        name = rewrite.fresh("following")
        step, following = writer.assigning(name, recursion.rest, results), rewrite.copy(name)
    step += rewrite.statements("$a, $b = $b, $following", a=previous, b=current, following=following)
    writer.replace(
        LOOP if counter in _read_by_results(recursion, [recursion.rest, upper.body, lower.body]) else SHORT_LOOP,
        base_cases=writer.base_returns(),
        first=rewrite.fresh(f"first_{counter}"),
        counter=counter,
        one=move.right,
        goes_on=writer.goes_on(),
        lowest_two=writer.assigning(previous, lower.body, below) + writer.assigning(current, upper.body),
        step=step,
        current=current,
    )
