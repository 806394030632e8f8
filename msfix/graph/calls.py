"""A call of one of the project's functions, and which argument goes to which parameter."""

import ast
from typing import TYPE_CHECKING, NamedTuple

from .scopes import Class, Function, Scope, Site

if TYPE_CHECKING:
    from .names import Names

__all__ = ["Call", "Site", "arguments"]


class Call(NamedTuple):
    node: ast.Call
    scope: Scope


def passed_values(call: ast.Call) -> list[ast.expr]:
    """All that a call is given, by position and by keyword."""
    return [*call.args, *(keyword.value for keyword in call.keywords)]


def arguments(names: "Names", call: ast.Call, scope: Scope, callee: Function) -> dict[str, ast.expr] | None:
    """A call's arguments by parameter, in the order of evaluation and without `self`. None if that cannot be told."""
    bound = readable_arguments(names, call, scope, callee)
    expected = len(call.args) + len(call.keywords) - _passes_self(names, call, scope, callee)
    return bound if len(bound) == expected else None


def readable_arguments(names: "Names", call: ast.Call, scope: Scope, callee: Function) -> dict[str, ast.expr]:
    """Like `arguments`, but without those that come after a `*`, or go to `*args` or `**kwargs`."""
    parameters = [parameter.arg for parameter in callee.positional[1 if callee.receiver else 0 :]]
    given = call.args[1:] if _passes_self(names, call, scope, callee) else call.args
    bound: dict[str, ast.expr] = {}
    for parameter, argument in zip(parameters, given, strict=False):
        if isinstance(argument, ast.Starred):
            break
        bound[parameter] = argument
    by_keyword = parameters + [parameter.arg for parameter in callee.node.args.kwonlyargs]
    for keyword in call.keywords:
        if keyword.arg and keyword.arg in by_keyword:
            bound.setdefault(keyword.arg, keyword.value)
    return bound


def _passes_self(names: "Names", call: ast.Call, scope: Scope, callee: Function) -> bool:
    """Whether this is `Base.method(self, ...)`."""
    match call:
        case ast.Call(ast.Attribute(owner, method), [first, *_]) if callee.receiver and method == callee.name:
            is_bound = callee.is_decorated("classmethod") or isinstance(first, ast.Starred)
            return not is_bound and any(isinstance(each, Class) for each in names.referents(owner, scope))
    return False
