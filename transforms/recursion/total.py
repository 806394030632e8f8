"""The step adds or multiplies integers. That reorders exactly, so one loop collects them on the way down."""

import ast
from collections.abc import Callable
from functools import partial

from msfix.analysis.control import names_read
from msfix.analysis.proof import Proof
from msfix.rewrite.editor import Rewrite
from msfix.rewrite.outline import is_integer
from msfix.rewrite.tail_calls import update

from .levels import Levels
from .shape import sole_value
from .writing import Writer

LOOP = """
    $start
    while $goes_on:
        $step
        $descend
    return $total
"""


def plan(code: Proof, levels: Levels) -> Callable[[Rewrite], None] | None:
    recursion, step = levels.recursion, sole_value(levels.step)
    base = sole_value(recursion.bases[0].body)
    if not step or not base or levels.down or len(recursion.bases) > 1 or len(recursion.calls) > 1:
        return None
    for operator in (ast.Add(), ast.Mult()):
        terms = _terms(step, levels.call, operator)
        if terms and _reorders_exactly(code, levels, base, terms) and code.is_pure(*recursion.decision):
            return partial(_write, levels, base, operator)
    return None


def _reorders_exactly(code: Proof, levels: Levels, base: ast.expr, terms: list[ast.expr]) -> bool:
    """Integers wrap round in their dtype, so each partial result must keep the dtype that it had."""
    if not all(is_integer(code, each) for each in (base, *terms)):
        return False
    dtypes = [{value.dtype for value in code.proved(each) if value.dtype} for each in (base, *terms)]
    comes_last = names_read(base) & levels.recursion.changing
    return len(set[str]().union(*dtypes)) < 2 or (not comes_last and all(len(each) < 2 for each in dtypes))


def _terms(node: ast.expr, call: ast.Call, operator: ast.operator) -> list[ast.expr] | None:
    """The other operands of a sum or a product in which the call is one."""
    if node is call:
        return []
    match node, operator:
        case (ast.BinOp(left, ast.Add(), right), ast.Add()) | (ast.BinOp(left, ast.Mult(), right), ast.Mult()):
            orders = [(left, right), (right, left)]
        case ast.BinOp(left, ast.Sub(), right), ast.Add():
            orders = [(left, right)]
        case _:
            return None
    for inner, other in orders:
        if (terms := _terms(inner, call, operator)) is not None:
            return [*terms, other]
    return None


def _write(levels: Levels, base: ast.expr, operator: ast.operator, rewrite: Rewrite) -> None:
    recursion = levels.recursion
    writer = Writer(rewrite, recursion)
    is_sum = isinstance(operator, ast.Add)
    total = rewrite.fresh("total" if is_sum else "product", "result")
    if names_read(base) & recursion.changing:
        start = rewrite.statements("$total = $neutral", total=total, neutral=0 if is_sum else 1)
        result = rewrite.operation(total, operator, base)
    else:
        start, result = writer.base_result(total), rewrite.copy(total)
    step = writer.assigning(total, levels.step, {levels.call: total})
    descend = update(rewrite, levels.moves)
    writer.replace(LOOP, start=start, goes_on=writer.goes_on(), step=step, descend=descend, total=result)
