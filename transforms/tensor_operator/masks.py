"""`a & b` on two boolean Tensors becomes `ops.logical_and(a, b)`."""

import ast
from collections.abc import Iterator
from functools import partial

from msfix.analysis.survey import Survey
from msfix.compilers import Compiler
from msfix.rewrite.editor import Rewrite
from msfix.rule import Pattern, Problem

# 1.9 has no `ops.logical_xor`.
_FORMS: dict[type, str] = {
    ast.BitAnd: "mindspore.ops.logical_and($left, $right)",
    ast.BitOr: "mindspore.ops.logical_or($left, $right)",
    ast.BitXor: "$left != $right",
}


def check(node: ast.BinOp, code: Survey) -> Iterator[Problem]:
    if type(node.op) in _FORMS:
        sides = [code.likely(side) for side in (node.left, node.right)]
        if all(side.is_tensor and side.dtype == "bool_" for side in sides):
            yield Problem(node, "1.9 does not support this operator on boolean Tensors.", partial(fix, node))


def fix(node: ast.BinOp, rewrite: Rewrite) -> None:
    for side in (node.left, node.right):
        rewrite.code.require_dtype(side)
    rewrite.code.rely_on_builtin(node.op)
    rewrite.replace(node, _FORMS[type(node.op)], left=node.left, right=node.right)


PATTERN = Pattern(
    triggers=(ast.BinOp,),
    check=check,
    advice="Call ops.logical_and or ops.logical_or, and write `!=` for `^`.",
    fails=Compiler.V1_9,
    messages=(r"primitive\[Bitwise(And|Or|Xor)\]",),
)
