"""An int32 accumulator grows in a loop that a Tensor ends, and may wrap round."""

import ast
from collections.abc import Iterator
from functools import partial

from msfix.analysis.control import names_bound, names_read, position
from msfix.analysis.flow import name_of
from msfix.analysis.loops import carried
from msfix.analysis.survey import Survey
from msfix.analysis.values import Kind
from msfix.errors import Refusal
from msfix.graph.scopes import Binding
from msfix.rewrite.editor import Rewrite
from msfix.rule import Pattern, Problem, Rule


def check(loop: ast.While, code: Survey) -> Iterator[Problem]:
    if not code.is_tensor_test(loop.test):
        return
    for name, [update, *others] in carried(code, loop).items():
        growth = None if others or name in names_read(loop.test) else _growth(update)
        if growth and _is_own_int32(code, loop, name) and _accelerates(code, loop, growth):
            message = f"`{name}` is int32 and grows each round, so it silently wraps round past 2**31."
            yield Problem(update.statement, message, partial(fix, loop, update, growth), certain=False)


def _is_own_int32(code: Survey, loop: ast.While, name: str) -> bool:
    """Whether the function itself makes a variable int32. The dtype of an input is its caller's choice."""
    held, inputs = code.likely_held(code.flow.each_round(loop, name)), code.function.parameters
    given = {each.arg for each in inputs} - {code.function.receiver}
    is_own = all(start.value and not names_read(start.value) & given for start in code.flow.before(loop, name))
    return held.is_tensor and held.dtype == "int32" and is_own


def _accelerates(code: Survey, loop: ast.While, growth: ast.expr) -> bool:
    """Whether a value is multiplied, or grows by a step that changes. A fixed step would take too many rounds."""
    is_product = isinstance(getattr(code.parent(growth), "op", None), ast.Mult)
    return is_product or bool(names_read(growth) & names_bound(loop))


def _growth(update: Binding) -> ast.expr | None:
    """The `e` of `a = a + e` or `a *= e`."""
    match update.value or update.statement:
        case ast.BinOp(left, ast.Add() | ast.Mult(), right) | ast.AugAssign(left, ast.Add() | ast.Mult(), right):
            sides = {ast.unparse(left): right, ast.unparse(right): left}
            return sides.get(name_of(update))
    return None


def fix(loop: ast.While, update: Binding, growth: ast.expr, rewrite: Rewrite) -> None:
    code, name = rewrite.code, name_of(update)
    code.assume(f"`{name}` becomes int64.")
    for use in code.flow.uses(update):
        is_elsewhere = code.scope.contains(loop, use) and not code.scope.contains(update.statement, use)
        if is_elsewhere and not isinstance(code.parent(use), ast.Compare):
            raise Refusal(f"line {use.lineno} would widen another value of the loop")
    starts = code.flow.before(loop, name)
    code.require_held(starts, Kind.TENSOR)
    match starts:
        case [Binding(_, ast.Assign([_]), ast.expr() as value)] if _is_first_read_in(rewrite, starts[0], loop):
            rewrite.replace(value, "$value.astype(mindspore.int64)", value=value)
        case _:
            rewrite.insert_before(loop, "$name = $name.astype(mindspore.int64)", name=name)
    # A product can overflow before it is added.
    first = growth
    while isinstance(first, ast.BinOp):
        first = first.left if code.proved(first.left).is_tensor else first.right
    if first is not growth and code.proved(first).is_tensor and code.proved(first).dtype == "int32":
        rewrite.replace(first, "$value.astype(mindspore.int64)", value=first)


def _is_first_read_in(rewrite: Rewrite, start: Binding, loop: ast.While) -> bool:
    return all(position(use) >= position(loop) for use in rewrite.code.flow.uses(start))


PATTERN = Pattern(triggers=(ast.While,), check=check, advice="Start the accumulator as an int64 Tensor.")
RULE = Rule(
    name="int32-overflow",
    summary="an int32 accumulator that a loop can overflow",
    explanation="A Python int has no bound, but an int32 Tensor wraps round: the sum of 1 to 65,536 is already wrong. "
    "Where a Tensor decides the number of rounds, nothing in the code limits the sum.",
    symptom="Nothing. The result is silently wrong, in both modes.",
    patterns=(PATTERN,),
    order=95,
)
