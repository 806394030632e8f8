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
        yield Problem(node, "2.5 silently drops the fraction of this quotient.", partial(fix, tensor))


def _is_whole(code: Code, value: ast.expr) -> bool:
    found = code.likely(value)
    return found.are(Kind.INT) or (found.is_tensor and (found.dtype in _WHOLE or _is_count(code, value)))


def _is_count(code: Code, value: ast.expr) -> bool:
    """Whether a value is the sum of a mask or of integers. The table has no dtype for it, which varies by version."""
    bindings = code.flow.reaching(value)
    match bindings[0].value if len(bindings) == 1 else value:
        case ast.Call(ast.Attribute(terms, "sum"), [] | [_], []):
            return code.likely(terms).dtype in ("bool_", *_WHOLE)
    return False


def fix(tensor: ast.expr, rewrite: Rewrite) -> None:
    code = rewrite.code
    code.require(tensor, Kind.TENSOR)
    # PyNative mode passes a gradient through a cast to integers and a division, but not through a second cast.
    code.assume(f"This assumes that no gradient goes through {code.quote(tensor)}, and that no branch needs an int.")
    rewrite.replace(tensor, "$tensor.astype(mindspore.float32)", tensor=tensor)


PATTERN = Pattern(
    triggers=(ast.BinOp,),
    check=check,
    advice="Cast one operand to a float dtype.",
    fails=Compiler(0),
    warns=Compiler.V2_5,
)
