"""Only a Tensor condition keeps `max` or `min` from an empty Tensor."""

import ast
from collections.abc import Iterator

from msfix.analysis.control import conditions_around
from msfix.analysis.survey import Survey
from msfix.compilers import Compiler
from msfix.rule import Pattern, Problem

_NEED_AN_ITEM = ("max", "min", "argmax", "argmin")


def check(call: ast.Call, code: Survey) -> Iterator[Problem]:
    match call:
        case ast.Call(ast.Attribute(tensor, name), [], []) if name in _NEED_AN_ITEM:
            tests = list(conditions_around(code.scope, call))
            if tests and 0 in (code.likely(tensor).shape or ()) and all(map(code.is_tensor_test, tests)):
                message = f"{code.quote(tensor)} is empty, and `{name}` is compiled even where it would not run."
                yield Problem(call, message, certain=False)


PATTERN = Pattern(
    triggers=(ast.Call,),
    check=check,
    advice="Test the size, as in `if boxes.shape[0] > 0`. The compiler decides that, and leaves the other branch out.",
    # 2.7 compiles `max` and `min` there. 1.9 and 2.0 have no empty Tensors.
    fails=Compiler.NEW,
    messages=("(Max|Min) cannot deal with empty input",),
)
