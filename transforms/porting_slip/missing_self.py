"""`construct` lacks `self`. The compiler takes no other name for it."""

from collections.abc import Iterator

from msfix.analysis.survey import Survey
from msfix.graph.scopes import Class, Function
from msfix.rule import Pattern, Problem


def check(cls: Class, code: Survey) -> Iterator[Problem]:
    for method in cls.methods:
        if method.name == "construct" and not method.decorators and _lacks_self(method):
            yield Problem(method.node, "`construct` lacks `self` as its first parameter.", scope=method)


def _lacks_self(method: Function) -> bool:
    return method.receiver != "self" if method.positional else not method.parameters


PATTERN = Pattern(
    triggers=(Class,),
    check=check,
    advice="Add `self` as its first parameter.",
    messages=(
        "'construct' must have parameter 'self'",
        r"function construct requires \d+ positional argument",
        r"parameters number of the function is \d+",
    ),
)
