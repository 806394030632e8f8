"""Python that has no counterpart in a graph."""

import ast
from collections.abc import Iterator

from msfix.analysis.code import Code
from msfix.graph.names import Instance
from msfix.graph.scopes import Class
from msfix.rule import Problem, Rule


def check(code: Code) -> Iterator[Problem]:
    function = code.function
    if isinstance(function.node, ast.AsyncFunctionDef):
        yield Problem(function.node, "Graph mode does not support `async def`.", advice="Make it a plain function.")
    for wait in code.nodes(ast.Await):
        yield Problem(wait, "Graph mode does not support `await`.", advice="Await outside, and pass the result in.")
    for definition in code.nodes(ast.ClassDef):
        advice = "Define the class at the top level, and create its instance in `__init__`."
        yield Problem(definition, "Graph mode does not support a class definition.", advice=advice)
    for statement in code.nodes(ast.With):
        managers = [each for item in statement.items for each in code.resolve(item.context_expr)]
        if not any(
            isinstance(each, Instance) and isinstance(each.maker, Class) and each.maker.node.decorator_list
            for each in managers
        ):
            advice = "Put the `with` around the network's call. To stop a gradient, use ops.stop_gradient."
            yield Problem(
                statement, "Graph mode supports `with` only on a `jit_class` object.", advice=advice, certain=False
            )
    for node, callee in code.graph.uses[function]:
        if callee.is_decorated("classmethod") and code.names.is_cell(callee.parent):
            yield Problem(
                node,
                f"Graph mode cannot call `{callee.name}`, a classmethod of a Cell.",
                advice="Make it a plain method or a staticmethod.",
            )


RULE = Rule(
    name="python-only",
    summary="`async`, `await`, `class`, `with` or a classmethod in graph code",
    explanation="A graph is a computation on Tensors. It has no coroutines, classes or context managers.",
    advice="Move this out of the graph: to `__init__`, or around the network's call.",
    symptom="Unsupported statement 'ClassDef'.",
    messages=(
        "Unsupported (statement|expression) '(ClassDef|Async.*|Await|With)'",
        "Only support jit_class instance",
        'not "property"|parameters number of the function',
    ),
    check=check,
)
