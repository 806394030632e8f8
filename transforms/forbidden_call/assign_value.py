"""`weight.assign_value(v)` becomes `ops.assign(weight, v)`, and for a Tensor of the function's own `x = v`."""

import ast
from collections.abc import Iterator
from functools import partial

from msfix.analysis.survey import Survey
from msfix.errors import Refusal
from msfix.rewrite.editor import Rewrite
from msfix.rule import Pattern, Problem


def check(call: ast.Call, code: Survey) -> Iterator[Problem]:
    match call:
        case ast.Call(ast.Attribute(tensor, "assign_value")) if not code.names.callees(call, code.scope):
            yield Problem(call, "Graph mode does not support `assign_value`.", partial(fix, call, tensor))


def fix(call: ast.Call, tensor: ast.expr, rewrite: Rewrite) -> None:
    code, statement = rewrite.code, rewrite.code.parent(call)
    values = [*call.args, *(each.value for each in call.keywords)]
    if len(values) != 1 or not isinstance(statement, ast.Expr):
        raise Refusal("its result is used")
    if code.likely(tensor).is_a("Parameter"):
        code.assume("The value must now have the Parameter's shape and dtype.")
        rewrite.replace(call, "mindspore.ops.assign($parameter, $value)", parameter=tensor, value=values[0])
    elif _is_computed_here(tensor, rewrite):
        code.assume(f"Another name for {code.quote(tensor)} keeps the old value, and the new one has a gradient.")
        rewrite.replace(statement, rewrite.assignment([tensor], values[0]))
    else:
        raise Refusal(f"other code may hold {code.quote(tensor)} and would miss the change")


def _is_computed_here(tensor: ast.expr, rewrite: Rewrite) -> bool:
    code = rewrite.code
    bindings = code.flow.reaching(tensor) if isinstance(tensor, ast.Name) else []
    values = [each.value for each in bindings]
    return bool(values) and all(
        isinstance(v, ast.BinOp) or (isinstance(v, ast.Call) and code.operation(v)) for v in values
    )


PATTERN = Pattern(
    triggers=(ast.Call,),
    check=check,
    advice="Update a Parameter with ops.assign. For any other Tensor, return the new value and assign it to a name.",
    messages=("assign_value",),
)
