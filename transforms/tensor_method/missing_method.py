"""A method that graph mode or the whole version lacks, such as `x.diag()`, or `x.dim()` on 1.9."""

import ast
from collections.abc import Iterator

from msfix.analysis.methods import suspect_call
from msfix.analysis.survey import Survey
from msfix.compilers import NEWEST
from msfix.rewrite.methods import overloads
from msfix.rule import Pattern, Problem

from .problems import problems


def check(node: ast.Call, code: Survey) -> Iterator[Problem]:
    if not (call := suspect_call(code, node)):
        return
    if code.likely(call.tensor).is_tensor:
        yield from problems(call, call.absent, f"Tensors have no `{call.name}` in this version.")
    message = f"Graph mode does not support `{call.name}` in this form."
    yield from problems(
        call, call.always("missing") & ~call.outcome.no_kernel, message, len(overloads(call, NEWEST)) < 2
    )
    yield from problems(call, call.outcome.missing, message, not node.args)


PATTERN = Pattern(
    triggers=(ast.Call,),
    check=check,
    advice="Call the function from mindspore.ops that does the same.",
    messages=(
        r"Tensor\S* object has no attribute:? '?(?P<name>\w+)",
        r"As a deprecated Tensor method, '(?P<name>\w+)'",
        r"cannot get attributes (?P<name>\w+)",
    ),
)
