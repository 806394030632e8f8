"""`(*a, b)` becomes `tuple(a) + (b,)`."""

import ast
from collections.abc import Iterator
from functools import partial
from itertools import groupby

from msfix.analysis.survey import Survey
from msfix.rewrite.editor import Rewrite
from msfix.rewrite.pieces import Expression
from msfix.rule import Pattern, Problem

from .stars import REJECTS, ZEROES, star_problem


def check(star: ast.Starred, code: Survey) -> Iterator[Problem]:
    display = code.parent(star)
    if isinstance(display, ast.Tuple | ast.List) and isinstance(display.ctx, ast.Load):
        yield star_problem(display, code.likely(star.value), partial(fix, display))


def fix(display: ast.Tuple | ast.List, rewrite: Rewrite) -> None:
    terms: list[Expression] = []
    for is_starred, run in groupby(display.elts, key=lambda each: isinstance(each, ast.Starred)):
        if is_starred:
            terms += [_converted(rewrite, display, each.value) for each in run if isinstance(each, ast.Starred)]
        else:
            terms.append(rewrite.expression("($run,)" if isinstance(display, ast.Tuple) else "[$run]", run=list(run)))
    rewrite.replace(display, rewrite.joined(ast.Add(), terms))


def _converted(rewrite: Rewrite, display: ast.Tuple | ast.List, items: ast.expr) -> Expression:
    if isinstance(display, ast.List):
        return rewrite.expression("list($items)", items=items)
    # Alone, a named tuple would keep its class.
    is_ready = len(display.elts) > 1 and rewrite.code.proved(items).is_a("tuple")
    return rewrite.expression("$items" if is_ready else "tuple($items)", items=items)


PATTERN = Pattern(
    triggers=(ast.Starred,),
    check=check,
    advice="Join the parts with `+`.",
    fails=REJECTS,
    warns=ZEROES,
    messages=("Unsupported expression 'Starred'",),
)
