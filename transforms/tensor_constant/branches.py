"""A number on one side of a Tensor condition, and a Tensor on the other."""

import ast
from collections.abc import Iterator
from functools import partial

from msfix.analysis.code import Code
from msfix.analysis.joins import Join, joins
from msfix.analysis.values import Kind
from msfix.errors import Refusal
from msfix.rewrite.editor import Rewrite
from msfix.rewrite.seeds import Witness, seed_before
from msfix.rule import Problem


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
