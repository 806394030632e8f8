"""A parameter before a `/`."""

from collections.abc import Iterator

from msfix.analysis.survey import Survey
from msfix.graph.scopes import Function
from msfix.rule import Pattern, Problem


def check(function: Function, code: Survey) -> Iterator[Problem]:
    for parameter in function.node.args.posonlyargs:
        if parameter.arg != function.receiver and parameter.arg in code.flow.reads:
            yield Problem(parameter, f"Graph mode does not see `{parameter.arg}`, a positional-only parameter.")


PATTERN = Pattern(
    triggers=(Function,),
    check=check,
    advice="Remove the `/` from the parameters.",
    messages=(r"The name '(?P<name>\w+)' is not defined",),
)
