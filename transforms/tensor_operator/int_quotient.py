"""`hits / total` becomes `hits.astype(float32) / total`, because 2.5 drops the fraction for a Tensor of integers."""

import ast
from collections.abc import Iterator
from functools import partial

from msfix.analysis.code import Code
from msfix.analysis.survey import Survey
from msfix.analysis.values import Kind
from msfix.compilers import Compiler
from msfix.rewrite.editor import Rewrite
from msfix.rule import Pattern, Problem

_WHOLE = ("int32", "int64")


def check(node: ast.BinOp, code: Survey) -> Iterator[Problem]:
    sides = node.left, node.right
    is_quotient = isinstance(node.op, ast.Div) and all(_is_whole(code, each) for each in sides)
    if is_quotient and (tensor := next((each for each in sides if code.likely(each).is_tensor), None)):
        yield Problem(node, "2.5 silently drops the fraction of this quotient.", partial(fix, node, tensor))


def _is_whole(code: Code, value: ast.expr) -> bool:
    found = code.likely(value)
    return found.are(Kind.INT) or (found.is_tensor and (found.dtype in _WHOLE or bool(_counted(code, value))))


def _counted(code: Code, value: ast.expr) -> ast.expr | None:
    """The mask or the integers that a value is the sum of. The table has no dtype for it, which varies by version."""
    bindings = code.flow.reaching(value)
    match bindings[0].value if len(bindings) == 1 else value:
        case ast.Call(ast.Attribute(terms, "sum"), [] | [_], []) if code.likely(terms).dtype in ("bool_", *_WHOLE):
            return terms
    return None


def fix(node: ast.BinOp, tensor: ast.expr, rewrite: Rewrite) -> None:
    code = rewrite.code
    for side in (node.left, node.right):
        if code.require(side, Kind.INT, Kind.TENSOR).is_tensor:
            code.require_dtype(_counted(code, side) or side)
    code.rely_on_builtin(node.op)
    rewrite.replace(tensor, "$tensor.astype(mindspore.float32)", tensor=tensor)


PATTERN = Pattern(
    triggers=(ast.BinOp,),
    check=check,
    advice="Cast one operand to a float dtype.",
    fails=Compiler(0),
    warns=Compiler.V2_5,
)
