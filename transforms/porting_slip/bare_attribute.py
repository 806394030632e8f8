"""A layer is called without `self.` before it."""

import ast
from collections.abc import Iterator

from msfix.analysis.survey import Survey
from msfix.rule import Pattern, Problem


def check(call: ast.Call, code: Survey) -> Iterator[Problem]:
    match call.func:
        case ast.Name(name) as use if code.owner and name in code.owner.fields:
            is_defined = code.names.named(name, code.scope) or code.scope.clause_binding(use)
            if not is_defined and "*" not in code.scope.module.bindings:
                yield Problem(use, f"`{name}` is not defined, but `self.{name}` is.")


PATTERN = Pattern(
    triggers=(ast.Call,),
    check=check,
    advice="Add `self.` before it.",
    messages=(r"name '(?P<name>\w+)' is not defined",),
)
