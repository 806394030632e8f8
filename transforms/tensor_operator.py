"""`@`, `&` and `|` on Tensors become calls."""

import ast
from collections.abc import Iterator
from functools import partial

from msfix.analysis.code import Code
from msfix.compilers import Compiler
from msfix.rewrite.legacy.editor import Rewrite
from msfix.rule import Problem, Rule

_FUNCTIONS: dict[type, str] = {ast.MatMult: "matmul", ast.BitAnd: "logical_and", ast.BitOr: "logical_or"}


def check(code: Code) -> Iterator[Problem]:
    for node in code.nodes(ast.BinOp):
        if isinstance(node.op, ast.MatMult) or (type(node.op) in _FUNCTIONS and _is_mask(code, node)):
            yield Problem(node, "1.9 does not support this operator on Tensors.", partial(fix, node))


def _is_mask(code: Code, node: ast.expr) -> bool:
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.BitAnd | ast.BitOr):
        return _is_mask(code, node.left) and _is_mask(code, node.right)
    is_logical = isinstance(node, ast.Call) and code.operation(node).startswith("logical")
    return is_logical or code.values(node).dtype == "bool_"


def fix(node: ast.BinOp, rewrite: Rewrite) -> None:
    function = rewrite.spell(f"mindspore.ops.{_FUNCTIONS[type(node.op)]}")
    rewrite.replace(node, f"{function}({rewrite.text(node.left)}, {rewrite.text(node.right)})")


RULE = Rule(
    name="tensor-operator",
    summary="`@`, or `&` and `|` on boolean Tensors",
    explanation="1.9 has no `@`, in either mode, and takes `&` and `|` for the bitwise operators of integers.",
    advice="Call ops.matmul, ops.logical_and or ops.logical_or.",
    symptom="This may be not defined, or it can't be a operator.",
    messages=("it can't be a operator", r"primitive\[Bitwise(And|Or)\]"),
    check=check,
    fails=Compiler.V1_9,
)
