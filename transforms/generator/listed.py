"""A generator that only lists its values becomes a tuple: `for v in ends(x)` is `for v in (x - 1, x + 1)`."""

import ast
from collections.abc import Iterator
from functools import partial

from msfix.analysis.control import jumps, number, within, without_docstring
from msfix.analysis.survey import Survey
from msfix.graph.scopes import Function
from msfix.rewrite.editor import Rewrite
from msfix.rewrite.hoisting import can_hoist, hoist
from msfix.rule import Pattern, Problem

from .early import may_fail, reads_variables_of
from .expansion import inlined
from .streams import ADVICE, MESSAGES, Stream, builtin_over, comprehension_over, problem, streams, takes_all


def check(function: Function, code: Survey) -> Iterator[Problem]:
    for stream in streams(code):
        values = _values(stream.generator)
        if values and not stream.holder and can_hoist(code, stream.call) and _cannot_tell(code, stream, values):
            yield problem(code, stream.call.func, stream.generator, partial(fix, stream, values))


def _values(generator: Function) -> list[ast.expr]:
    """What a generator yields, if it does nothing else."""
    values = []
    for statement in without_docstring(generator.body):
        match statement:
            case ast.Expr(ast.Yield(ast.expr() as value)):
                values.append(value)
            case _:
                return []
    return values


def _cannot_tell(code: Survey, stream: Stream, values: list[ast.expr]) -> bool:
    """Whether the consumer gets the same when all values are computed before it sees the first."""
    generator, terms = stream.generator, comprehension_over(code, stream)
    if takes_all(code, stream.iterated) and not stream.wrapper:
        return True
    stops_early = code.builtin(code.parent(stream.values)) == "zip" or isinstance(terms, ast.GeneratorExp)
    between: list[ast.AST] = []
    if isinstance(loop := stream.consumer, ast.For):
        between = [loop.target, *loop.body]
        stops_early |= bool(jumps(loop.body, ast.Break) or within(loop.body, ast.Return))
    elif terms:
        between = [terms]
    elif code.builtin(stream.consumer) == "zip":
        between = [*code.function.body]
    elif not builtin_over(code, stream, "sum") and not takes_all(code, stream.iterated):
        return False
    if all(number(each) is not None or getattr(each, "id", "") in generator.bindings for each in values):
        return True
    inner = code.at(generator)
    is_harmless = inner.is_pure(*values) and not (stops_early and may_fail(inner, values))
    return is_harmless and code.is_pure(*between) and not reads_variables_of(code, generator)


def fix(stream: Stream, values: list[ast.expr], rewrite: Rewrite) -> None:
    inlining = inlined(rewrite, stream)
    items = [inlining.copy(value) for value in values]
    container = rewrite.code.builtin(stream.consumer) if not stream.wrapper else ""
    whole = stream.consumer if isinstance(stream.consumer, ast.Call) and container in ("list", "tuple") else stream.call
    if container == "list":
        display = rewrite.expression("[$items]", items=items)
    else:
        display = rewrite.expression("$items," if isinstance(stream.consumer, ast.Assign) else "($items,)", items=items)
    if inlining.setup:
        hoist(
            rewrite, whole, inlining.setup, display, pure=rewrite.code.is_pure(*stream.call.args, *stream.call.keywords)
        )
    else:
        rewrite.replace(whole, display)


PATTERN = Pattern(triggers=(Function,), check=check, advice=ADVICE, messages=MESSAGES)
