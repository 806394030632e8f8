"""`construct` lacks `self`."""

import ast
from collections.abc import Iterator

from msfix.analysis.control import names_read
from msfix.analysis.survey import Survey
from msfix.graph.scopes import Class, Function
from msfix.rule import Pattern, Problem


def check(cls: Class, code: Survey) -> Iterator[Problem]:
    for method in cls.methods:
        if method.name == "construct" and not method.decorators and _lacks_self(method):
            yield Problem(method.node, "`construct` lacks `self` as its first parameter.", scope=method)


def _lacks_self(method: Function) -> bool:
    """Whether the first parameter is missing or used as a value, or `self` is read although nothing binds it."""
    if method.receiver in (None, "self"):
        return not method.parameters
    uses = (method.parent_of(name) for name in method.nodes(ast.Name) if name.id == method.receiver)
    is_value = any(isinstance(use, ast.BinOp | ast.Return | ast.Subscript) for use in uses)
    return is_value or ("self" in names_read(method.body) and not method.lookup("self"))


PATTERN = Pattern(
    triggers=(Class,),
    check=check,
    advice="Add `self` as its first parameter.",
    messages=("'construct' must have parameter 'self'", r"function construct requires \d+ positional argument"),
)
