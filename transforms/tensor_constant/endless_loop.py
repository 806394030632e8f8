"""`while True` is unrolled for as long as a counter in it is a constant, even a Tensor constant."""

import ast
from collections.abc import Iterator
from functools import partial

from msfix.analysis.control import is_endless
from msfix.analysis.survey import Survey
from msfix.graph.scopes import Function
from msfix.rule import Pattern, Problem

from .carried import constant_counters, dynamic_loops
from .loops import roll


def check(function: Function, code: Survey) -> Iterator[Problem]:
    if not any(map(is_endless, code.nodes(ast.While))):
        return
    for loop, bound, numbers in dynamic_loops(code):
        if counters := constant_counters(code, loop):
            message = f"The constant `{min(counters)}` makes the compiler unroll this loop without end."
            fix = partial(roll, loop, bound, numbers)
            yield Problem(loop, message + code.assumption(bound), fix, certain=code.likely(bound).is_surely_tensor)


PATTERN = Pattern(
    triggers=(Function,),
    check=check,
    advice="Write the condition that ends the loop as its test, and start each counter as a Tensor.",
    messages=("Exceed function call depth limit",),
)
