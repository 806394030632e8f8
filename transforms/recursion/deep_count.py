"""A recursion on a Python int goes deeper than the compiler follows."""

import ast
from collections.abc import Iterator
from functools import partial

from msfix.analysis.control import conditions_around, end_position, position, within
from msfix.analysis.limits import call_depth_limit
from msfix.analysis.survey import Survey
from msfix.analysis.values import Kind
from msfix.graph.calls import arguments
from msfix.graph.scopes import Function
from msfix.rewrite.editor import Rewrite
from msfix.rule import Pattern, Problem

from . import loops
from .calls import ADVICE, MESSAGES, deciding_tests, own_calls, tensor_test


def check(function: Function, code: Survey) -> Iterator[Problem]:
    calls = own_calls(code)
    if not calls or tensor_test(code, calls):
        return
    depth, frames = _depth(code, calls), min(_frames(function, call) for call in calls)
    if depth and depth * frames >= call_depth_limit(code):
        message = f"`{function.name}` calls itself more deeply than the call depth limit allows."
        yield Problem(calls[0], message, partial(fix, calls), certain=False)


def _frames(function: Function, call: ast.Call) -> int:
    """The compiler counts a branch as a call too, and so the code after an `if`."""
    earlier = [each for each in function.nodes(ast.If) if end_position(each) <= position(call)]
    return 1 + len(list(conditions_around(function, call))) + 2 * len(earlier)


def _depth(code: Survey, calls: list[ast.Call]) -> float:
    """The distance between the numbers that a test compares, in steps of an int argument."""
    moves = within([each for call in calls for each in (*call.args, *call.keywords)], ast.BinOp)
    depths = [0.0]
    for move in moves:
        steps = code.likely(move.right).constants
        if isinstance(move.op, ast.Add | ast.Sub) and isinstance(move.left, ast.Name) and steps and all(steps):
            for test in within(deciding_tests(code, calls), ast.Compare):
                sides = [test.left, *test.comparators]
                if code.likely(move).may_be(Kind.INT) and move.left.id in (getattr(each, "id", "") for each in sides):
                    sizes = [size for side in sides for size in _first_values(code, side)] or [0]
                    depths.append((max(sizes) - min(sizes)) / max(map(abs, steps)))
    return max(depths)


def _first_values(code: Survey, side: ast.expr) -> list[int | float]:
    """The numbers that an expression is seen to be. For a parameter, those that other functions pass."""
    function, passed = code.function, []
    if isinstance(side, ast.Name) and side.id in (parameter.arg for parameter in function.parameters):
        for node, caller in code.graph.references[function]:
            view = code.at(caller)
            call = view.call_of(node) if caller is not function and isinstance(node, ast.expr) else None
            given = arguments(code.names, call, caller, function) if call else None
            if given and side.id in given:
                passed += view.likely(given[side.id]).constants
            elif given is not None and side.id in function.defaults and function.parent:
                passed += code.at(function.parent).likely(function.defaults[side.id]).constants
    return passed + code.likely(side).constants


def fix(calls: list[ast.Call], rewrite: Rewrite) -> None:
    loops.check_calls(rewrite.code, calls)
    loops.choose(rewrite.code, calls)(rewrite)


PATTERN = Pattern(triggers=(Function,), check=check, advice=ADVICE, messages=MESSAGES)
