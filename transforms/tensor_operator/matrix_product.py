"""`a @ b` becomes `ops.matmul(a, b)`."""

import ast
from collections.abc import Iterator
from functools import partial

from msfix.analysis.survey import Survey
from msfix.analysis.values import Kind
from msfix.compilers import Compiler
from msfix.rewrite.editor import Rewrite
from msfix.rule import Pattern, Problem


def check(node: ast.BinOp, code: Survey) -> Iterator[Problem]:
    if isinstance(node.op, ast.MatMult):
        yield Problem(node, "1.9 does not support `@`.", partial(fix, node))


def fix(node: ast.BinOp, rewrite: Rewrite) -> None:
    for side in (node.left, node.right):
        rewrite.code.require(side, Kind.TENSOR)
    rewrite.code.rely_on_builtin(node.op)
    rewrite.replace(node, "mindspore.ops.matmul($left, $right)", left=node.left, right=node.right)


PATTERN = Pattern(
    triggers=(ast.BinOp,),
    check=check,
    advice="Call ops.matmul.",
    fails=Compiler.V1_9,
    messages=("it can't be a operator",),
)
