"""What is put into a list, dict or container of Cells after it is made, by any name that it goes by."""

import ast
from collections.abc import Iterator
from typing import TYPE_CHECKING

from .calls import readable_arguments
from .classes import class_of
from .referents import Expression, Referent
from .scopes import Class, Scope, Site

if TYPE_CHECKING:
    from .names import Names

_ADD_ONE = ("append", "insert", "setdefault", "insert_child_to_cell")
_ADD_SEVERAL = ("extend", "update")


def additions(names: "Names", container: ast.expr, scope: Scope) -> Iterator[Referent]:
    uses = [Site(container, scope)]
    for use in uses:
        yield from _added(names, use)
        for holder in _holders(names, use):
            uses += (each for each in _uses(names, holder) if each not in uses)
            yield from (Expression(*each) for each in _outside_additions(names, holder))


def _added(names: "Names", use: Site) -> list[Referent]:
    scope = use.scope
    match user := _user(use):
        case ast.Attribute(_, method) if method in _ADD_ONE + _ADD_SEVERAL:
            match call := scope.parent_of(user):
                case ast.Call(function, [*_, value]) if function is user and method in _ADD_ONE:
                    return names.referents(value, scope)
                case ast.Call(function, [items], []) if function is user:
                    return names.elements(items, call, scope)
            return [Expression(user, scope)]
        case ast.Subscript(whole, index, ast.Store()) if whole is use.node:
            match scope.parent_of(user):
                case ast.Assign(_, value) if not isinstance(index, ast.Slice):
                    return names.referents(value, scope)
            return [Expression(user, scope)]
        case ast.AugAssign(target, _, items) if target is use.node:
            return names.elements(items, user, scope)
    return []


def _holders(names: "Names", use: Site) -> Iterator[Expression]:
    """The variables, attributes and parameters that a use hands the container to."""
    node, scope = use
    match user := _user(use):
        case ast.Assign(targets, value) if value is node:
            yield from (Expression(target, scope) for target in targets)
        case ast.AnnAssign(target, _, value) if value is node:
            yield Expression(target, scope)
        case ast.Call() | ast.keyword():
            call = scope.parent_of(user) if isinstance(user, ast.keyword) else user
            if isinstance(call, ast.Call) and call.func is not node:
                for callee in names.callees(call, scope):
                    given = readable_arguments(names, call, scope, callee).items()
                    yield from (Expression(callee.bindings[key][0].node, callee) for key, each in given if each is node)


def _uses(names: "Names", holder: Expression) -> Iterator[Site]:
    node, scope = holder
    match node:
        case ast.Name(word) | ast.arg(word):
            home = scope.home_of(word)
            for each in scope.module.mentions(word):
                if isinstance(each.node, ast.Name) and each.scope.home_of(word) is home:
                    yield each
        case ast.Attribute(owner, word):
            for cls in _relatives(names, owner, scope):
                own = (each for each in cls.module.mentions(word) if each.scope.owner is cls)
                yield from (each for each in own if each.scope.is_self(getattr(each.node, "value", each.node)))


def _outside_additions(names: "Names", holder: Expression) -> Iterator[Site]:
    """Each `a.layers.append(...)` or the like outside the class, unless `a` is known to be of another class."""
    if not isinstance(held := holder.node, ast.Attribute):
        return
    for use in names.project.reads(held.attr):
        if isinstance(use.node, ast.Attribute) and _added(names, use):
            classes = set(map(class_of, names.resolve(use.node.value, use.scope)))
            if None in classes or classes.intersection(_relatives(names, held.value, holder.scope)):
                yield use


def _relatives(names: "Names", owner: ast.expr, scope: Scope) -> list[Class]:
    classes = filter(None, map(class_of, names.referents(owner, scope)))
    return [each for cls in classes for each in names.family(cls)]


def _user(use: Site) -> ast.AST | None:
    return next(use.scope.ancestors(use.node), None)
