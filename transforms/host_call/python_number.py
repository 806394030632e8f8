"""`.item()` and `.tolist()`, which turn a Tensor into Python numbers."""

import ast
from collections.abc import Iterator
from dataclasses import replace

from msfix.analysis import interpreter
from msfix.analysis.survey import Survey
from msfix.compilers import Compiler
from msfix.graph.scopes import last_name
from msfix.rule import Pattern, Problem

from .exports import export_problem


def check(call: ast.Call, code: Survey) -> Iterator[Problem]:
    method = last_name(call.func)
    if method == "tolist" and (problem := export_problem(code, call, "`tolist`", Compiler.NO_INTERPRETER)):
        yield problem
    # Newer compilers have an operation for `item`.
    elif method in interpreter.NUMBER_EXPORTS and (problem := export_problem(code, call, "`item`", Compiler.OLD)):
        yield replace(problem, message="This version does not support `item`.", warns=Compiler(0))


PATTERN = Pattern(
    triggers=(ast.Call,),
    check=check,
    advice="Keep the value a Tensor: it serves in arithmetic, in a test and as the index of another Tensor.",
    fails=Compiler.NO_INTERPRETER,
    warns=Compiler.ALL,
    messages=(r"\btolist\b", "array of size 1"),
)
