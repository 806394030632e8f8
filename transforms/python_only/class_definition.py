"""A class that is defined inside graph code."""

import ast
from collections.abc import Iterator

from msfix.analysis.survey import Survey
from msfix.rule import Pattern, Problem


def check(definition: ast.ClassDef, code: Survey) -> Iterator[Problem]:
    yield Problem(definition, "Graph mode does not support a class definition.")


PATTERN = Pattern(
    triggers=(ast.ClassDef,),
    check=check,
    advice="Define the class at the top level, and create its instance in `__init__`.",
    messages=("Unsupported statement 'ClassDef'",),
)
