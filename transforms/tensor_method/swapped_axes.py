"""`x.transpose(1, 2)` becomes `x.swapaxes(1, 2)`. Graph mode takes the two axes for the order of all axes."""

import ast
from collections.abc import Iterator
from functools import partial

from msfix.analysis.control import number
from msfix.analysis.methods import MethodCall, method_call, require_tensor
from msfix.analysis.survey import Survey
from msfix.compilers import Compiler, since
from msfix.errors import Refusal
from msfix.rewrite.editor import Rewrite
from msfix.rule import Pattern, Problem


def check(node: ast.Call, code: Survey) -> Iterator[Problem]:
    match node:
        case ast.Call(ast.Attribute(_, "transpose") as method, [first, second], []) if call := method_call(code, node):
            if isinstance(first, ast.Starred) or isinstance(second, ast.Starred):
                return
            axes, rank = (number(first), number(second)), code.likely(call.tensor).rank
            # For a matrix, an order that starts with the last axis is the swap. `(1, 0)` is the usual way to write it.
            may_agree = axes[0] in (1, -1, None) and axes[1] in (0, -2, None) and rank in (2, None)
            if not may_agree or (rank is None and axes != (1, 0)):
                message = "In graph mode `transpose` does not swap two axes: it fails, or silently changes nothing."
                yield Problem(node, message, partial(fix, call, method), certain=call.is_sure and not may_agree)


def fix(call: MethodCall, method: ast.Attribute, rewrite: Rewrite) -> None:
    code = rewrite.code
    require_tensor(code, call.tensor)
    if code.names.replacements("mindspore.Tensor", "swapaxes"):
        raise Refusal("the project replaces `swapaxes`")
    for axis in call.node.args:
        code.rely_on_int(axis)
    if all(number(axis) in (0, -1, None) for axis in call.node.args) and not code.proved(call.tensor).rank:
        code.assume(f"This assumes that {code.quote(call.tensor)} has an axis.")
    rewrite.rename(method, "swapaxes")


PATTERN = Pattern(
    triggers=(ast.Call,),
    check=check,
    advice="Call `swapaxes`, or give the order of all axes.",
    fails=since("2.5") | Compiler.STRICT,
    messages=("For Tensor.transpose, the number of axes must be",),
)
