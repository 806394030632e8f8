"""`1 / size` becomes `1.0 / size`, because 1.9 drops the fraction where both operands are Python ints."""

import ast
from collections.abc import Iterator
from functools import partial

from msfix.analysis.control import number
from msfix.analysis.survey import Survey
from msfix.analysis.values import Kind
from msfix.compilers import Compiler
from msfix.errors import Refusal
from msfix.rewrite.editor import Rewrite
from msfix.rule import Pattern, Problem


def check(node: ast.BinOp, code: Survey) -> Iterator[Problem]:
    if not isinstance(node.op, ast.Div) or code.builtin(code.parent(node)) == "int":
        return
    left, right = code.likely(node.left), code.likely(node.right)
    if left.are(Kind.INT) and right.are(Kind.INT):
        is_whole = left.constant is not None and right.constant and left.constant % right.constant == 0
        if not is_whole:
            yield Problem(node, "1.9 silently drops the fraction of this quotient.", partial(fix, node), certain=False)


def fix(node: ast.BinOp, rewrite: Rewrite) -> None:
    code = rewrite.code
    match code.parent(node):
        case ast.BinOp(left, _, right) if code.likely(right if left is node else left).are(Kind.TENSOR, Kind.FLOAT):
            pass
        case _:
            raise Refusal("code that was written for 1.9 may need the int that it gets there")
    for side in (node.left, node.right):
        if (literal := number(side)) is not None:
            return rewrite.replace(side, float(literal))
    code.require(node.left, Kind.INT)
    rewrite.replace(node.left, "float($left)", left=node.left)


PATTERN = Pattern(
    triggers=(ast.BinOp,),
    check=check,
    advice="Make one operand a float, or write `//` if an int is meant.",
    fails=Compiler.V1_9,
)
