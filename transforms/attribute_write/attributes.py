"""The plain attributes that a method of a Cell assigns, and who reads them."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from msfix.analysis.code import Code
from msfix.analysis.control import always_leaves, position, within
from msfix.analysis.values import Kind
from msfix.graph.classes import class_of
from msfix.graph.referents import may_be_anything
from msfix.graph.scopes import Class, Function, Scope, Site, assignments

MESSAGES = ("should be initialized as a 'Parameter'", "setattr", "In JIT strict mode, if need to modify")


class Written(NamedTuple):
    """One attribute in one method. Its stores and reads are in source order."""

    cell: Class
    name: str
    stores: list[ast.Attribute]
    reads: list[ast.Attribute]


def cell_of(code: Code) -> Class | None:
    """The class around this code, if it is a Cell or a mixin of one."""
    cls = code.owner
    return cls if cls and (code.names.is_cell(cls) or any(map(code.names.is_cell, code.names.family(cls)))) else None


def written(code: Code) -> Iterator[Written]:
    for name in code.scope.attribute_stores:
        own = [each for each in code.nodes(ast.Attribute) if each.attr == name and code.scope.is_self(each.value)]
        stores = sorted((each for each in own if isinstance(each.ctx, ast.Store)), key=position)
        if stores and (cell := cell_of(code)) and not _may_be_parameter(code, cell, name):
            yield Written(cell, name, stores, [each for each in own if isinstance(each.ctx, ast.Load)])


def _may_be_parameter(code: Code, cell: Class, name: str) -> bool:
    setups = [store for store in code.names.stores(cell, name) if store.scope not in code.graph]
    if not setups:
        return bool(set(code.names.framework_bases(cell)) - {"mindspore.nn.Cell"})
    is_unread = any(
        isinstance(store.value, ast.Call | ast.Attribute | ast.Subscript | ast.Name)
        and code.likely_held([store]).may_be(Kind.UNKNOWN)
        for store in setups
    )
    return is_unread or any(value.type == "Parameter" for value in code.likely_held(setups))


def is_scratch(code: Code, attribute: Written) -> bool:
    """Whether the method reads the attribute, and only after it has assigned it."""
    updates = [each for each in attribute.stores if isinstance(code.parent(each), ast.AugAssign)]
    return bool(attribute.reads) and all(_follows_store(code, each, attribute) for each in attribute.reads + updates)


def _follows_store(code: Code, read: ast.Attribute, attribute: Written) -> bool:
    around = (each for each in code.scope.ancestors(read) if isinstance(each, ast.stmt) and each is not code.scope.node)
    earlier = ((block := code.scope.block_of(each))[: block.index(each)] for each in around)
    return any(_always_stores(statements, attribute) for statements in earlier)


def _always_stores(statements: list[ast.stmt], attribute: Written) -> bool:
    for statement in statements:
        match statement:
            case ast.Assign() | ast.AnnAssign() if any(each in attribute.stores for each, _ in assignments(statement)):
                return True
            case ast.If(_, body, orelse):
                if all(_always_stores(side, attribute) or always_leaves(side) for side in (body, orelse)):
                    return True
    return False


def refill_of(code: Code, attribute: Written) -> ast.If | None:
    """The `if` that assigns an attribute, where its test asks for one of the attributes that it assigns."""
    for choice in code.scope.ancestors(attribute.stores[0]):
        if isinstance(choice, ast.If):
            own = [each for each in within(choice.body, ast.Attribute) if code.scope.is_self(each.value)]
            stored = {each.attr for each in own if isinstance(each.ctx, ast.Store)}
            tested = {each.attr for each in within(choice.test, ast.Attribute) if code.scope.is_self(each.value)}
            if attribute.name in stored and stored & tested and not is_scratch(code, attribute):
                return choice
    return None


def reads_elsewhere(code: Code, attribute: Written) -> Iterator[Site]:
    """Where other graph code may read the attribute."""
    family = code.names.family(attribute.cell)
    for scope in (scope for cls in family for scope in cls.scopes_mentioning(attribute.name)):
        if scope is not code.scope and scope in code.graph and not _is_alternative(code, scope):
            yield from (Site(node, scope) for node, owner in scope.reads(attribute.name) if scope.is_self(owner))
    for node, scope in code.names.project.reads(attribute.name):
        if scope in code.graph and isinstance(node, ast.Attribute):
            owners = [origin.referent for origin in code.graph.tracer.origins(node.value, scope)]
            is_child = isinstance(node.value, ast.Attribute) and any(map(may_be_anything, owners))
            if is_child or any(class_of(owner) in family for owner in owners):
                yield Site(node, scope)


def _is_alternative(code: Code, other: Scope) -> bool:
    """Whether one of two methods overrides the other without calling it, so that an instance runs only one."""
    if not isinstance(other, Function) or other.name != code.scope.name:
        return False
    return other not in code.graph.downstream([code.function]) and code.scope not in code.graph.downstream([other])
