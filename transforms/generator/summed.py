"""`sum(gen(x))` becomes the generator's code, which adds each value to a total."""

import ast
from collections.abc import Iterator
from functools import partial

from msfix.analysis.survey import Survey
from msfix.graph.calls import passed_values
from msfix.graph.scopes import Function
from msfix.rewrite.editor import Rewrite
from msfix.rewrite.hoisting import hoist, loop_names, result_name
from msfix.rewrite.pieces import Block, Expression
from msfix.rule import Pattern, Problem

from .expansion import Consumer, clauses, expand
from .streams import MESSAGES, Stream, builtin_over, problem, streams


def check(function: Function, code: Survey) -> Iterator[Problem]:
    for stream in streams(code):
        if call := builtin_over(code, stream, "sum"):
            yield problem(code, stream.call.func, stream.generator, partial(fix, stream, call))


def fix(stream: Stream, call: ast.Call, rewrite: Rewrite) -> None:
    terms, *start = passed_values(call)
    rewrite.code.rely_on_plain_sum(terms)
    total = result_name(rewrite, call, "total", "summed")

    def add(term: Expression) -> Block:
        return rewrite.statements("$total = $total + $term", total=total, term=term)

    consumer = Consumer(add)
    if isinstance(terms, ast.GeneratorExp):
        changes = loop_names(rewrite, terms)
        consumer = clauses(rewrite, terms, add(rewrite.copy(terms.elt, changes)), changes)
    setup, run = expand(rewrite, stream, consumer)
    hoist(rewrite, call, setup + rewrite.assignment([total], start[0] if start else 0) + run, total)


PATTERN = Pattern(
    triggers=(Function,),
    check=check,
    advice="Write the generator's loop at this place, and add to a total in place of the `yield`.",
    messages=MESSAGES,
)
