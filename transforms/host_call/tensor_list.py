"""`Tensor([a, b])` of Tensors becomes `ops.stop_gradient(ops.stack([a, b]))`."""

import ast
from collections.abc import Iterator
from functools import partial

from msfix.analysis import interpreter
from msfix.analysis.survey import Survey
from msfix.analysis.values import Kind
from msfix.compilers import Compiler
from msfix.errors import Refusal
from msfix.rewrite.editor import Rewrite
from msfix.rule import Pattern, Problem

from .exports import SCRIPT_MESSAGES
from .tensor_cast import cast, data_and_dtype


def check(call: ast.Call, code: Survey) -> Iterator[Problem]:
    if not call.args or not interpreter.makes_tensor(code, call):
        return
    found = code.likely(call.args[0])
    if found.are(Kind.SEQUENCE) and found.items.is_surely_tensor and interpreter.is_computed(code, call.args[0]):
        message = "Python makes this Tensor of other Tensors, which fails, or silently zeroes gradients."
        warns = Compiler.ALL if interpreter.loses_gradient(code, call) else Compiler(0)
        yield Problem(call, message, partial(fix, call), fails=PATTERN.fails, warns=warns)


def fix(call: ast.Call, rewrite: Rewrite) -> None:
    items, dtype = data_and_dtype(call)
    if not rewrite.code.require(items, Kind.SEQUENCE).items.is_tensor:
        raise Refusal("not all of its items may be Tensors")
    rewrite.code.assume("This assumes that the items have one shape and dtype.")
    # No gradient flowed through it in PyNative mode either.
    stacked = rewrite.expression("mindspore.ops.stop_gradient(mindspore.ops.stack($items))", items=items)
    rewrite.replace(call, cast(rewrite, stacked, dtype))


PATTERN = Pattern(
    triggers=(ast.Call,),
    check=check,
    advice="Join Tensors with ops.stack.",
    fails=Compiler.NO_INTERPRETER,
    warns=Compiler.ALL,
    messages=(*SCRIPT_MESSAGES, "For Tensor, the input_data"),
)
