"""An int32 accumulator in a loop with a Tensor bound is widened."""

import ast
from collections.abc import Iterator
from functools import partial

from msfix.analysis.code import Code
from msfix.analysis.control import names_bound, names_read
from msfix.analysis.shapes import carried
from msfix.errors import Refusal
from msfix.graph.scopes import Binding
from msfix.rewrite.legacy.editor import Rewrite
from msfix.rule import Problem, Rule


def check(code: Code) -> Iterator[Problem]:
    for loop in code.nodes(ast.While):
        for name, [update, *others] in carried(code, loop).items() if code.is_tensor_test(loop.test) else ():
            growth = None if others or name in names_read(loop.test) else _growth(update, name)
            is_int32 = code.kinds.held(code.flow.each_round(loop, name)).dtype == "int32"
            if growth and is_int32 and _accelerates(code, loop, growth):
                message = f"`{name}` is int32 and grows each round, so it silently wraps round past 2**31."
                widen = partial(fix, loop, update, growth, name)
                yield Problem(update.statement, message, widen, f"`{name}` becomes int64.", certain=False)


def _accelerates(code: Code, loop: ast.While, growth: ast.expr) -> bool:
    """Whether a value is multiplied, or grows by a step that changes. A fixed step would take too many rounds."""
    is_product = isinstance(getattr(code.parent(growth), "op", None), ast.Mult)
    return is_product or bool(names_read(growth) & names_bound(loop))


def _growth(update: Binding, name: str) -> ast.expr | None:
    """The `e` of `a = a + e` or `a *= e`."""
    match update.value or update.statement:
        case ast.BinOp(left, ast.Add() | ast.Mult(), right) | ast.AugAssign(left, ast.Add() | ast.Mult(), right):
            sides = {ast.unparse(left): right, ast.unparse(right): left}
            return sides.get(name)
    return None


def fix(loop: ast.While, update: Binding, growth: ast.expr, name: str, rewrite: Rewrite) -> None:
    code = rewrite.code
    for use in code.flow.uses(update):
        is_elsewhere = code.scope.contains(loop, use) and not code.scope.contains(update.statement, use)
        if is_elsewhere and not isinstance(code.parent(use), ast.Compare):
            raise Refusal(f"line {use.lineno} would widen another value of the loop")
    wide = rewrite.spell("mindspore.int64")
    rewrite.insert_before(loop, f"{name} = {name}.astype({wide})")
    first = growth
    while isinstance(first, ast.BinOp):
        first = first.left if code.values(first.left).is_tensor else first.right
    if first is not growth and code.values(first).is_tensor:
        rewrite.replace(first, f"{rewrite.atom(first)}.astype({wide})")


RULE = Rule(
    name="int32-overflow",
    summary="an int32 accumulator that a loop can overflow",
    explanation="A Python int has no bound, but an int32 Tensor wraps round: the sum of 1 to 65,536 is already wrong. "
    "Where a Tensor decides the number of rounds, nothing in the code limits the sum.",
    advice="Start the accumulator as an int64 Tensor.",
    symptom="Nothing. The result is silently wrong, in both modes.",
    messages=(),
    check=check,
    order=95,
)
