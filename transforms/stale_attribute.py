"""A Python attribute that host code changes between two calls of the graph."""

import ast
from collections.abc import Iterator

from msfix.analysis.code import Code
from msfix.analysis.control import may_follow
from msfix.graph.names import made_by
from msfix.graph.scopes import Class, Function, Scope, last_name
from msfix.rule import Problem, Rule


def check(code: Code) -> Iterator[Problem]:
    cls = code.scope.parent
    if not isinstance(cls, Class) or code.scope.name != "construct":
        return
    reads = {
        node.attr: node
        for node in reversed(code.nodes(ast.Attribute))
        if node.attr in cls.fields and code.function.is_receiver(node.value)
    }
    for name, read in reads.items():
        stores = (store for store in cls.fields[name] if store.scope not in code.graph)
        setters = {store.scope.name for store in stores} - {"__init__"}
        for host in map(code.at, _hosts(code, cls, name, setters)):
            change = _change_between(host, code.function, name, setters)
            if change and not any(made_by(each) == "mindspore.Parameter" for each in code.resolve(read)):
                place = f"{host.source.path.name}:{change.lineno}"
                message = f"{code.quote(read)} is fixed at compile time, so its change at {place} is silently ignored."
                yield Problem(read, message)


def _hosts(code: Code, cls: Class, name: str, setters: set[str]) -> Iterator[Scope]:
    """The Python code that may assign the attribute or call one of its setters."""
    project = code.names.project
    scopes = [scope for setter in sorted(setters) for scope in cls.module.scopes_mentioning(setter)]
    scopes += project.scopes_storing(name)
    return (scope for scope in dict.fromkeys(scopes) if scope not in code.graph)


def _change_between(host: Code, construct: Function, name: str, setters: set[str]) -> ast.Attribute | None:
    for node in host.nodes(ast.Attribute):
        is_change = (node.attr == name and isinstance(node.ctx, ast.Store)) or node.attr in setters
        spelling = last_name(node.value)
        calls = [call for call in host.nodes(ast.Call) if last_name(call.func) == spelling] if is_change else []
        own = [
            call
            for call in calls
            if construct in host.names.callees(call, host.scope)
            and set(host.resolve(node.value)).intersection(host.resolve(call.func))
        ]
        is_after = any(may_follow(host.scope, call, node) for call in own)
        if is_after and any(may_follow(host.scope, node, call) for call in own):
            return node
    return None


RULE = Rule(
    name="stale-attribute",
    summary="a Python attribute that changes between calls of the network",
    explanation="The compiler bakes a Python attribute into the graph at the first call, and does not compile again "
    "when the attribute changes.",
    advice="Pass the value as an input, or keep it in a Parameter and change that with `set_data`.",
    symptom="Nothing. Later calls silently use the old value.",
    messages=(),
    check=check,
)
