"""A change through one variable, which another variable with the same value misses."""

import ast
from collections.abc import Iterator

from msfix.analysis.survey import Survey
from msfix.analysis.writes import (
    changed_variable,
    is_done_by_python,
    is_in_place,
    is_kept_by_python,
    local_reader,
    reaches_all_holders,
)
from msfix.rule import Pattern, Problem


def check(write: ast.AST, code: Survey) -> Iterator[Problem]:
    name = changed_variable(code, write)
    statement = name and code.scope.statement_of(write)
    if not (name and statement) or reaches_all_holders(code, write):
        return
    if (reader := local_reader(code, name, statement)) and is_in_place(code, write):
        message = f"`{name.id}` and `{reader}` are separate copies in graph mode, so `{reader}` misses this change."
        advice = f"Write through `{reader}` itself, or take `{reader}` from `{name.id}` after the change."
        may_show = is_done_by_python(write) and _is_returned(code, reader)
        may_show |= any(is_kept_by_python(code, each) for each in (name.id, reader))
        yield Problem(write, message, advice=advice, certain=code.likely(name).is_known and not may_show)


def _is_returned(code: Survey, name: str) -> bool:
    results = (each.value for each in code.nodes(ast.Return))
    parts = (part for each in results for part in (each.elts if isinstance(each, ast.Tuple) else [each]))
    return any(isinstance(part, ast.Name) and part.id == name for part in parts)


PATTERN = Pattern(
    triggers=(ast.Subscript, ast.Call, ast.AugAssign),
    check=check,
    advice="Change the value through the name that is read later, or return the changed value.",
)
