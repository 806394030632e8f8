"""Which variables of a function share a value: those that it was taken from, and those that it was given to."""

import ast
from collections.abc import Iterator

from ..graph.scopes import Binding, assignments, last_name
from .aliases import access_path
from .code import Code
from .control import choices
from .flow import name_of
from .values import Kind


def sources(code: Code, name: ast.Name) -> Iterator[ast.Name | ast.Attribute]:
    """The variables and attributes that a variable's value was taken from, whole or as an item, without a copy."""
    found: list[ast.expr] = [name]
    for each in found:
        for binding in code.flow.reaching(each):
            new = [root for root in taken_from(code, binding) if root not in found]
            found += new
            yield from new


def holders(code: Code, name: ast.Name, statement: ast.stmt) -> Iterator[Binding]:
    """The variables that have been given the value of `name`, or have it as an item, when a statement starts."""
    flow = code.flow
    for use, giving, receivers in code.once(_handovers).get(name.id, ()):
        if flow.is_among_reads_after(name, giving, flow.reaching(use)):
            yield from (each for each in receivers if each in flow.before(statement, name_of(each)))


def _handovers(code: Code) -> dict[str, list[tuple[ast.Name, ast.stmt, list[Binding]]]]:
    """For each variable, the reads that give its value to other variables, with their statements and those."""
    found: dict[str, list[tuple[ast.Name, ast.stmt, list[Binding]]]] = {}
    for use in (use for reads in code.flow.reads.values() for use in reads):
        statement = code.scope.statement_of(use)
        if statement and (receivers := _receivers(code, use, statement)):
            found.setdefault(use.id, []).append((use, statement, receivers))
    return found


def _receivers(code: Code, use: ast.Name, statement: ast.stmt) -> list[Binding]:
    match statement:
        case ast.Expr(ast.Call(ast.Attribute(ast.Name() as items, "append" | "insert"), [*_, item])) if item is use:
            return code.flow.reaching(items)
    names = (target for target, value in assignments(statement) if value and use in _held_in(value))
    return [each for name in names for each in code.scope.bindings.get(last_name(name), ()) if each.node is name]


def _held_in(value: ast.expr) -> list[ast.expr]:
    match value:
        case ast.List(parts) | ast.Tuple(parts) | ast.Dict(_, parts):
            return [each for part in parts for each in _held_in(part)]
    return choices(value)


def taken_from(code: Code, binding: Binding) -> Iterator[ast.Name | ast.Attribute]:
    """The variables and attributes whose value, or an item of it, a binding may hold."""
    match binding:
        case Binding(_, _, ast.expr() as value):
            values = choices(value)
        case Binding(name, ast.For(target, source)):
            values = _looped_over(code, name, target, source)
        case Binding(name, ast.Assign(_, source)) if not isinstance(code.parent(name), ast.Starred):
            values = [source]
        case _:
            values = []
    for value in values:
        root, keys = access_path(value)
        # An index that has axes gathers a new Tensor.
        is_item = all(key.are(Kind.INT, Kind.STRING) or key.rank == 0 for key in map(code.likely, keys))
        if isinstance(root, ast.Name | ast.Attribute) and (is_item or not code.likely(root).may_be(Kind.TENSOR)):
            yield root


def _looped_over(code: Code, name: ast.AST, target: ast.expr, source: ast.expr) -> list[ast.expr]:
    match target, source:
        case ast.Tuple([_, item]), ast.Call(_, [inner, *_]) if code.builtin(source) == "enumerate":
            return _looped_over(code, name, item, inner)
        case ast.Tuple(parts), ast.Call(_, inners) if code.builtin(source) == "zip":
            pairs = zip(parts, inners, strict=False)
            return [each for part, inner in pairs for each in _looped_over(code, name, part, inner)]
        case ast.Tuple([_, item]), ast.Call(ast.Attribute(inner, "items")):
            return [inner] if item is name else []
        case _, ast.Call(ast.Attribute(inner, "values")):
            return [inner] if target is name else []
        case _, ast.Tuple(items) | ast.List(items) if target is name:
            return items
    return [source] if target is name else []
