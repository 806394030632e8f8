"""A Tensor condition decides how long a list gets."""

import ast
from collections.abc import Iterator

from msfix.analysis.joins import JOIN_MESSAGES
from msfix.analysis.survey import Survey
from msfix.analysis.values import Kind
from msfix.rule import Pattern, Problem

_RESIZING = ("append", "extend", "insert", "pop", "remove", "clear")


def check(call: ast.Call, code: Survey) -> Iterator[Problem]:
    method = call.func
    if not isinstance(method, ast.Attribute) or method.attr not in _RESIZING:
        return
    test = next(code.tensor_tests_around(call), None)
    if test and code.likely(method.value).are(Kind.SEQUENCE) and not _is_made_under(code, method.value, test):
        message = f"The length of {code.quote(method.value)} depends on {code.quote(test)}.{code.assumption(test)}"
        # Only some uses of such a list fail.
        yield Problem(call, message, certain=False)


def _is_made_under(code: Survey, items: ast.expr, test: ast.expr) -> bool:
    bindings = code.flow.reaching(items)
    return bool(bindings) and all(code.scope.contains(code.parent(test), each.node) for each in bindings)


PATTERN = Pattern(
    triggers=(ast.Call,),
    check=check,
    advice="Keep every item and mask the unwanted ones, or accumulate into a Tensor.",
    messages=JOIN_MESSAGES,
)
