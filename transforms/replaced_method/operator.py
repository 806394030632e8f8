"""An operator whose method, such as `Tensor.__ne__`, the project has assigned."""

import ast
from collections.abc import Iterator

from msfix.analysis.survey import Survey
from msfix.compilers import Compiler
from msfix.rule import Pattern, Problem

from .patches import is_unconditional, place_of

_METHODS: dict[type, str] = {
    ast.Add: "__add__",
    ast.Sub: "__sub__",
    ast.Mult: "__mul__",
    ast.Div: "__truediv__",
    ast.FloorDiv: "__floordiv__",
    ast.Mod: "__mod__",
    ast.Pow: "__pow__",
    ast.MatMult: "__matmul__",
    ast.BitAnd: "__and__",
    ast.BitOr: "__or__",
    ast.BitXor: "__xor__",
    ast.USub: "__neg__",
    ast.Invert: "__invert__",
    ast.Eq: "__eq__",
    ast.NotEq: "__ne__",
    ast.Lt: "__lt__",
    ast.LtE: "__le__",
    ast.Gt: "__gt__",
    ast.GtE: "__ge__",
    ast.In: "__contains__",
    ast.NotIn: "__contains__",
}


def check(node: ast.BinOp | ast.UnaryOp | ast.Compare, code: Survey) -> Iterator[Problem]:
    match node:
        case ast.Compare(_, [ast.In() | ast.NotIn() as op], [operand]):
            pass
        case ast.BinOp(operand, op) | ast.UnaryOp(op, operand) | ast.Compare(operand, [op, *_]):
            pass
    name = _METHODS.get(type(op))
    patches = list(filter(is_unconditional, code.names.replacements("mindspore.Tensor", name))) if name else []
    if patches and code.likely(operand).is_tensor:
        message = f"`Tensor.{name}` is assigned at {place_of(patches[0])}, but graph mode uses the built-in operator."
        yield Problem(node, message)


PATTERN = Pattern(
    triggers=(ast.BinOp, ast.UnaryOp, ast.Compare),
    check=check,
    advice="If the two differ, call the project's function directly.",
    fails=Compiler(0),
    warns=Compiler.ALL,
)
