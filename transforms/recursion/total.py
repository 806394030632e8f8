"""Each step adds or multiplies integers. That reorders exactly, so one loop collects them on the way down."""

import ast
from collections.abc import Callable
from functools import partial

from msfix.analysis.control import loops_around, names_bound, names_read, number
from msfix.analysis.effects import changes_nothing
from msfix.analysis.proof import Proof
from msfix.analysis.values import Kind
from msfix.rewrite.editor import Rewrite
from msfix.rewrite.outline import Leave, Part, is_integer
from msfix.rewrite.tail_calls import AGAIN, update

from .shape import Recursion
from .writing import Writer


def plan(code: Proof, recursion: Recursion) -> Callable[[Rewrite], None] | None:
    results = recursion.results
    steps = [each for each in results if recursion.recurses(each)]
    bases = [each for each in results if each not in steps]
    body = recursion.function.body
    if not bases or len(steps) != len(recursion.calls) or not (code.is_pure(*body) and changes_nothing(code, body)):
        return None
    if any(loops_around(recursion.function, each) for each in bases):
        return None
    for operator in (ast.Add(), ast.Mult()):
        found = [_terms(step, recursion.call_in(step), operator) for step in steps]
        terms = [term for each in found for term in each or ()]
        if None in found or (isinstance(operator, ast.Mult) and _may_outgrow(code, recursion, bases, terms)):
            continue
        if _reorders_exactly(code, recursion, bases, terms):
            return partial(_write, recursion, bases, operator)
    return None


def _comes_first(recursion: Recursion, bases: list[ast.expr]) -> bool:
    """Whether there is one base case, whose result is known before the loop."""
    varying = recursion.changing | names_bound(recursion.function.body)
    return len(bases) == 1 and not names_read(bases) & varying


def _may_outgrow(code: Proof, recursion: Recursion, bases: list[ast.expr], terms: list[ast.expr]) -> bool:
    """A product of Python ints does not wrap round, and may be too large for the Tensor that it meets last."""
    meets_tensor = not _comes_first(recursion, bases) and any(code.proved(each).may_be(Kind.TENSOR) for each in bases)
    return meets_tensor and any(code.proved(each).may_be(Kind.INT) for each in terms)


def _reorders_exactly(code: Proof, recursion: Recursion, bases: list[ast.expr], terms: list[ast.expr]) -> bool:
    """Integers wrap round in their dtype, so each partial result must keep the dtype that it had."""
    if not all(is_integer(code, each) for each in (*bases, *terms)):
        return False
    dtypes = [{value.dtype for value in code.proved(each) if value.dtype} for each in (*bases, *terms)]
    keeps_order = _comes_first(recursion, bases) and len(recursion.calls) == 1 and all(len(each) < 2 for each in dtypes)
    return keeps_order or len(set[str]().union(*dtypes)) < 2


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


def _write(recursion: Recursion, bases: list[ast.expr], operator: ast.operator, rewrite: Rewrite) -> None:
    is_sum, comes_first = isinstance(operator, ast.Add), _comes_first(recursion, bases)
    total, neutral = rewrite.fresh("total" if is_sum else "product", "result"), 0 if is_sum else 1

    def on_return(value: ast.expr | None) -> list[Part]:
        assert value
        if value in bases:
            result = total if comes_first or number(value) == neutral else rewrite.operation(total, operator, value)
            return [Leave(rewrite.statements("return $result", result=result))]
        call = recursion.call_in(value)
        step = [] if value is call else rewrite.assignment([total], rewrite.copy(value, {call: total}))
        return [*step, *update(rewrite, recursion.moves[call]), AGAIN]

    Writer(rewrite, recursion).loop(on_return, rewrite.assignment([total], bases[0] if comes_first else neutral))
