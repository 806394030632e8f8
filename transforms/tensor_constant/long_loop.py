"""A loop on Python ints runs too many rounds to be unrolled."""

import ast
from collections.abc import Iterator
from functools import partial

from msfix.analysis.survey import Survey
from msfix.graph.scopes import Function
from msfix.rule import Pattern, Problem

from .carried import carried_numbers
from .loops import roll
from .rounds import too_long


def check(function: Function, code: Survey) -> Iterator[Problem]:
    if not code.nodes(ast.For, ast.While):
        return
    for loop, is_certain in too_long(code):
        fix = partial(roll, loop, None, carried_numbers(code, loop))
        yield Problem(loop, "Unrolled, this loop exceeds the call depth limit.", fix, certain=is_certain)


PATTERN = Pattern(
    triggers=(Function,),
    check=check,
    advice="Count the rounds with a Tensor and keep every shape the same from round to round, or run the loop outside "
    "the graph and compile one round.",
    messages=("Exceed function call depth limit",),
)
