"""A Python attribute that host code changes between two calls of the graph."""

import ast
from collections.abc import Iterator

from msfix.analysis.control import loops_around, may_follow, position
from msfix.analysis.survey import Survey
from msfix.graph.classes import class_of
from msfix.graph.referents import Instance, Referent, made_by
from msfix.graph.scopes import Binding, Class, Function, Scope, Site, last_name
from msfix.rule import Pattern, Problem, Rule


def check(function: Function, code: Survey) -> Iterator[Problem]:
    cls = function.parent
    if not isinstance(cls, Class) or not code.names.is_cell(cls):
        return
    own = (node for node in reversed(code.nodes(ast.Attribute)) if function.is_receiver(node.value))
    for name, read in {node.attr: node for node in own if not code.call_of(node)}.items():
        changes = (site for site in _changes(code, cls, name) if _is_between_calls(code.at(site.scope), site.node, cls))
        change = next(changes, None)
        if change and "mindspore.Parameter" not in map(made_by, code.resolve(read)):
            place = f"{change.scope.module.path.name}:{position(change.node)[0]}"
            message = f"{code.quote(read)} is fixed at compile time, so its change at {place} is silently ignored."
            # A method may leave the value as it is.
            yield Problem(read, message, certain=isinstance(vars(change.node)["ctx"], ast.Store))


def _changes(code: Survey, cls: Class, name: str) -> Iterator[Site]:
    """Each `net.name = ...` in host code, and each `net.setter` for a method that assigns the attribute."""
    for store in code.names.stores(cls, name):
        if store.scope in code.graph or not isinstance(store.node, ast.Attribute):
            continue
        if not store.scope.is_self(store.node.value):
            yield Site(store.node, store.scope)
        elif _is_setter(store):
            yield from (site for site in code.names.project.reads(store.scope.name) if site.scope not in code.graph)


def _is_setter(store: Binding) -> bool:
    return isinstance(store.scope.parent, Class) and store.scope.name != "__init__"


def _is_between_calls(host: Survey, change: ast.AST, cls: Class) -> bool:
    """Whether the network that holds the changed Cell is called before the change, and again after it."""
    if not isinstance(change, ast.Attribute):
        return False
    cells = [each for each in host.resolve(change.value) if _is_instance(host, each, cls)]
    network = change.value
    while isinstance(network, ast.Attribute) and host.is_cell(network.value):
        network = network.value
    runs = [call for call in host.nodes(ast.Call) if last_name(call.func) == last_name(network)] if cells else []
    runs = [call for call in runs if set(host.resolve(call.func)) & set(host.resolve(network))]
    return any(_lies_between(host.scope, first, change, second) for first in runs for second in runs)


def _is_instance(host: Survey, referent: Referent, cls: Class) -> bool:
    return isinstance(referent, Instance) and class_of(referent) in host.names.family(cls)


def _lies_between(scope: Scope, first: ast.Call, change: ast.AST, second: ast.Call) -> bool:
    """A network that is built anew in each round of a loop is compiled anew too."""
    bindings = scope.bindings.get(last_name(first.func), [])
    rebuilt = (loop for each in bindings for loop in loops_around(scope, each.node) if scope.contains(loop, change))
    if any(position(first) < position(each.node) < position(second) for each in bindings):
        return False
    if any(rebuilt):
        return position(first) < position(change) < position(second)
    return may_follow(scope, first, change) and may_follow(scope, change, second)


PATTERN = Pattern(
    triggers=(Function,),
    check=check,
    advice="Pass the value as an input, or keep it in a Parameter and change that with `set_data`.",
)
RULE = Rule(
    name="stale-attribute",
    summary="a Python attribute that changes between calls of the network",
    explanation="The compiler bakes a Python attribute into the graph at the first call, and does not compile again "
    "when the attribute changes.",
    symptom="Nothing. Later calls silently use the old value.",
    patterns=(PATTERN,),
)
