"""A Python attribute that host code changes between two calls of the graph."""

import ast
from collections.abc import Iterator

from msfix.analysis.code import Code
from msfix.analysis.control import may_follow
from msfix.graph.names import made_by
from msfix.graph.scopes import Class, Scope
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
        setters = {
            store.scope.name
            for store in cls.fields[name]
            if store.scope.name != "__init__" and store.scope not in code.graph
        }
        is_set = any(source.mentions(cls.name) for source in code.names.project.outside_stores.get(name, ()))
        if not (setters or is_set) or any(made_by(each) == "mindspore.Parameter" for each in code.resolve(read)):
            continue
        for scope in dict.fromkeys(
            site.scope for site in code.graph.callers.of(code.function) if site.scope not in code.graph
        ):
            if change := _change_between_calls(code, scope, name, setters):
                place = f"{scope.module.path.name}:{change.lineno}"
                yield Problem(
                    read,
                    f"{code.quote(read)} is fixed when the graph is compiled, so its change at {place} is silently ignored.",
                )


def _change_between_calls(code: Code, scope: Scope, name: str, setters: set[str]) -> ast.Attribute | None:
    calls = [site.node for site in code.graph.callers.of(code.function) if site.scope is scope]
    for node in scope.nodes(ast.Attribute):
        if (node.attr == name and isinstance(node.ctx, ast.Store)) or node.attr in setters:
            owners = set(code.names.resolve(node.value, scope))
            own = [call for call in calls if owners.intersection(code.names.resolve(call.func, scope))]
            if any(may_follow(scope, call, node) for call in own) and any(
                may_follow(scope, node, call) for call in own
            ):
                return node
    return None


RULE = Rule(
    name="stale-attribute",
    summary="a Python attribute that changes between calls of the network",
    explanation="The compiler bakes a Python attribute into the graph at the first call, and does not compile again when "
    "the attribute changes.",
    advice="Pass the value as an input, or keep it in a Parameter and change that with `set_data`.",
    symptom="Nothing. Later calls silently use the old value.",
    messages=(),
    check=check,
)
