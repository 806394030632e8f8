"""Tail calls: give the parameters their next values and go round again."""

import ast

from msfix.rewrite.editor import Rewrite
from msfix.rewrite.outline import Leave, Part
from msfix.rewrite.tail_calls import AGAIN, as_loop, update

from .calls import is_only_for_effects
from .shape import Recursion
from .writing import Writer


def write(recursion: Recursion, rewrite: Rewrite) -> None:
    def on_return(value: ast.expr | None) -> list[Part]:
        if isinstance(value, ast.Call) and value in recursion.moves:
            return [*update(rewrite, recursion.moves[value]), AGAIN]
        return [Leave(rewrite.statements("return $value" if value else "return", value=value))]

    if is_only_for_effects(rewrite.code, recursion.calls):
        rewrite.code.assume("On 1.9 the loop's effects are lost, because the function's result is a constant.")
    repeated = [] if recursion.has_fixed_prelude(rewrite.code) else recursion.prelude
    writer = Writer(rewrite, recursion)
    goes_on = writer.misses(recursion.bases[0]) if recursion.bases else None
    parts = writer.parts([*repeated, *recursion.decision], on_return)
    rewrite.replace([*repeated, *recursion.decision], as_loop(rewrite, parts, goes_on))
