"""Tail calls: give the parameters their next values and go round again."""

import ast

from msfix.rewrite.editor import Rewrite
from msfix.rewrite.outline import Leave, Part
from msfix.rewrite.tail_calls import AGAIN, update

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
    Writer(rewrite, recursion).loop(on_return, [])
