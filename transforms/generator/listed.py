"""A generator that only lists its values becomes a tuple: `for v in ends(x)` is `for v in (x - 1, x + 1)`."""

import ast
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

from msfix.analysis.code import Code
from msfix.analysis.control import jumps, number, within, without_docstring
from msfix.analysis.survey import Survey
from msfix.graph.scopes import Function
from msfix.rewrite.editor import Rewrite
from msfix.rewrite.hoisting import can_hoist, hoist
from msfix.rule import Pattern, Problem

from .early import reads_variables_of, rely_on_lasting_values
from .expansion import inlined
from .failures import may_fail
from .lengths import rely_on_taking_most
from .streams import ADVICE, MESSAGES, Stream, builtin_over, comprehension_over, problem, streams, takes_all

_DISPLAYS = {"list": "[$items]", "tuple": "($items,)"}


class Turns(NamedTuple):
    """The consumer's code that may run before or between the values, and whether it may leave some untaken."""

    between: Sequence[ast.AST]
    stops_early: bool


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
    if takes_all(code, stream.values):
        return True
    if stream.wrapper and not code.builtin(stream.wrapper):
        return False
    if not (turns := _turns(code, stream)):
        return False
    generator, inner = stream.generator, code.at(stream.generator)
    if _are_at_hand(generator, values):
        return True
    if turns.stops_early and not _is_zipped(code, stream) and not _cost_little_more(values):
        return False
    stops_early = turns.stops_early or _is_zipped(code, stream)
    is_harmless = inner.is_pure(*values) and not (stops_early and may_fail(inner, values))
    return is_harmless and code.is_pure(*turns.between) and not reads_variables_of(code, generator)


def _are_at_hand(generator: Function, values: list[ast.expr]) -> bool:
    return all(number(each) is not None or getattr(each, "id", "") in generator.bindings for each in values)


def _is_zipped(code: Code, stream: Stream) -> bool:
    return code.builtin(code.parent(stream.values)) == "zip"


def _cost_little_more(values: list[ast.expr]) -> bool:
    """Whether all values take at most twice the work of the first. A call may hide any amount."""
    first, later = (len(within(part, ast.BinOp, ast.Compare, ast.Subscript)) for part in (values[:1], values[1:]))
    return later <= first and not within(values[1:], ast.Call)


def _turns(code: Survey, stream: Stream) -> Turns | None:
    """How the consumer takes the values one by one. None where a tuple would not serve it."""
    terms, summing = comprehension_over(code, stream), builtin_over(code, stream, "sum")
    if isinstance(loop := stream.consumer, ast.For):
        stops_early = bool(jumps(loop.body, ast.Break) or within(loop.body, ast.Return))
        return Turns([loop.iter, loop.target, *loop.body], stops_early)
    is_lazy = not terms or isinstance(terms, ast.GeneratorExp)
    if not is_lazy or summing or takes_all(code, terms or stream.iterated):
        return Turns([summing or terms or stream.iterated], stops_early=False)
    return Turns(code.function.body, stops_early=True) if terms or code.builtin(stream.consumer) == "zip" else None


def fix(stream: Stream, values: list[ast.expr], rewrite: Rewrite) -> None:
    code, inlining = rewrite.code, inlined(rewrite, stream)
    if _is_zipped(code, stream) and not _are_at_hand(stream.generator, values) and not _cost_little_more(values):
        rely_on_taking_most(code, stream)
    rely_on_lasting_values(code, stream.generator, stream.consumer)
    whole, template = stream.call, "($items,)"
    match user := code.parent(stream.call):
        case ast.Call() if code.builtin(user) in _DISPLAYS:
            whole, template = user, _DISPLAYS[code.builtin(user)]
        case ast.Assign() if len(values) > 1:
            template = "$items,"
    display = rewrite.expression(template, items=[inlining.copy(value) for value in values])
    if inlining.setup:
        hoist(rewrite, whole, inlining.setup, display, pure=code.is_pure(*stream.call.args, *stream.call.keywords))
    else:
        rewrite.replace(whole, display)


PATTERN = Pattern(triggers=(Function,), check=check, advice=ADVICE, messages=MESSAGES)
