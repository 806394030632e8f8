"""`a | b` on two dicts becomes `{**a, **b}`, and that becomes loops."""

import ast
from collections.abc import Iterator
from functools import partial

from msfix.analysis.interpreter import is_computed
from msfix.analysis.survey import Survey
from msfix.analysis.values import Kind
from msfix.errors import Refusal
from msfix.rewrite.editor import Rewrite
from msfix.rule import Pattern, Problem


def check(union: ast.BinOp | ast.AugAssign, code: Survey) -> Iterator[Problem]:
    sides = (union.left, union.right) if isinstance(union, ast.BinOp) else (union.target, union.value)
    if isinstance(union.op, ast.BitOr) and all(code.likely(each).are(Kind.DICT) for each in sides):
        is_certain = any(is_computed(code, each) for each in sides)
        yield Problem(union, "Graph mode does not support `|` on dicts.", partial(fix, union), certain=is_certain)


def fix(union: ast.BinOp | ast.AugAssign, rewrite: Rewrite) -> None:
    if isinstance(union, ast.AugAssign):
        raise Refusal("`|=` changes the dict itself")
    rewrite.code.assume("This assumes that both are plain dicts, as the result now is.")
    rewrite.replace(union, rewrite.mapping([(None, union.left), (None, union.right)]))


PATTERN = Pattern(
    triggers=(ast.BinOp, ast.AugAssign),
    check=check,
    advice="Start with `{}`, and copy the items of both in loops.",
    messages=("(?s)'bitwise_or'.*Dictionary",),
)
