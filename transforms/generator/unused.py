"""An inner generator that nothing uses is removed. The compiler reads it all the same."""

import ast
from collections.abc import Iterator
from functools import partial

from msfix.analysis.survey import Survey
from msfix.errors import Refusal
from msfix.graph.scopes import Function
from msfix.rewrite.editor import Rewrite
from msfix.rule import Pattern, Problem

from .streams import MESSAGES


def check(definition: ast.FunctionDef, code: Survey) -> Iterator[Problem]:
    inner = code.scope.child(definition)
    if isinstance(inner, Function) and inner.is_generator and len(code.graph.references.get(inner, ())) == 1:
        message = "Graph mode does not support `yield`, even in an unused function."
        yield Problem(definition, message, partial(fix, definition))


def fix(definition: ast.FunctionDef, rewrite: Rewrite) -> None:
    code = rewrite.code
    if definition.decorator_list or definition.name in code.flow.reads.keys() | code.flow.captured:
        raise Refusal(f"a decorator or other code may still reach `{definition.name}`")
    code.require_pure(definition)
    rewrite.remove(definition)


PATTERN = Pattern(triggers=(ast.FunctionDef,), check=check, advice="Remove it.", messages=MESSAGES)
