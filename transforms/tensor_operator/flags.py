"""`a ^ b` on two Python flags becomes `a != b`. For 1.9, `^`, `&` and `|` become `and` and `or`."""

import ast
from collections.abc import Iterator
from functools import partial

from msfix.analysis.survey import Survey
from msfix.analysis.values import Kind
from msfix.compilers import Compiler
from msfix.rewrite.editor import Rewrite
from msfix.rewrite.pieces import Expression
from msfix.rule import Pattern, Problem

_CONNECTIVES: dict[type, type[ast.boolop]] = {ast.BitAnd: ast.And, ast.BitOr: ast.Or}


def check(node: ast.BinOp, code: Survey) -> Iterator[Problem]:
    if not isinstance(node.op, ast.BitXor | ast.BitAnd | ast.BitOr):
        return
    if not all(code.likely(side).are(Kind.BOOL) for side in (node.left, node.right)):
        return
    if isinstance(node.op, ast.BitXor):
        message = "Graph mode does not support `^` on Python flags."
        # 1.9 cannot compare two flags either.
        yield Problem(node, message, partial(spell_out, node), fails=Compiler.V1_9)
        yield Problem(node, message, partial(compare, node))
    else:
        message = "1.9 does not support this operator on Python flags."
        yield Problem(node, message, partial(connect, node), advice="Write `and` or `or`.", fails=Compiler.V1_9)


def compare(node: ast.BinOp, rewrite: Rewrite) -> None:
    _require_flags(node, rewrite)
    rewrite.replace(node, "$left != $right", left=node.left, right=node.right)


def spell_out(node: ast.BinOp, rewrite: Rewrite) -> None:
    _require_flags(node, rewrite)
    rewrite.code.require_pure(node.left, node.right)
    rewrite.replace(
        node,
        "($left and $not_right) or ($not_left and $right)",
        left=node.left,
        right=node.right,
        not_left=_opposite(rewrite, node.left),
        not_right=_opposite(rewrite, node.right),
    )


def _opposite(rewrite: Rewrite, flag: ast.expr) -> Expression:
    """The opposite of `not x` is a bool, which `x` need not be."""
    match flag:
        case ast.UnaryOp(ast.Not(), operand) if not rewrite.code.proved(operand).are(Kind.BOOL):
            return rewrite.expression("not $flag", flag=flag)
    return rewrite.negation(flag)


def connect(node: ast.BinOp, rewrite: Rewrite) -> None:
    _require_flags(node, rewrite)
    rewrite.code.require_pure(node.right)  # It is no longer always evaluated.
    rewrite.replace(node, rewrite.operation(node.left, _CONNECTIVES[type(node.op)](), node.right))


def _require_flags(node: ast.BinOp, rewrite: Rewrite) -> None:
    for side in (node.left, node.right):
        rewrite.code.require(side, Kind.BOOL)


PATTERN = Pattern(
    triggers=(ast.BinOp,),
    check=check,
    advice="Write `a != b`, or for 1.9 `(a and not b) or (not a and b)`.",
    messages=("For Bit(Xor|And|Or), only integer types",),
)
