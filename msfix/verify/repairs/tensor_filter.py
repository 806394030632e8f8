"""`filter` on a Tensor test gives a sequence of unknown length. The test moves into the code that takes the items."""

import ast
from collections.abc import Iterator
from functools import partial

from ...analysis.control import within
from ...analysis.survey import Survey
from ...errors import Refusal
from ...rewrite.editor import Rewrite
from ...rewrite.hoisting import hoist, result_name
from ...rewrite.pieces import Expression
from ...rule import Pattern, Problem

_LOOP = """
    for $item in $items:
        if $test:
            $body
"""
_SUM = """
    $total = $start
    for $item in $items:
        if $test:
            $total = $total + $item
"""


def check(call: ast.Call, code: Survey) -> Iterator[Problem]:
    if code.builtin(call) == "filter" and len(call.args) == 2:
        yield Problem(call, "Graph mode cannot `filter` on a Tensor.", partial(fix, call))


def fix(call: ast.Call, rewrite: Rewrite) -> None:
    code, (predicate, items) = rewrite.code, call.args
    taken = _use(call, rewrite)
    match user := code.parent(taken):
        case ast.For(ast.Name(item), source, body, []) if source is taken:
            rewrite.replace(user, _LOOP, item=item, items=items, test=_test(rewrite, predicate, item), body=body)
        case ast.Call(args=[source, *start], keywords=[]) if source is taken and code.builtin(user) == "sum":
            total, item = result_name(rewrite, user, "total", "kept_total"), rewrite.fresh("item", "term")
            test, first = _test(rewrite, predicate, item), start[0] if start else 0
            hoist(
                rewrite,
                user,
                rewrite.statements(_SUM, total=total, start=first, item=item, items=items, test=test),
                total,
            )
        case _:
            raise Refusal("its items go to neither a loop nor `sum`")


def _use(node: ast.expr, rewrite: Rewrite) -> ast.expr:
    """Where the items are taken. A variable that only hands them to the next statement is removed."""
    code = rewrite.code
    match parent := code.parent(node):
        case ast.Call(args=[_]) if code.builtin(parent) in ("list", "tuple"):
            return _use(parent, rewrite)
        case ast.Assign([ast.Name(name)]) if len(reads := code.flow.reads.get(name, [])) == 1:
            block = code.scope.block_of(parent)
            if code.scope.statement_of(reads[0]) in block[block.index(parent) + 1 :][:1]:
                rewrite.remove(parent)
                return reads[0]
    return node


def _test(rewrite: Rewrite, predicate: ast.expr, item: str) -> Expression:
    match predicate:
        case ast.Constant(None):
            return rewrite.copy(item)
        case ast.Lambda(ast.arguments(args=[ast.arg(name)], defaults=[]), body):
            if item != name and any(each.id == item for each in within(body, ast.Name)):
                raise Refusal(f"its test reads another `{item}`")
            return rewrite.copy(body, {each: item for each in within(body, ast.Name) if each.id == name})
    return rewrite.expression("$predicate($item)", predicate=predicate, item=item)


PATTERN = Pattern((ast.Call,), check, "Loop over all items, and test each with `if`.")
