"""`range` is given a Tensor."""

import ast
from collections.abc import Iterator
from functools import partial

from msfix.analysis.survey import Survey
from msfix.graph.scopes import Function
from msfix.rule import Pattern, Problem

from .carried import dynamic_loops
from .loops import roll


def check(function: Function, code: Survey) -> Iterator[Problem]:
    if not code.nodes(ast.For):
        return
    for loop, bound, numbers in dynamic_loops(code):
        if isinstance(loop, ast.For):
            message, fix = "`range` does not take a Tensor in graph mode.", partial(roll, loop, bound, numbers)
            # New versions leave a reversed range to Python, which can take the Tensor.
            is_certain = code.likely(bound).is_tensor and code.builtin(loop.iter) == "range"
            yield Problem(loop, message, fix, certain=is_certain)


PATTERN = Pattern(
    triggers=(Function,),
    check=check,
    advice="Pass the count as a Python int, or write a `while` loop with a Tensor counter.",
    messages=("make_range|inputs in range operator",),
)
