"""`max`, `round`, `math.sqrt` or the like on a number that was taken from a Tensor."""

import ast
from collections.abc import Iterator

from msfix.analysis.control import within
from msfix.analysis.interpreter import host_function, loses_gradient, numbers_from_tensors
from msfix.analysis.survey import Survey
from msfix.compilers import Compiler
from msfix.rule import Pattern, Problem

from .exports import SCRIPT_MESSAGES


def check(call: ast.Call, code: Survey) -> Iterator[Problem]:
    builtin = code.builtin(call)
    if builtin not in ("min", "max", "abs", "round") and not host_function(code, call):
        return
    number = next((each for each in call.args if each in code.once(numbers_from_tensors)), None)
    if number:
        message = f"{code.quote(number)} is known only as the graph runs, so this fails, or silently zeroes gradients."
        warns = Compiler.ALL if builtin in ("abs", "round") or loses_gradient(code, call) else Compiler.V2_0
        # The compiler may fold what comes from `ones_like(x)` or the like, which depends on a shape alone.
        is_folded = any(code.operation(each).endswith("like") for each in within(number, ast.Call))
        yield Problem(call, message, fails=PATTERN.fails, warns=warns, certain=not is_folded)


PATTERN = Pattern(
    triggers=(ast.Call,),
    check=check,
    advice="Keep the value a Tensor, and call the function from mindspore.ops, such as ops.maximum.",
    fails=Compiler.V1_9 | Compiler.STRICT,
    warns=Compiler.ALL,
    messages=(*SCRIPT_MESSAGES, "does not support non-constant input", r"\b(min|max|abs|round)\(\)"),
)
