"""`while n` becomes `while n != 0`."""

import ast
from collections.abc import Iterator
from functools import partial

from msfix.analysis.survey import Survey
from msfix.analysis.values import NUMBERS, Kind
from msfix.compilers import Compiler
from msfix.rewrite.editor import Rewrite
from msfix.rule import Pattern, Problem


def check(loop: ast.While, code: Survey) -> Iterator[Problem]:
    count = loop.test
    if isinstance(count, ast.Name) and _is_counted_down(code, loop, count):
        found = code.likely(count)
        if found.may_be(Kind.TENSOR) and found.are(Kind.TENSOR, *NUMBERS):
            message = f"This version takes only a boolean Tensor as a loop's test.{code.assumption(count)}"
            yield Problem(count, message, partial(fix, count), certain=not found.assumed)


def _is_counted_down(code: Survey, loop: ast.While, count: ast.Name) -> bool:
    updates = (binding.value or binding.statement for binding in code.flow.each_round(loop, count.id))
    return any(isinstance(getattr(each, "op", None), ast.Sub | ast.FloorDiv | ast.Mod) for each in updates)


def fix(count: ast.Name, rewrite: Rewrite) -> None:
    rewrite.code.require(count, Kind.TENSOR, *NUMBERS)  # None is false, and yet differs from 0.
    rewrite.code.rely_on_comparable(count)
    rewrite.replace(count, "$count != 0", count=count)


PATTERN = Pattern(
    triggers=(ast.While,),
    check=check,
    advice="Compare the count with zero.",
    fails=Compiler.OLD,
    messages=(r"Given index \d+ out of range",),
)
