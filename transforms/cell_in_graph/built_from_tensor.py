"""A Cell is built from a Tensor that exists only as the graph runs."""

import ast
from collections.abc import Iterator

from msfix.analysis.survey import Survey
from msfix.graph.calls import passed_values
from msfix.graph.names import Expression, Instance, Referent, made_by
from msfix.rule import Pattern, Problem


def check(call: ast.Call, code: Survey) -> Iterator[Problem]:
    given = passed_values(call)
    if not given or not all(map(code.names.is_cell, code.resolve(call.func))):
        return
    # A Tensor that `__init__` or the module made is a constant to the compiler.
    computed = (each for each in given if any(_is_computed_here(code, origin) for origin in code.resolve(each)))
    if tensors := [each for each in computed if code.likely(each).is_tensor]:
        message = f"{code.quote(call.func)} is built from a Tensor that exists only as the graph runs."
        yield Problem(call, message + code.assumption(tensors[0]))


def _is_computed_here(code: Survey, origin: Referent) -> bool:
    is_here = isinstance(origin, Expression | Instance) and origin.scope is code.scope
    return is_here and made_by(origin) != "mindspore.Tensor"


PATTERN = Pattern(
    triggers=(ast.Call,),
    check=check,
    advice="Build the Cell in `__init__`, and pass the Tensor to its `construct`.",
    messages=("When creating an instance of", "initializing input to create instance for"),
)
