"""The compiled function is itself a generator. Its callers would have to change, so it is only reported."""

import ast
from collections.abc import Iterator

from msfix.analysis.survey import Survey
from msfix.graph.scopes import Function
from msfix.rule import Pattern, Problem

from .streams import MESSAGES


def check(function: Function, code: Survey) -> Iterator[Problem]:
    if function.is_generator:
        yield Problem(function.nodes(ast.Yield, ast.YieldFrom)[0], "A compiled function cannot yield.")


PATTERN = Pattern(
    triggers=(Function,), check=check, advice="Return a tuple or a list of the values.", messages=MESSAGES
)
