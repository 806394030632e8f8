"""`callable` of a variable. The interpreter gets the call, but only those variables that hold data."""

import ast
from collections.abc import Iterator

from msfix.analysis.survey import Survey
from msfix.analysis.values import Kind
from msfix.compilers import Compiler
from msfix.graph.names import Instance
from msfix.graph.scopes import Function
from msfix.rule import Pattern, Problem

from .measured import calls


def check(call: ast.Call, code: Survey) -> Iterator[Problem]:
    if not calls(code, call, "callable") or not isinstance(name := call.args[0], ast.Name):
        return
    if not code.flow.is_local(name):
        return
    message, found = "Graph mode does not support `callable` of this variable.", code.likely(name)
    if found.is_tensor:
        yield Problem(call, message, fails=Compiler.V1_9 | Compiler.STRICT, certain=found.is_surely_tensor)
    elif found.may_be(Kind.OBJECT, Kind.UNKNOWN):
        held = code.facts.callees.referents(name, code.scope)
        is_code = (
            isinstance(each, Function) or (isinstance(each, Instance) and code.names.is_cell(each.maker))
            for each in held
        )
        yield Problem(call, message, certain=any(is_code))


PATTERN = Pattern(
    triggers=(ast.Call,),
    check=check,
    advice="Decide in `__init__` what is callable, or test for None.",
    messages=(r"\bcallable\(", "NameError: name"),
)
