"""The step reads a counter. Start from the base case, and count back up through the levels in their order."""

import ast
from collections.abc import Callable
from functools import partial

from msfix.analysis.control import names_read, within
from msfix.analysis.proof import Proof
from msfix.analysis.values import NUMBERS, Kind
from msfix.errors import Refusal
from msfix.graph.framework import FLOAT_DTYPES, NARROW_DTYPES
from msfix.rewrite.editor import Rewrite
from msfix.rewrite.outline import is_integer
from msfix.rewrite.pieces import Expression, Hole
from msfix.rewrite.tail_calls import update

from .counters import Exactness, counter_moves, ends_on_equality, exactness, floor, floors, require_same_type, shift
from .levels import Levels
from .shape import Recursion, nodes_of
from .writing import Writer

_WIDE_DTYPES = {"int32", "int64", *FLOAT_DTYPES}
_NEAR_THE_END = 2**30  # Of int32.

# The lowest level is known.
UP = """
    $base
    $level = $lowest
    while $level < $counter:
        $level = $above
        $step
    return $result
"""
DOWN_AND_UP = """
    $first = $counter
    while $goes_on:
        $down
        $descend
    $base
    while $is_below:
        $ascend
        $step
    return $result
"""
# The last move may round a fraction, so the value before it is kept.
DOWN_AND_UP_KEEPING_THE_LAST = """
    $first = $next = $counter
    while $goes_on:
        $down
        $next = $counter
        $descend
    $base
    while $is_below:
        $counter, $next = $next, $above_next
        $step
    return $result
"""


def plan(code: Proof, levels: Levels) -> Callable[[Rewrite], None]:
    recursion = levels.recursion
    counters = counter_moves(recursion, levels.call)
    if lost := levels.needed - counters.keys():
        raise Refusal(f"each level needs its own `{min(lost)}` afterwards, and graph mode has no stack to keep them")
    moves = {name: move for name, move in counters.items() if name in levels.needed}
    if not code.is_pure(*recursion.decision) and not all(shift(code, move) for move in moves.values()):
        raise Refusal("it has side effects, which may change the amount by which it counts")
    counter = max(moves, key=lambda name: (bool(shift(code, moves[name])), name in names_read(recursion.tests)))
    if not shift(code, moves[counter]):
        raise Refusal(f"msfix cannot tell which way `{counter}` counts")
    if _may_wrap_round(code, recursion, counter, moves[counter]):
        raise Refusal(f"`{counter}` may wrap round in its dtype")
    if not _can_be_ordered(code, recursion, counter):
        raise Refusal(f"a loop would compare `{counter}` with its first value, which may not be a single number")
    for move in moves.values():
        require_same_type(code, move)
    if (lowest := _lowest_level(code, levels, counter)) is not None:
        return partial(_write_up, levels, moves[counter], lowest)
    found = {name: exactness(code, recursion, name, move) for name, move in moves.items()}
    keeps_last = list(found.values()) == [Exactness.ALL_BUT_THE_LAST]
    for name, move in moves.items():
        if found[name] is not Exactness.EVERY_MOVE and not keeps_last:
            _assume_whole(code, name, move)
    return partial(_write_down_and_up, levels, counter, moves, keeps_last)


def _may_wrap_round(code: Proof, recursion: Recursion, counter: str, move: ast.BinOp) -> bool:
    """Whether a Tensor counter may pass the end of its dtype in a way that counting back cannot follow."""
    if any(each.dtype in NARROW_DTYPES for each in code.likely(move.left)):
        return True
    if not code.proved(move.left).may_be(Kind.TENSOR):
        return False
    ends_far_out = any(abs(each.bound) > _NEAR_THE_END for each in floors(code, recursion, counter))
    if ends_far_out or counter not in names_read(recursion.tests):
        return True
    # An unsigned counter with a longer stride can step over zero.
    steps_over = exactness(code, recursion, counter, move) is Exactness.ALL_BUT_THE_LAST and shift(code, move) != -1
    return steps_over and not _is_wide(code, move.left)


def _is_wide(code: Proof, counter: ast.expr) -> bool:
    """Whether a counter is known to be a number, or a Tensor that has room on both sides of zero."""
    return all(each.kind in NUMBERS or each.dtype in _WIDE_DTYPES for each in code.proved(counter))


def _can_be_ordered(code: Proof, recursion: Recursion, counter: str) -> bool:
    """Whether `<` works on what the counter starts as. A base case may take None, or test the sum of a vector."""
    first = recursion.tests[0]
    match first:
        case ast.Compare(left, [ast.Lt() | ast.LtE() | ast.Gt() | ast.GtE()], [right]):
            if any(isinstance(side, ast.Name) and side.id == counter for side in (left, right)):
                return True
    if all(isinstance(base.test, ast.Compare) and floor(code, base, counter) for base in recursion.bases):
        return True
    # A method has a safe repair without an assumption, the inner function.
    held = code.proved_held if code.function.receiver else code.require_held
    has_one_element = floor(code, recursion.bases[0], counter) is not None
    return all(
        each.kind in NUMBERS or (each.kind is Kind.TENSOR and (has_one_element or each.shape in ((), (1,))))
        for each in held(code.function.bindings[counter])
    )


def _assume_whole(code: Proof, name: str, move: ast.BinOp) -> None:
    """A method has a safe repair without this assumption, the inner function."""
    found = [value for side in (move.left, move.right) for value in code.proved(side)]
    if code.function.receiver or any(each.kind is Kind.FLOAT or each.dtype in FLOAT_DTYPES for each in found):
        raise Refusal(f"`{name}` may hold a fraction, which counting back would round")
    code.assume(f"This assumes that `{name}` holds whole numbers, since counting back would round a fraction.")


def _lowest_level(code: Proof, levels: Levels, counter: str) -> int | None:
    """The value of an integer counter in the base case, where nothing else is needed from the way down."""
    recursion, move = levels.recursion, counter_moves(levels.recursion, levels.call)[counter]
    if levels.down or len(recursion.changing) > 1 or len(recursion.bases) > 1 or shift(code, move) != -1:
        return None
    held, end = code.proved(move.left), floor(code, recursion.bases[0], counter)
    has_one_type = is_integer(code, move.left) and (held.are(Kind.INT) or (held.is_tensor and held.dtype))
    if not end or not has_one_type or counter in names_read(recursion.base_nodes):
        return None
    return end.bound - 1 if end.comparison is ast.Lt else end.bound


def _undone(rewrite: Rewrite, move: ast.BinOp, counter: Hole) -> Expression:
    return rewrite.operation(counter, ast.Add() if isinstance(move.op, ast.Sub) else ast.Sub(), move.right)


def _not_back_yet(code: Proof, recursion: Recursion, counter: str, move: ast.BinOp) -> ast.cmpop:
    """How a counter compares with its first value. One that stops only at an exact value may have wrapped round."""
    is_exact = exactness(code, recursion, counter, move) is Exactness.EVERY_MOVE
    if is_exact and ends_on_equality(code, recursion, counter) and not _is_wide(code, move.left):
        return ast.NotEq()
    return ast.Lt() if (shift(code, move) or 0) < 0 else ast.Gt()


def _write_up(levels: Levels, move: ast.BinOp, lowest: int, rewrite: Rewrite) -> None:
    writer, level = Writer(rewrite, levels.recursion), rewrite.fresh("level")
    start = rewrite.copy(lowest)
    if rewrite.code.proved(move.left).is_tensor:
        template = {0: "mindspore.ops.zeros_like($n)", 1: "mindspore.ops.ones_like($n)"}
        start = rewrite.expression(template.get(lowest, "mindspore.ops.zeros_like($n) + $k"), n=move.left, k=lowest)
    read = within(nodes_of(levels.step), ast.Name)
    result, step = levels.result_and_step(rewrite, {name: level for name in read if name.id in levels.needed})
    writer.replace(
        UP,
        base=writer.base_result(result),
        level=level,
        lowest=start,
        counter=move.left,
        above=_undone(rewrite, move, level),
        step=step,
        result=result,
    )


def _write_down_and_up(
    levels: Levels, counter: str, moves: dict[str, ast.BinOp], keeps_last: bool, rewrite: Rewrite
) -> None:
    writer = Writer(rewrite, levels.recursion)
    first, following = rewrite.fresh(f"first_{counter}"), rewrite.fresh(f"next_{counter}")
    result, step = levels.result_and_step(rewrite)
    writer.replace(
        DOWN_AND_UP_KEEPING_THE_LAST if keeps_last else DOWN_AND_UP,
        first=first,
        next=following,
        counter=counter,
        goes_on=writer.goes_on(),
        down=levels.down,
        descend=update(rewrite, levels.moves),
        base=writer.base_result(result),
        is_below=rewrite.operation(
            counter, _not_back_yet(rewrite.code, levels.recursion, counter, moves[counter]), first
        ),
        ascend=[
            rewrite.statements("$name = $value", name=name, value=_undone(rewrite, move, name))
            for name, move in moves.items()
        ],
        above_next=_undone(rewrite, moves[counter], following),
        step=step,
        result=result,
    )
