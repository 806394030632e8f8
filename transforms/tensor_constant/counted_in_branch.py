"""A Python number that a Tensor condition has chosen goes into arithmetic with other numbers."""

import ast
from collections.abc import Iterator
from functools import partial

from msfix.analysis.code import Code
from msfix.analysis.control import number
from msfix.analysis.joins import Join, is_surely_joined, joins
from msfix.analysis.routes import other_operand
from msfix.analysis.survey import Survey
from msfix.compilers import Compiler
from msfix.graph.scopes import Binding, Function
from msfix.rewrite.editor import Rewrite
from msfix.rule import Pattern, Problem

from .carried import outside_dynamic_loops
from .counters import Counters


def check(function: Function, code: Survey) -> Iterator[Problem]:
    for join in outside_dynamic_loops(code, joins(code)):
        if all(side.values.is_number for side in join.sides) and (use := _in_arithmetic(code, join)):
            message = f"`{use.id}` depends on {code.quote(join.test)}, and 1.9 cannot compute with such a number."
            is_certain = is_surely_joined(code, join)
            yield Problem(use, message + code.assumption(join.test), partial(fix, join), certain=is_certain)


def _joined(code: Code, join: Join) -> list[Binding]:
    """The bindings that give a variable its joined value."""
    if isinstance(join.node, ast.IfExp):
        return [each for bindings in code.scope.bindings.values() for each in bindings if each.value is join.node]
    return [side.binding for side in join.sides if side.binding]


def _in_arithmetic(code: Code, join: Join) -> ast.Name | None:
    bindings = _joined(code, join)
    # After branches that only assign literals, the compiler goes on with each literal apart.
    if len(join.sides) < 2 or all(number(each.value) is not None for each in bindings):
        return None
    for use in code.flow.uses(bindings[0]):
        partner = None if isinstance(code.parent(use), ast.Compare) else other_operand(code.parent(use), use)
        if partner and code.likely(partner).is_number and set(bindings) <= set(code.flow.reaching(use)):
            return use
    return None


def fix(join: Join, rewrite: Rewrite) -> None:
    counters = Counters(rewrite)
    counters.require_tensor_test(join.test)
    counters.add(_joined(rewrite.code, join))
    counters.write()


PATTERN = Pattern(
    triggers=(Function,),
    check=check,
    advice="Make the number a Tensor on both sides, such as Tensor(0, mindspore.int64).",
    fails=Compiler.V1_9,
)
