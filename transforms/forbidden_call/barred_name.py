"""A function, or a method of a Cell, that is on the compiler's list."""

import ast
from collections.abc import Iterator

from msfix import catalog
from msfix.analysis.interpreter import LIMITS
from msfix.analysis.survey import Survey
from msfix.compilers import Compiler
from msfix.rule import Pattern, Problem

# The rules host-call and cell-in-graph repair these.
_REPAIRED_ELSEWHERE = ("get_context", "get_parameters", "trainable_params", "untrainable_params")


def check(call: ast.Call, code: Survey) -> Iterator[Problem]:
    name = _name(code, call)
    if (fails := catalog.forbidden(name)) and not name.endswith(_REPAIRED_ELSEWHERE) and not _is_in_limit(code, call):
        # 1.9 has no list. It follows the functions that 2.0 bars, and mostly fails inside them.
        warns = Compiler.V1_9 if Compiler.V2_0 in fails else Compiler(0)
        message = f"MindSpore bars `{name.removeprefix('mindspore.')}` from graph code."
        yield Problem(call, message, fails=fails, warns=warns)


def _name(code: Survey, call: ast.Call) -> str:
    match call.func:
        case ast.Attribute(owner, method) if catalog.forbidden(name := f"mindspore.nn.Cell.{method}"):
            is_cell = code.is_cell(owner) and not code.names.callees(call, code.scope)
            return name if is_cell else ""
        case ast.Attribute(owner, "set_const_arg") if code.likely(owner).is_tensor:
            return "mindspore.Tensor.set_const_arg"
    return code.external(call.func)


def _is_in_limit(code: Survey, call: ast.Call) -> bool:
    user = code.parent(call)
    return isinstance(user, ast.Call) and code.external(user.func) in LIMITS


PATTERN = Pattern(
    triggers=(ast.Call,),
    check=check,
    advice="Make the call in `__init__` or outside the network. On constants, an `@ops.constexpr` function can.",
    messages=(r"Failed to compile in GRAPH_MODE because the .*\.(?P<name>\w+)' is not supported",),
)
