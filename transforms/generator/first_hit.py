"""`any(gen(x))`, `all(gen(x))` and `next(gen(x))` become the generator's code, up to the value that decides."""

import ast
from collections.abc import Iterator
from functools import partial

from msfix.analysis.survey import Survey
from msfix.graph.scopes import Function
from msfix.rewrite.editor import Rewrite
from msfix.rewrite.hoisting import hoist, result_name
from msfix.rewrite.outline import Branch, Part
from msfix.rewrite.pieces import Expression
from msfix.rule import Pattern, Problem

from .expansion import END, Consumer, expand
from .streams import MESSAGES, Stream, problem, streams

_ANSWERS = {"any": "found", "all": "all_hold", "next": "first"}


def check(function: Function, code: Survey) -> Iterator[Problem]:
    for stream in streams(code):
        call = stream.consumer
        if isinstance(call, ast.Call) and code.builtin(call) in _ANSWERS and call.args[:1] == [stream.iterated]:
            yield problem(code, stream.call.func, stream.generator, partial(fix, stream, call))


def fix(stream: Stream, call: ast.Call, rewrite: Rewrite) -> None:
    builtin = rewrite.code.builtin(call)
    if builtin == "next" and len(call.args) == 1:
        rewrite.code.require_uncaught("the generator's end", StopIteration)
    answer = result_name(rewrite, call, _ANSWERS[builtin])

    def take(value: Expression) -> list[Part]:
        if builtin == "next":
            return [*rewrite.assignment([answer], value), END]
        negation = rewrite.expression("not $value", value=value)
        decides, goes_on = (value, negation) if builtin == "any" else (negation, value)
        return [Branch(decides, goes_on, [*rewrite.assignment([answer], builtin == "any"), END])]

    defaults = call.args[1:] if builtin == "next" else [builtin == "all"]
    start = [statement for default in defaults for statement in rewrite.assignment([answer], default)]
    setup, run = expand(rewrite, stream, Consumer(take))
    is_pure = rewrite.code.is_pure(stream.call, *call.args)
    hoist(rewrite, call, setup + start + run, answer, pure=is_pure and not (stream.holder and stream.wrapper))


PATTERN = Pattern(
    triggers=(Function,),
    check=check,
    advice="Write the generator's loop at this place, and leave it with `break` at the value that decides.",
    messages=MESSAGES,
)
