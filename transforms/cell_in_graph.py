"""A Cell that graph code builds, changes, walks or takes as an input."""

import ast
from collections.abc import Iterator

from msfix.analysis.code import Code
from msfix.compilers import Compiler
from msfix.graph.calls import arguments
from msfix.graph.framework import words
from msfix.rule import Problem, Rule

_SETTERS = words("set_train set_grad to_float add_flags add_flags_recursive")
_WALKERS = words(
    "get_parameters trainable_params untrainable_params parameters_and_names parameters_dict cells_and_names name_cells"
)


def check(code: Code) -> Iterator[Problem]:
    for call in code.nodes(ast.Call):
        method = call.func.attr if isinstance(call.func, ast.Attribute) else ""
        if method in _SETTERS:
            advice = "Call it before the network runs."
            message = f"Inside the graph, `{method}` fails or silently has no effect."
            yield Problem(call, message, advice=advice, fails=Compiler.NO_INTERPRETER, warns=Compiler.ALL)
        elif method in _WALKERS:
            advice = "Collect the Parameters in `__init__`, in a ParameterTuple."
            yield Problem(call, f"Graph mode does not support `{method}`.", advice=advice)
        elif (call.args or call.keywords) and all(map(code.names.is_cell, code.resolve(call.func))):
            given = (code.values(each) for each in (*call.args, *(keyword.value for keyword in call.keywords)))
            if any(each.is_tensor for each in given):
                yield Problem(
                    call, f"{code.quote(call.func)} is built from a Tensor that exists only as the graph runs."
                )
    for store in code.nodes(ast.Attribute):
        is_foreign_store = isinstance(store.ctx, ast.Store) and not code.own_attribute(store)
        if is_foreign_store and isinstance(store.value, ast.Name) and code.is_cell(store.value):
            yield Problem(store, f"Graph code cannot set an attribute of the Cell `{store.value.id}`.")
    yield from _inputs(code)


def _inputs(code: Code) -> Iterator[Problem]:
    function = code.function
    called = {call.func.id: call for call in code.nodes(ast.Call) if isinstance(call.func, ast.Name)}
    if function.name != "construct" or not called.keys() & {parameter.arg for parameter in function.positional[1:]}:
        return
    for call, scope in code.graph.callers.of(function):
        given = arguments(code.names, call, scope, function) if scope not in code.graph else None
        for name, argument in (given or {}).items():
            if name in called and code.at(scope).is_cell(argument):
                advice = "Pass the Cell to `__init__` and keep it on `self`."
                yield Problem(
                    called[name],
                    f"This version does not take a Cell, `{name}`, as the network's input.",
                    advice=advice,
                    fails=Compiler.OLD,
                )


RULE = Rule(
    name="cell-in-graph",
    summary="a Cell that is built, changed or walked inside the graph, or passed as its input",
    explanation="The network's structure is fixed when it is compiled. A layer can be built inside the graph only from "
    "constants, and its attributes, its training flag and its list of Parameters are out of reach there.",
    advice="Build and configure the Cell in `__init__`, and pass run-time values to its `construct`.",
    symptom="When creating an instance of 'Shift', all arguments are required to be constants",
    messages=(
        "When creating an instance of",
        "inputs types of the outermost network",
        r"Cell\.\w+' is not supported",
        "has no attribute",
        "Unsupported expression 'Yield'",
        "set_train",
    ),
    check=check,
)
