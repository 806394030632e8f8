"""A Cell is passed as an input of the outermost network."""

import ast
from collections.abc import Iterator

from msfix.analysis.survey import Survey
from msfix.compilers import Compiler
from msfix.graph.calls import readable_arguments
from msfix.graph.scopes import Function
from msfix.rule import Pattern, Problem


def check(function: Function, code: Survey) -> Iterator[Problem]:
    called = {call.func.id: call for call in code.nodes(ast.Call) if isinstance(call.func, ast.Name)}
    if function.name != "construct" or not called.keys() & {parameter.arg for parameter in function.positional[1:]}:
        return
    for call, scope in code.graph.callers.of(function):
        if scope in code.graph:
            continue
        for name, argument in readable_arguments(code.names, call, scope, function).items():
            if name in called and code.at(scope).is_cell(argument):
                yield Problem(called[name], f"This version does not take a Cell, `{name}`, as the network's input.")


PATTERN = Pattern(
    triggers=(Function,),
    check=check,
    advice="Pass the Cell to `__init__` and keep it on `self`.",
    fails=Compiler.OLD,
    messages=("inputs types of the outermost network",),
)
