"""Calls on `n - 1` and `n - 2`: carry the last two results upwards from the base cases."""

import ast

from msfix.analysis.control import names_read, within
from msfix.analysis.values import evaluate
from msfix.errors import Refusal
from msfix.rewrite.legacy.outline import Leave, Part, Repeat
from msfix.rewrite.legacy.precedence import Level

from .cases import BaseCase, Recursion, nodes_of
from .step import check_shape

_SEARCHED = range(64, -64, -1)


def rewrite(recursion: Recursion) -> None:
    editor = recursion.rewrite
    check_shape(recursion)
    counter = min(recursion.changing, default="")
    calls = {recursion.shift(counter, moves.get(counter)): call for call, moves in recursion.moves.items()}
    if len(recursion.changing) != 1 or calls.keys() != {-1, -2} or recursion.is_float(counter):
        raise Refusal("its two calls differ in more than an integer `n - 1` and `n - 2`")
    if not recursion.is_pure(recursion.statements):
        raise Refusal("it has side effects, and a loop would run them fewer times")
    upper, lower = _lowest_cases(recursion, counter)
    top, previous, current = editor.fresh(f"first_{counter}"), editor.fresh("previous"), editor.fresh("current")
    following = editor.fresh("following")
    below: dict[ast.AST, str] = {
        name: f"{counter} - 1" for name in within(nodes_of(lower.body), ast.Name) if name.id == counter
    }

    def on_return(value: ast.expr | None) -> list[Part]:
        return [Leave(f"return {editor.text(value, level=Level.TUPLE) if value else None}")]

    steps = recursion.assigning(following, recursion.rest, {calls[-1]: current, calls[-2]: previous})
    recursion.write(
        [
            *(recursion.branch(base, recursion.parts(base.body, on_return)) for base in recursion.bases),
            f"{top} = {counter}",
            Repeat(f"while {recursion.goes_on(recursion.bases)}", [f"{counter} = {counter} - 1"]),
            *recursion.assigning(previous, lower.body, below),
            *recursion.assigning(current, upper.body),
            Repeat(
                f"while {counter} < {top}",
                [f"{counter} = {counter} + 1", *steps, f"{previous}, {current} = {current}, {following}"],
            ),
            f"return {current}",
        ]
    )


def _lowest_cases(recursion: Recursion, counter: str) -> tuple[BaseCase, BaseCase]:
    """The base cases of the highest count that has one, and of the count below it."""

    def case_of(count: int) -> BaseCase | None:
        for base in recursion.bases:
            holds = evaluate(
                base.test, lambda part: count if getattr(part, "id", "") == counter else recursion.constant(part)
            )
            if holds is None or counter not in names_read(base.test):
                raise Refusal(f"its base cases do not compare `{counter}` with constants")
            if bool(holds) == base.holds:
                return base
        return None

    highest = next((count for count in _SEARCHED if case_of(count)), _SEARCHED[0])
    upper, lower = case_of(highest), case_of(highest - 1)
    parts = within((base.test for base in recursion.bases), ast.expr)
    is_small = all(abs(recursion.constant(each) or 0) < _SEARCHED[0] for each in parts)
    is_plain = not any(isinstance(each, ast.BinOp) for each in parts)
    if not (upper and lower and is_small and is_plain) or highest == _SEARCHED[0]:
        raise Refusal("its base cases do not cover the two lowest counts")
    return upper, lower
