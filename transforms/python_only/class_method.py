"""A call of a Cell's classmethod."""

from collections.abc import Iterator

from msfix.analysis.survey import Survey
from msfix.graph.scopes import Function
from msfix.rule import Pattern, Problem


def check(function: Function, code: Survey) -> Iterator[Problem]:
    for node, callee in code.graph.uses[function]:
        if callee.is_decorated("classmethod") and code.names.is_cell(callee.parent):
            yield Problem(node, f"Graph mode cannot call `{callee.name}`, a classmethod of a Cell.")


PATTERN = Pattern(
    triggers=(Function,),
    check=check,
    advice="Make it a plain method or a staticmethod.",
    messages=('not "property"|parameters number of the function',),
)
