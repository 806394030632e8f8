"""`min(x, 1.0)` of a Tensor and a number becomes `ops.minimum(x, 1.0)`."""

import ast
from collections.abc import Iterator
from functools import partial

from msfix.analysis.survey import Survey
from msfix.analysis.values import NUMBERS, Kind
from msfix.rewrite.editor import Rewrite
from msfix.rule import Pattern, Problem

from .measured import calls, failing, run_by_python

_FUNCTIONS = {"min": "mindspore.ops.minimum", "max": "mindspore.ops.maximum"}


def check(call: ast.Call, code: Survey) -> Iterator[Problem]:
    if not calls(code, call, *_FUNCTIONS) or len(call.args) != 2 or call.keywords:
        return
    found = [code.likely(each) for each in call.args]
    if any(each.is_number for each in found) and any(each.is_surely_tensor for each in found):
        message = f"This target does not support `{code.builtin(call)}` of a Tensor and a number."
        yield Problem(call, message, partial(fix, call), fails=failing(code, call))
        yield from run_by_python(code, call, partial(fix, call))


def fix(call: ast.Call, rewrite: Rewrite) -> None:
    for each in call.args:
        rewrite.code.require(each, Kind.TENSOR, *NUMBERS)
    rewrite.code.assume("The result is a Tensor even where the number wins.")
    rewrite.replace(call.func, _FUNCTIONS[rewrite.code.builtin(call)])


PATTERN = Pattern(
    triggers=(ast.Call,),
    check=check,
    advice="Call ops.minimum or ops.maximum.",
    messages=(r"\b(min|max)(\(|')",),
)
