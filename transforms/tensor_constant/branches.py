"""A number on one side of a Tensor condition, and a Tensor or another number on the other."""

import ast
from collections.abc import Iterator
from functools import partial

from msfix.analysis.code import Code
from msfix.analysis.control import number
from msfix.analysis.joins import Join, joins
from msfix.analysis.values import Kind
from msfix.compilers import Compiler
from msfix.errors import Refusal
from msfix.graph.scopes import Binding
from msfix.rewrite.legacy.editor import Rewrite
from msfix.rewrite.legacy.seeds import Witness, seed_before
from msfix.rule import Problem

from .counters import Counters, dtype_of, other_operand


def check(code: Code, handled: set[str]) -> Iterator[Problem]:
    for join in joins(code):
        numbers = [side for side in join.sides if side.values.is_number]
        tensors = [side for side in join.sides if side.values.may_be(Kind.TENSOR)]
        if numbers and tensors and join.variable not in handled and not code.graph.is_recursive(code.function):
            node = (
                numbers[0].node
                if code.scope.contains(join.node, numbers[0].node) or not join.variable
                else tensors[0].node
            )
            message = (
                f"{join.subject} is a Python number on one side of {code.quote(join.test)} and a Tensor on the other."
            )
            yield Problem(node, message + code.assumption(join.test), partial(fix, join))
        elif numbers == join.sides and join.variable not in handled and (use := _in_arithmetic(code, join)):
            message = f"`{use.id}` depends on {code.quote(join.test)}, and 1.9 cannot compute with such a number."
            yield Problem(use, message + code.assumption(join.test), partial(make_counter, join), fails=Compiler.V1_9)


def _joined(code: Code, join: Join) -> list[Binding]:
    """The bindings that give a variable its joined value."""
    if isinstance(join.node, ast.IfExp):
        return [each for bindings in code.scope.bindings.values() for each in bindings if each.value is join.node]
    return [side.binding for side in join.sides if side.binding]


def _in_arithmetic(code: Code, join: Join) -> ast.Name | None:
    """A use of the joined value in arithmetic among Python numbers."""
    bindings = _joined(code, join)
    # After branches that only assign literals, the compiler goes on with each literal apart.
    if len(join.sides) < 2 or all(number(each.value) is not None for each in bindings):
        return None
    for use in code.flow.uses(bindings[0]):
        partner = other_operand(code.parent(use), use)
        if partner and code.values(partner).is_number and set(bindings) <= set(code.flow.reaching(use)):
            return use
    return None


def make_counter(join: Join, rewrite: Rewrite) -> None:
    bindings = _joined(rewrite.code, join)
    counters, dtype = Counters(rewrite, join.node, ()), dtype_of(rewrite.code, bindings)
    counters.add(bindings, dtype)
    for node, _, binding in join.sides:
        if isinstance(node, ast.expr) and (not binding or binding.value):
            counters.start_with(node, dtype)
        elif not binding or not isinstance(binding.statement, ast.AugAssign):
            raise Refusal("the number is not written out as a value in a statement")
    counters.apply()


def fix(join: Join, rewrite: Rewrite) -> None:
    code = rewrite.code
    numbers = [side for side in join.sides if side.values.is_number]
    tensors = [side for side in join.sides if side not in numbers]
    bindings = [side.binding for side in tensors if side.binding]
    outside = [side for side in numbers if join.variable and not code.scope.contains(join.node, side.node)]
    if outside:
        assert isinstance(join.node, ast.stmt)
        seed_before(rewrite, join.node, join.variable, bindings)
    for side in numbers:
        statement = code.scope.statement_of(side.node)
        if side in outside or (side.binding and isinstance(side.binding.statement, ast.AugAssign) and outside):
            continue
        if not statement or not isinstance(side.node, ast.expr) or (side.binding and not side.binding.value):
            raise Refusal("the number is not written out as a value in a statement")
        witness = Witness(rewrite, statement, join.variable)
        found = (
            {witness.common(bindings)}
            if bindings
            else {witness.of(each.node) for each in tensors if isinstance(each.node, ast.expr)}
        )
        if len(found) != 1 or "" in found:
            raise Refusal("msfix cannot tell which one shape and dtype the value should have")
        rewrite.replace(side.node, witness.seed(found.pop(), rewrite.text(side.node)))
