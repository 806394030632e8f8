"""`async def` and `await`."""

import ast
from collections.abc import Iterator

from msfix.analysis.survey import Survey
from msfix.graph.scopes import Function
from msfix.rule import Pattern, Problem


def check(function: Function, code: Survey) -> Iterator[Problem]:
    if isinstance(function.node, ast.AsyncFunctionDef):
        yield Problem(function.node, "Graph mode does not support `async def`.")
        for wait in code.nodes(ast.Await):
            yield Problem(wait, "Graph mode does not support `await`.", advice="Await outside, and pass the result in.")


PATTERN = Pattern(
    triggers=(Function,),
    check=check,
    advice="Make it a plain function.",
    messages=("Unsupported (statement|expression) '(Async.*|Await)'",),
)
