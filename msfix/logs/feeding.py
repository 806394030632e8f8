"""The statements whose values flow into the one at which the compiler stopped."""

import ast
from collections.abc import Iterator

from ..analysis.control import within
from ..analysis.facts import Facts
from ..graph.calls import readable_arguments
from ..graph.scopes import Binding, Function, Scope, Site

_MAX_STEPS = 3000


def feeding(facts: Facts, stack: list[Site]) -> set[Site]:
    """Follow the last statement of `stack` backward. A parameter leads to the callers in `stack`, if any is there."""
    on_stack = {site.scope for site in stack}
    steps, seen = [stack[-1]], {stack[-1]}
    for site in steps:
        for source in _sources(facts, site, on_stack) if len(steps) < _MAX_STEPS else ():
            if source not in seen:
                seen.add(source)
                steps.append(source)
    return {statement_at(*site) for site in steps}


def statement_at(node: ast.AST, scope: Scope) -> Site:
    """The innermost statement around a node. That of a `def`, or of a lambda's body, is in the scope outside."""
    while not (statement := scope.statement_of(node)):
        assert scope.parent
        node, scope = scope.node, scope.parent
    return Site(statement, scope)


def _sources(facts: Facts, site: Site, on_stack: set[Scope]) -> Iterator[Site]:
    node, scope = site
    for name in within(node, ast.Name):
        flow = facts.flow(scope)
        for binding in flow.reaching(name) if flow.is_local(name) else scope.lookup(name.id):
            yield from _assigned(facts, binding, on_stack)
    for attribute in within(node, ast.Attribute):
        if scope.owner and scope.is_self(attribute.value):
            for binding in facts.names.stores(scope.owner, attribute.attr):
                yield from _assigned(facts, binding, on_stack)
    for call in within(node, ast.Call):
        for callee in facts.names.callees(call, scope):
            yield from (Site(result, callee) for result in callee.nodes(ast.Return))


def _assigned(facts: Facts, binding: Binding, on_stack: set[Scope]) -> Iterator[Site]:
    match binding:
        case Binding(ast.arg(name), _, _, Function() as function) if name != function.receiver:
            calls = facts.graph.callers.of(function)
            for call, scope in [each for each in calls if each.scope in on_stack] or calls:
                if argument := readable_arguments(facts.names, call, scope, function).get(name):
                    yield Site(argument, scope)
        case Binding(_, ast.For(_, items), _, scope):
            yield Site(items, scope)
        case Binding(_, ast.Assign() | ast.AugAssign() | ast.AnnAssign() as statement, _, scope):
            yield Site(statement, scope)
