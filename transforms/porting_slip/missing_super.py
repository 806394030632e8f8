"""A Cell's `__init__` does not call that of its base."""

from collections.abc import Iterator

from msfix.analysis.survey import Survey
from msfix.graph.scopes import Class
from msfix.rule import Pattern, Problem


def check(cls: Class, code: Survey) -> Iterator[Problem]:
    if not cls.fields or any(method.spelled("__init__") for method in cls.methods):
        return
    is_direct = code.names.framework_bases(cls) == ["mindspore.nn.Cell"] and len(code.names.family(cls)) == 1
    for method in cls.methods:
        if method.name == "__init__" and is_direct and not method.decorators:
            yield Problem(method.node, "`__init__` does not call that of Cell.", scope=method)


PATTERN = Pattern(
    triggers=(Class,),
    check=check,
    advice="Start it with `super().__init__()`.",
    messages=(r"Cell_?\.__init__\(\)|Please use 'super\(\)\.__init__\(\)'|no attribute '_auto_prefix'",),
)
