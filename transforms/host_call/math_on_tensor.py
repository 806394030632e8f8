"""`x / math.sqrt(total)` becomes `x / ops.sqrt(ops.stop_gradient(total))`."""

import ast
from collections.abc import Iterator

from msfix.analysis import interpreter
from msfix.analysis.survey import Survey
from msfix.compilers import Compiler
from msfix.rule import Pattern, Problem

from .exports import SCRIPT_MESSAGES, export_problem


def check(call: ast.Call, code: Survey) -> Iterator[Problem]:
    name = interpreter.host_function(code, call)
    if name.startswith("math.") and (problem := export_problem(code, call, f"`{name}`", PATTERN.fails)):
        yield problem


PATTERN = Pattern(
    triggers=(ast.Call,),
    check=check,
    advice="Use the function from mindspore.ops. Put ops.stop_gradient round its operand if no gradient should flow.",
    fails=Compiler.V1_9 | Compiler.STRICT,
    warns=Compiler.ALL,
    messages=SCRIPT_MESSAGES,
)
