"""A Python attribute that host code changes between two calls of the graph."""

import ast
from collections.abc import Iterator

from msfix.analysis.code import Code
from msfix.analysis.control import may_follow
from msfix.graph.names import made_by
from msfix.graph.scopes import Class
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
        is_set = any(
            source.mentions(cls.name)
            for source in code.names.project.outside_stores.get(name, ())
            if source is not code.source
        )
        is_set_here = code.source in code.names.project.outside_stores.get(name, ())
        if not (setters or is_set or is_set_here) or any(
            made_by(each) == "mindspore.Parameter" for each in code.resolve(read)
        ):
            continue
        calls = (code.graph.callers if is_set else code.inference.callers).of(code.function)
        for scope in dict.fromkeys(call.scope for call in calls if call.scope not in code.graph):
            own = [call.node for call in calls if call.scope is scope]
            if change := _change_between(code.at(scope), own, name, setters):
                place = f"{scope.module.path.name}:{change.lineno}"
                message = f"{code.quote(read)} is fixed at compile time, so its change at {place} is silently ignored."
                yield Problem(read, message)


def _change_between(host: Code, calls: list[ast.Call], name: str, setters: set[str]) -> ast.Attribute | None:
    for node in host.nodes(ast.Attribute):
        if (node.attr == name and isinstance(node.ctx, ast.Store)) or node.attr in setters:
            own = [call for call in calls if set(host.resolve(node.value)).intersection(host.resolve(call.func))]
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
