"""A method that gives another value in graph mode. `x.argmax()` looks along the last axis there, not at all items."""

import ast
from collections.abc import Iterator

from msfix.analysis.methods import suspect_call
from msfix.analysis.survey import Survey
from msfix.rule import Pattern, Problem

from .problems import problems


def check(node: ast.Call, code: Survey) -> Iterator[Problem]:
    call = suspect_call(code, node)
    # With fewer axes than the measured Tensor has, the two modes agree.
    if call and call.api.is_pure and code.likely(call.tensor).rank not in (0, 1):
        message = f"In graph mode {code.quote(node)} may silently give another value."
        yield from problems(call, call.outcome.differs, message, certain=False)


PATTERN = Pattern(
    triggers=(ast.Call,),
    check=check,
    advice="Give every argument, or call the function from mindspore.ops.",
)
