"""Graph code sets an attribute of a Cell that it has built."""

import ast
from collections.abc import Iterator

from msfix.analysis.survey import Survey
from msfix.rule import Pattern, Problem


def check(store: ast.Attribute, code: Survey) -> Iterator[Problem]:
    match store:
        case ast.Attribute(ast.Name(name) as owner, _, ast.Store()):
            if code.is_cell(owner) and not code.own_attribute(store):
                yield Problem(store, f"Graph code cannot set an attribute of the Cell `{name}`.")


PATTERN = Pattern(
    triggers=(ast.Attribute,),
    check=check,
    advice="Build and configure the Cell in `__init__`, or pass the value to its `construct`.",
    messages=(r"object has no attribute '(?P<name>\w+)'", "Only support assign to attribute of self"),
)
