"""A `while` loop that a Tensor ends carries a Python number."""

import ast
from collections.abc import Iterator
from functools import partial

from msfix.analysis.joins import JOIN_MESSAGES
from msfix.analysis.survey import Survey
from msfix.analysis.values import NUMBERS, Kind
from msfix.compilers import Compiler
from msfix.graph.scopes import Function
from msfix.rule import Pattern, Problem

from .carried import Variables, constant_counters, dynamic_loops
from .loops import roll


def check(function: Function, code: Survey) -> Iterator[Problem]:
    if not code.nodes(ast.While):
        return
    for loop, bound, numbers in dynamic_loops(code):
        if not numbers or isinstance(loop, ast.For) or constant_counters(code, loop):
            continue
        grown = {name: inside for name, inside in numbers.items() if code.likely_held(inside).may_be(Kind.TENSOR)}
        if grown:
            message, fails = f"The Python number `{min(grown)}` becomes a Tensor in", Compiler.ALL
        else:
            message, fails = f"The Python number `{min(numbers)}` makes 1.9 unroll, without end,", Compiler.V1_9
        message += f" a loop that a Tensor ends.{code.assumption(bound)}"
        # A test that starts on Python numbers lets the compiler peel the first round off.
        is_certain = code.likely(bound).is_surely_tensor and (not grown or _reaches_a_result(code, grown))
        # Accumulators go first, so that a counter which must stay an int does not hold them up.
        yield Problem(loop, message, partial(roll, loop, bound, grown or numbers), fails=fails, certain=is_certain)


def _reaches_a_result(code: Survey, variables: Variables) -> bool:
    """The compiler also goes on from the loop once with the number, and fails only if the results then differ."""
    for inside in variables.values():
        for use in (use for binding in inside for use in code.flow.uses(binding)):
            result: ast.expr = use
            while isinstance(parent := code.parent(result), ast.BinOp | ast.UnaryOp):
                result = parent
            is_returned = isinstance(code.parent(parent) if isinstance(parent, ast.Tuple) else parent, ast.Return)
            if is_returned and code.likely(result).may_be(*NUMBERS) and code.likely(result).may_be(Kind.TENSOR):
                return True
    return False


PATTERN = Pattern(
    triggers=(Function,),
    check=check,
    advice="Start the variable as a Tensor of the shape and dtype that it will have, such as ops.zeros_like(x), and "
    "keep every shape the same from round to round.",
    messages=(*JOIN_MESSAGES, "Exceed function call depth limit"),
)
