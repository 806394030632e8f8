"""`a += b`, where the calculation of `a` is made again. From 2.8 on, the compiler makes one Tensor for both."""

import ast
from collections import defaultdict
from collections.abc import Iterator
from functools import partial

from msfix.analysis.code import Code
from msfix.analysis.control import is_in_loop_without, may_follow, within
from msfix.analysis.identity import Identity
from msfix.analysis.survey import Survey
from msfix.analysis.values import Kind
from msfix.analysis.writes import IN_PLACE
from msfix.compilers import Compiler, since
from msfix.graph.scopes import COMPREHENSIONS, last_name
from msfix.rule import Pattern, Problem

from .updates import fix

_CALCULATIONS: tuple[type[ast.expr], ...] = (ast.Call, ast.BinOp, ast.Subscript)


def check(update: ast.AugAssign, code: Survey) -> Iterator[Problem]:
    target = update.target
    if isinstance(target, ast.Name) and isinstance(update.op, IN_PLACE) and code.likely(target).may_be(Kind.TENSOR):
        for place, value in Identity.of(code, target, is_compiled=True).expressions():
            if place.scope is code.scope and (twin := twin_of(code, value, update)):
                message = f"In graph mode this changes `{target.id}` in place, and so may overwrite {twin} too."
                yield Problem(update, message, partial(fix, update, target))
                return


def twin_of(code: Code, value: ast.expr, update: ast.AugAssign) -> str:
    """Words for an equal calculation whose result is needed after an update."""
    if not isinstance(value, _CALCULATIONS) or not code.likely(value).may_be(Kind.TENSOR):
        return ""
    if isinstance(value, ast.Subscript) and not code.likely(value.value).may_be(Kind.TENSOR):
        return ""
    if _is_the_same_each_round(code, value):
        return f"the {code.quote(value)} of the other rounds"
    for other in code.once(_by_text)[code.source.segment(value)]:
        if other is not value and not code.scope.contains(update, other) and _read_the_same(code, value, other):
            changed = [last_name(update.target)]
            is_held = Identity.of(code, other, is_compiled=True).reader_after(update, changed)
            if is_held or may_follow(code.scope, update, other):
                return f"the {code.quote(other)} of line {other.lineno}"
    return ""


def _by_text(code: Code) -> dict[str, list[ast.expr]]:
    found = defaultdict(list)
    for value in code.nodes(*_CALCULATIONS):
        found[code.source.segment(value)].append(value)
    return found


def _read_the_same(code: Code, first: ast.expr, second: ast.expr) -> bool:
    names = zip(within(first, ast.Name), within(second, ast.Name), strict=False)
    return all(code.flow.reaching(one) == code.flow.reaching(other) for one, other in names)


def _is_the_same_each_round(code: Code, value: ast.expr) -> bool:
    names = within(value, ast.Name)
    if isinstance(code.parent(value), COMPREHENSIONS):
        return not any(map(code.scope.clause_binding, names))
    bindings = [binding for name in names for binding in code.flow.reaching(name)]
    return is_in_loop_without(code.scope, value, bindings)


PATTERN = Pattern(
    triggers=(ast.AugAssign,),
    check=check,
    advice="Write `a = a + b` instead of `a += b`.",
    fails=Compiler(0),
    warns=since("2.8"),
)
