"""Where a variable that starts as a Python number gets its Tensor."""

import ast
from collections.abc import Sequence
from typing import NamedTuple

from msfix.analysis.control import may_follow, number, position
from msfix.analysis.proof import Proof
from msfix.analysis.values import NUMBERS
from msfix.errors import Refusal
from msfix.graph.scopes import Binding
from msfix.rewrite.editor import Rewrite
from msfix.rewrite.seeds import Seed


class Start(NamedTuple):
    binding: Binding
    statement: ast.stmt
    value: ast.expr


def sole_start(code: Proof, statement: ast.stmt, name: str) -> Start | None:
    """The one assignment that gives a variable its number before a statement, if nothing reads it until then."""
    match [each for each in code.flow.before(statement, name) if not code.scope.contains(statement, each.node)]:
        case [Binding(_, (ast.Assign([_]) | ast.AnnAssign()) as assignment, ast.expr() as value) as start]:
            if all(position(use) >= position(statement) for use in code.flow.uses(start)):
                return Start(start, assignment, value)
    return None


def uses_from(code: Proof, statement: ast.stmt, name: str) -> list[ast.Name]:
    """The reads that may find the value which a variable has as a statement starts."""
    if name in code.flow.captured or name in code.scope.outer_names:
        raise Refusal(f"another function reads `{name}`")
    uses = dict.fromkeys(use for start in code.flow.before(statement, name) for use in code.flow.uses(start))
    return [use for use in uses if code.scope.contains(statement, use) or may_follow(code.scope, statement, use)]


def seed_before(rewrite: Rewrite, statement: ast.stmt, name: str, partners: Sequence[Binding]) -> Seed:
    """Make a variable a Tensor like its partners: where it gets its number, or else just before the statement."""
    code = rewrite.code
    uses, start = uses_from(code, statement, name), sole_start(code, statement, name)
    if start and (seed := _seed_at(rewrite, partners, start.statement)):
        rewrite.replace(start.value, seed.standing_for(start.value, code.require(start.value, *NUMBERS), uses))
        return seed
    seed = Seed(rewrite, partners, statement)
    value: ast.expr | str
    if start and _can_move(code, start, statement):
        rewrite.remove(start.statement)
        value, held = start.value, code.require(start.value, *NUMBERS)
    else:
        if not code.flow.is_bound_before(statement, name):
            raise Refusal(f"`{name}` may not be bound yet")
        numbers = [each for each in code.flow.before(statement, name) if code.likely_held([each]).is_number]
        value, held = name, code.require_held(numbers, *NUMBERS)
    rewrite.insert_before(statement, "$name = $value", name=name, value=seed.standing_for(value, held, uses))
    return seed


def _seed_at(rewrite: Rewrite, partners: Sequence[Binding], statement: ast.stmt) -> Seed | None:
    try:
        return Seed(rewrite, partners, statement)
    except Refusal:
        return None


def _can_move(code: Proof, start: Start, statement: ast.stmt) -> bool:
    is_single = isinstance(start.statement, ast.Assign) and start.statement.value is start.value
    return is_single and number(start.value) is not None and start.statement in code.scope.block_of(statement)
