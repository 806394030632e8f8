"""`Tensor(np.abs(x.asnumpy()))` becomes `ops.abs(ops.stop_gradient(x))`."""

import ast
from collections.abc import Iterator

from msfix.analysis import interpreter
from msfix.analysis.survey import Survey
from msfix.compilers import Compiler
from msfix.graph.scopes import last_name
from msfix.rule import Pattern, Problem

from .exports import SCRIPT_MESSAGES, export_problem


def check(call: ast.Call, code: Survey) -> Iterator[Problem]:
    is_export = last_name(call.func) in interpreter.ARRAY_EXPORTS
    is_numpy = is_export or interpreter.host_function(code, call).startswith("numpy.")
    if is_numpy and (problem := export_problem(code, call, "NumPy", PATTERN.fails)):
        yield problem


PATTERN = Pattern(
    triggers=(ast.Call,),
    check=check,
    advice="Keep the value a Tensor, and use the function from mindspore.ops or mindspore.numpy. A Tensor serves as an "
    "index too. To look at a value, return it and call `asnumpy` outside the network.",
    fails=Compiler.V1_9 | Compiler.STRICT,
    warns=Compiler.ALL,
    messages=(*SCRIPT_MESSAGES, "asnumpy"),
)
