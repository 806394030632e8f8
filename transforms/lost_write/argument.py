"""A function changes its argument, and the caller misses that."""

import ast
from collections.abc import Iterator

from msfix.analysis.survey import Survey
from msfix.analysis.writes import (
    calling_reader,
    changed_variable,
    is_in_place,
    is_kept_by_python,
    parameters_behind,
    reaches_all_holders,
)
from msfix.rule import Pattern, Problem


def check(write: ast.AST, code: Survey) -> Iterator[Problem]:
    if not (name := changed_variable(code, write)) or reaches_all_holders(code, write):
        return
    for parameter in parameters_behind(code, name):
        reader = calling_reader(code, parameter)
        if reader and is_in_place(code, write) and not code.likely(name).is_a("Parameter"):
            caller = reader.scope.qualified_name
            message = f"`{name.id}` is a copy in graph mode, so `{reader.name}` in `{caller}` misses this change."
            advice = f"Return `{parameter}`, and assign the result in the caller."
            found = code.likely(name)
            is_certain = found.is_known and not any(each.type == "Parameter" for each in found)
            is_missed = reader.is_certain and not is_kept_by_python(code.at(reader.scope), reader.name)
            yield Problem(write, message, advice=advice, certain=is_certain and is_missed and not found.basis.claim)


PATTERN = Pattern(
    triggers=(ast.Subscript, ast.Call, ast.AugAssign),
    check=check,
    advice="Return the changed value, and assign the result in the caller.",
)
