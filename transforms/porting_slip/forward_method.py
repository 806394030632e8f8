"""A Cell has `forward` and no `construct`."""

from collections.abc import Iterator

from msfix.analysis.survey import Survey
from msfix.graph.scopes import Class
from msfix.rule import Pattern, Problem


def check(cls: Class, code: Survey) -> Iterator[Problem]:
    for method in cls.methods:
        if method.name == "forward" and _cannot_be_called(code, cls):
            # Its users may call `forward` by name, which works.
            is_called_by_name = bool(code.graph.callers.of(method))
            message = f"`{cls.name}` has `forward`, but a Cell runs `construct`."
            yield Problem(method.node, message, certain=not is_called_by_name, scope=method)


def _cannot_be_called(code: Survey, cls: Class) -> bool:
    is_plain = code.names.framework_bases(cls) == ["mindspore.nn.Cell"]
    return is_plain and not any(code.names.stores(cls, name) for name in ("construct", "__call__"))


PATTERN = Pattern(
    triggers=(Class,),
    check=check,
    advice="Rename it to `construct`.",
    messages=("'construct' is not defined", r"does not support the type \[.*None\]|argument type 'None' is not"),
)
