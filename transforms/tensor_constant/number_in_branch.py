"""A Python number on one side of a Tensor condition, and a Tensor on the other."""

import ast
from collections.abc import Iterator
from functools import partial

from msfix.analysis.control import names_read
from msfix.analysis.joins import JOIN_MESSAGES, Join, Side, is_surely_joined, joins
from msfix.analysis.survey import Survey
from msfix.analysis.values import NUMBERS, Kind
from msfix.compilers import Compiler, between
from msfix.errors import Refusal
from msfix.graph.scopes import Function
from msfix.rewrite.editor import Rewrite
from msfix.rewrite.seeds import Seed
from msfix.rule import Pattern, Problem

from .carried import outside_dynamic_loops
from .counters import write_out
from .numbers import seed_before


def check(function: Function, code: Survey) -> Iterator[Problem]:
    for join in outside_dynamic_loops(code, joins(code)):
        numbers = [side for side in join.sides if side.values.is_number]
        tensors = [side for side in join.sides if _is_tensor(code, side, join.test)]
        if numbers and tensors and not code.graph.is_recursive(function):
            is_inside = code.scope.contains(join.node, numbers[0].node) or not join.variable
            test = code.quote(join.test)
            message = f"{join.subject} is a Python number on one side of {test} and a Tensor on the other."
            yield Problem(
                numbers[0].node if is_inside else tensors[0].node,
                message + code.assumption(join.test),
                partial(fix, join, numbers),
                certain=is_surely_joined(code, join) and tensors[0].values.is_surely_tensor,
            )


def _is_tensor(code: Survey, side: Side, test: ast.expr) -> bool:
    """A side that may be a number too counts where the test has the same two kinds of callers."""
    return side.values.may_be(Kind.TENSOR) and not (side.values.may_be(*NUMBERS) and code.likely(test).is_tensor)


def fix(join: Join, numbers: list[Side], rewrite: Rewrite) -> None:
    code = rewrite.code
    tensors = [side for side in join.sides if side not in numbers]
    bindings = [side.binding for side in tensors if side.binding]
    earlier = [side for side in numbers if join.variable and not code.scope.contains(join.node, side.node)]
    updates: list[ast.AST] = []
    if earlier:
        assert isinstance(join.node, ast.stmt)
        updates += seed_before(rewrite, join.node, join.variable, bindings).updates
        updates += (side.binding.statement for side in join.sides if side.binding)
    for node, _, binding in (side for side in numbers if side not in earlier):
        if binding and earlier and join.variable in names_read(binding.statement):
            continue
        statement = code.scope.statement_of(node)
        if not statement or not isinstance(node, ast.expr) or (binding and not binding.value):
            raise Refusal("the number is not written out as a value in a statement")
        seed = Seed(rewrite, [side.source for side in tensors], statement)
        rewrite.replace(node, seed.standing_for(node, code.require(node, *NUMBERS), [node]))
        updates += (each for each in seed.updates if each is not statement)
    for update in dict.fromkeys(updates):
        if isinstance(update, ast.AugAssign):
            write_out(rewrite, update, {})


PATTERN = Pattern(
    triggers=(Function,),
    check=check,
    advice="Give both sides a Tensor of one shape and dtype, such as ops.zeros_like(x), or move what is done with the "
    "value into the branches.",
    # 2.5 compiles what follows a branch once for each side, where it can.
    fails=Compiler.ALL & ~between("2.1", "2.6"),
    messages=JOIN_MESSAGES,
)
