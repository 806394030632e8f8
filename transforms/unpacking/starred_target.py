"""`first, *rest = items` becomes an index and a slice."""

import ast
from collections.abc import Iterator
from functools import partial

from msfix.analysis.control import names_bound, names_read, within
from msfix.analysis.proof import Proof
from msfix.analysis.survey import Survey
from msfix.analysis.values import Kind
from msfix.errors import Refusal
from msfix.rewrite.editor import Rewrite
from msfix.rewrite.pieces import Block, Hole
from msfix.rule import Pattern, Problem

from .stars import REJECTS, ZEROES, star_problem


def check(star: ast.Starred, code: Survey) -> Iterator[Problem]:
    target = code.parent(star)
    if isinstance(target, ast.Tuple | ast.List) and isinstance(target.ctx, ast.Store):
        statement = code.parent(target)
        items = code.likely(statement.value) if isinstance(statement, ast.Assign) else None
        yield star_problem(target, items, partial(fix, target, star))


def fix(target: ast.Tuple | ast.List, star: ast.Starred, rewrite: Rewrite) -> None:
    code = rewrite.code
    statement = code.scope.statement_of(target)
    if isinstance(statement, ast.For) and code.scope.contains(statement.target, target):
        parts = rewrite.fresh("parts")
        rewrite.insert_before(statement.body[0], rewrite.assignment([target], parts))
        rewrite.replace(target, rewrite.copy(parts))
        return
    if not isinstance(statement, ast.Assign) or statement.targets != [target]:
        raise Refusal("it is not the one target of an assignment")
    block: Block = []
    items: Hole = statement.value
    if not _can_be_sliced(code, target, statement.value):
        items = rewrite.fresh("parts")
        block += rewrite.statements("$items = tuple($value)", items=items, value=statement.value)
    elif not code.is_stable(statement.value) or names_read(statement.value) & names_bound(target):
        items = rewrite.fresh("parts")
        block += rewrite.assignment([items], statement.value)

    place, count = target.elts.index(star), len(target.elts)
    for index, each in enumerate(target.elts):
        if each is not star:
            at = index if index < place else index - count
            block += rewrite.statements("$each = $items[$at]", each=each, items=items, at=at)
        elif not _is_dropped(code, star.value):
            bounds = {"start": place or None, "stop": place + 1 - count or None}
            block += rewrite.statements("$rest = list($items[$start:$stop])", rest=star.value, items=items, **bounds)
    rewrite.replace(statement, block or "pass")


def _can_be_sliced(code: Proof, target: ast.expr, value: ast.expr) -> bool:
    """Whether indices give what iterating gives, and storing into the targets cannot change that."""
    found = code.proved(value)
    stores_inside = within(target, ast.Subscript, ast.Attribute)
    return found.is_a("tuple") or (not stores_inside and (found.is_a("list") or found.are(Kind.TENSOR)))


def _is_dropped(code: Proof, rest: ast.expr) -> bool:
    return isinstance(rest, ast.Name) and rest.id == "_" and "_" not in code.flow.reads.keys() | code.flow.captured


PATTERN = Pattern(
    triggers=(ast.Starred,),
    check=check,
    advice="Index and slice the sequence.",
    fails=REJECTS,
    warns=ZEROES,
    messages=("but got <class 'ast.Starred'>", "Unsupported expression 'Starred'"),
)
