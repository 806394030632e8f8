"""A loop that a Tensor ends changes the shape or the dtype of a variable."""

import ast
from collections.abc import Iterator

from msfix.analysis.joins import JOIN_MESSAGES
from msfix.analysis.loops import changed_layouts
from msfix.analysis.survey import Survey
from msfix.rule import Pattern, Problem


def check(loop: ast.While, code: Survey) -> Iterator[Problem]:
    if (bound := code.tensor_bound(loop)) and not code.likely(bound).assumed:
        for binding, what in changed_layouts(code, loop):
            advice = "Give the variable its final dtype before the loop." if what == "dtype" else ""
            message = f"This changes a {what} in a loop that a Tensor ends."
            yield Problem(binding.statement, message, advice=advice, certain=False)


PATTERN = Pattern(
    triggers=(ast.While,),
    check=check,
    advice="Keep each shape fixed: allocate the largest, and mask it.",
    messages=JOIN_MESSAGES,
)
