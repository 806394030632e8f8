"""A loop that a Tensor ends picks rows of a bool mask with a Tensor, and its gradient is taken."""

import ast
from collections.abc import Iterator

from msfix.analysis.control import loops_around
from msfix.analysis.survey import Survey
from msfix.rule import Pattern, Problem


def check(loop: ast.While, code: Survey) -> Iterator[Problem]:
    graph = code.graph
    if not code.tensor_bound(loop) or graph.entries.differentiated.isdisjoint(graph.upstream([code.function])):
        return
    for row in code.nodes(ast.Subscript):
        if loop in loops_around(code.scope, row)[:1] and isinstance(row.ctx, ast.Load):
            index = code.likely(row.slice)
            if index.is_tensor and index.dtype != "bool_" and code.likely(row.value).dtype == "bool_":
                message = f"The gradient of this loop must add up rows of the mask {code.quote(row.value)}, and cannot."
                yield Problem(row, message, certain=False)


PATTERN = Pattern(
    triggers=(ast.While,),
    check=check,
    advice="Cast the mask to floats before the loop and compare each row with 0, or count with a Python int.",
)
