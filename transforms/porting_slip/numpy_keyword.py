"""NumPy's `keepdims=` on a Tensor method that calls it `keep_dims=`."""

import ast
from collections.abc import Iterator
from functools import partial

from msfix.analysis.survey import Survey
from msfix.analysis.values import Kind
from msfix.errors import Refusal
from msfix.rewrite.editor import Rewrite
from msfix.rule import Pattern, Problem

# Others, such as `sum` and `max`, do take NumPy's spelling.
_METHODS = {"mean", "all", "any", "prod"}


def check(call: ast.Call, code: Survey) -> Iterator[Problem]:
    match call.func, [keyword for keyword in call.keywords if keyword.arg == "keepdims"]:
        case ast.Attribute(owner, method), [keyword] if method in _METHODS:
            if code.likely(owner).is_tensor and not code.names.replacements("mindspore.Tensor", method):
                message = f"A Tensor's `{method}` has no keyword `keepdims`.{code.assumption(owner)}"
                yield Problem(call, message, partial(fix, call, keyword))


def fix(call: ast.Call, keyword: ast.keyword, rewrite: Rewrite) -> None:
    assert isinstance(call.func, ast.Attribute)
    if call.func.attr == "prod" or not {each.arg for each in call.keywords} <= {"axis", "keepdims"}:
        raise Refusal("the keyword's name depends on the version or on the other keywords")
    rewrite.code.require(call.func.value, Kind.TENSOR)
    rewrite.rename(keyword, "keep_dims")


PATTERN = Pattern(
    triggers=(ast.Call,),
    check=check,
    advice="Pass the axis and the flag by position.",
    messages=(r"Failed calling \w+ with .*\bkeepdims=", "unexpected keyword argument:? '?keepdims"),
)
