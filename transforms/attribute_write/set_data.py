"""`weight.set_data(value)` becomes `ops.assign(weight, value)`."""

import ast
from collections.abc import Iterator
from functools import partial

from msfix.analysis.survey import Survey
from msfix.errors import Refusal
from msfix.rewrite.editor import Rewrite
from msfix.rule import Pattern, Problem


def check(call: ast.Call, code: Survey) -> Iterator[Problem]:
    match call:
        case ast.Call(ast.Attribute(owner, "set_data"), [_, *_]) if not code.names.callees(call, code.scope):
            yield Problem(call, "Graph mode does not support `set_data`.", partial(fix, call, owner))


def fix(call: ast.Call, parameter: ast.expr, rewrite: Rewrite) -> None:
    if call.keywords or len(call.args) > 1:
        raise Refusal("it may change the Parameter's shape")
    rewrite.code.assume("The value must now be a Tensor of the Parameter's shape and dtype.")
    rewrite.replace(call, "mindspore.ops.assign($parameter, $value)", parameter=parameter, value=call.args[0])


PATTERN = Pattern(
    triggers=(ast.Call,),
    check=check,
    advice="Update the Parameter with ops.assign, or call `set_data` outside the network.",
    messages=("set_data",),
)
