"""An operator whose method, such as `Tensor.__ne__`, the project has assigned."""

import ast
from collections.abc import Iterator

from msfix.analysis.survey import Survey
from msfix.compilers import Compiler
from msfix.graph.framework import OPERATOR_METHODS
from msfix.rule import Pattern, Problem

from .patches import is_unconditional, place_of


def check(node: ast.BinOp | ast.UnaryOp | ast.Compare, code: Survey) -> Iterator[Problem]:
    match node:
        case ast.Compare(_, [ast.In() | ast.NotIn() as op], [operand]):
            pass
        case ast.BinOp(operand, op) | ast.UnaryOp(op, operand) | ast.Compare(operand, [op, *_]):
            pass
    name = OPERATOR_METHODS.get(type(op))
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
