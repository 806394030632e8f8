"""`2 ** -n` becomes `2.0 ** -n`, because the compiler gives 0 for a negative power of a Python int."""

import ast
import sys
from collections.abc import Iterator
from functools import partial

from msfix.analysis.control import end_position, names_read, number, position
from msfix.analysis.survey import Survey
from msfix.analysis.values import COMPARISONS, Kind
from msfix.compilers import Compiler
from msfix.rewrite.editor import Rewrite
from msfix.rule import Pattern, Problem

_ROUNDS = 4


def check(node: ast.BinOp | ast.Call, code: Survey) -> Iterator[Problem]:
    match node:
        case ast.BinOp(base, ast.Pow(), power):
            pass
        case ast.Call(ast.Name("pow"), [base, power], []) if code.builtin(node):
            pass
        case _:
            return
    if abs(number(base) or 0) == 1:
        return
    if _may_be_negative(code, power) and code.likely(power).are(Kind.INT) and code.likely(base).are(Kind.INT):
        yield Problem(node, "Graph mode silently gives 0 for a negative power of an int.", partial(fix, base, power))


def _may_be_negative(code: Survey, power: ast.expr) -> bool:
    match power:
        case ast.UnaryOp(ast.USub()):
            return True
        case ast.BinOp(left, ast.Mult() | ast.FloorDiv(), right):
            return _may_be_negative(code, left) != _may_be_negative(code, right)
    values = (each.value for each in code.flow.reaching(power) if each.value)
    if any(_may_be_negative(code, each) for each in values if end_position(each) <= position(power)):
        return True
    return any(each < 0 for each in _samples(code, power))


def _samples(code: Survey, node: ast.expr) -> list[int]:
    """Some values that an int is seen to take: its constants, or those near the ends of its loop's range."""
    match node:
        case ast.BinOp(left, ast.Add() | ast.Sub() as op, right):
            sign = 1 if isinstance(op, ast.Add) else -1
            return [one + sign * other for one in _samples(code, left) for other in _samples(code, right)]
        case ast.Name():
            loops = [code.scope.clause_binding(node), *(each.statement for each in code.flow.reaching(node))]
            match next(filter(None, loops), None):
                case ast.For(_, source) | ast.comprehension(_, source):
                    return [each for each in _ends(code, source) if _passes_tests(code, node, each)]
    return [each for each in code.likely(node).constants if isinstance(each, int)]


def _ends(code: Survey, source: ast.expr) -> list[int]:
    if not (isinstance(source, ast.Call) and code.builtin(source) == "range" and len(source.args) in (1, 2)):
        return []
    *_, start, stop = 0, *(code.likely(each).constant for each in source.args)
    first = [start + step for step in range(_ROUNDS)] if isinstance(start, int) else []
    last = [stop - 1 - step for step in range(_ROUNDS)] if isinstance(stop, int) else []
    if first and last:
        return [each for each in first + last if first[0] <= each <= last[0]]
    return first or last[:1]


def _passes_tests(code: Survey, counter: ast.Name, value: int) -> bool:
    """Whether the tests around a use of a loop's counter, such as `if i > 0`, may let a value through.

    One that cannot be read is taken to leave out a first round of 0.
    """
    for fork in (each for each in code.scope.ancestors(counter) if isinstance(each, ast.If | ast.IfExp)):
        if counter.id not in names_read(fork.test) or code.scope.contains(fork.test, counter):
            continue
        body = fork.body if isinstance(fork.body, list) else [fork.body]
        is_in_body = any(code.scope.contains(each, counter) for each in body)
        match fork.test:
            case ast.Compare(ast.Name(), [op], [bound]) if type(op) in COMPARISONS and number(bound) is not None:
                if COMPARISONS[type(op)](value, number(bound)) != is_in_body:
                    return False
            case _ if value == 0:
                return False
    return True


def fix(base: ast.expr, power: ast.expr, rewrite: Rewrite) -> None:
    code = rewrite.code
    if (number(power) or 0) >= 0:
        code.assume(f"The result is now a float even where {code.quote(power)} is not negative.")
    if (literal := number(base)) is not None and abs(literal) <= sys.float_info.max:
        return rewrite.replace(base, float(literal))
    code.require(base, Kind.INT)
    rewrite.replace(base, "float($base)", base=base)


PATTERN = Pattern(
    triggers=(ast.BinOp, ast.Call),
    check=check,
    advice="Make the base a float.",
    fails=Compiler(0),
    warns=Compiler.ALL,
)
