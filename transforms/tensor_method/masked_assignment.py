"""`x[mask] = values`, with one value for each place that a boolean mask picks."""

import ast
from collections.abc import Iterator

from msfix.analysis.survey import Survey
from msfix.analysis.values import Kind
from msfix.graph.scopes import assignments
from msfix.rule import Pattern, Problem


def check(statement: ast.Assign | ast.AugAssign, code: Survey) -> Iterator[Problem]:
    is_update = isinstance(statement, ast.AugAssign)
    for target, _ in assignments(statement):
        if not isinstance(target, ast.Subscript) or isinstance(target.slice, ast.Slice | ast.Constant | ast.Tuple):
            continue
        mask = code.likely(target.slice)
        if mask.is_tensor and mask.dtype == "bool_" and (is_update or _has_several_values(code, statement.value)):
            message = (
                "Graph mode spreads the values over the whole Tensor, and not over the places that the mask picks."
            )
            yield Problem(statement, message, certain=False)


def _has_several_values(code: Survey, value: ast.expr) -> bool:
    found = code.likely(value)
    return found.may_be(Kind.TENSOR) and found.rank != 0 and found.shape != (1,)


PATTERN = Pattern(
    triggers=(ast.Assign, ast.AugAssign),
    check=check,
    advice="Give the values the Tensor's shape and choose with ops.select, or use `x.masked_scatter(mask, values)`.",
    messages=("For 'BroadcastTo', in order to broadcast", "When assign value is a tensor, its size should be 1"),
)
