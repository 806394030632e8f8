"""`a < b < c` becomes `a < b and b < c`."""

import ast
from collections.abc import Iterator
from functools import partial

from msfix.analysis.control import within
from msfix.analysis.survey import Survey
from msfix.compilers import since, until
from msfix.errors import Refusal
from msfix.rewrite.editor import Rewrite
from msfix.rewrite.hoisting import can_hoist, hoist
from msfix.rewrite.pieces import Expression, Hole
from msfix.rule import Pattern, Problem


def check(test: ast.Compare, code: Survey) -> Iterator[Problem]:
    if len(test.ops) == 1:
        return
    if code.is_pure(*test.comparators[:-1]):
        message = "This version does not support a chained comparison."
        yield Problem(test, message, partial(fix, test), fails=until("2.1"))
    else:
        message = "Graph mode rejects this chained comparison, or runs the call in its middle twice."
        yield Problem(test, message, partial(fix, test))


def fix(test: ast.Compare, rewrite: Rewrite) -> None:
    code = rewrite.code
    left, middle, *others = test.left, *test.comparators
    if within(test.comparators[:-1], ast.NamedExpr):
        raise Refusal("its middle holds a `:=`, which would run twice")
    code.require_pure(*others[:-1])
    for repeated in others[:-1]:
        code.rely_on_cheap(repeated)
    is_costly = any(not code.builtin(call) for call in within(middle, ast.Call))
    if code.is_pure(middle) and not (is_costly and can_hoist(code, test) and code.is_pure(left)):
        code.rely_on_cheap(middle)
        rewrite.replace(test, _unchained(rewrite, test, [left, middle, *others]))
        return
    if not (code.is_pure(left, middle) or code.is_stable(left)):
        raise Refusal(f"{code.quote(left)} must be evaluated first")
    value = rewrite.fresh("value")
    hoist(rewrite, test, rewrite.assignment([value], middle), _unchained(rewrite, test, [left, value, *others]))


def _unchained(rewrite: Rewrite, test: ast.Compare, sides: list[Hole]) -> Expression:
    return rewrite.joined(ast.And(), list(map(rewrite.operation, sides, test.ops, sides[1:])))


PATTERN = Pattern(
    triggers=(ast.Compare,),
    check=check,
    advice="Keep the middle value in a variable, and join single comparisons with `and`.",
    fails=until("2.1"),
    warns=since("2.2"),
    messages=("comparison with 1 operator", "supports? only one operator", "only support one"),
)
