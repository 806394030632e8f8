"""`a += b`, where `a` starts as a constant of the graph. From 2.8 on, a later sum starts from the result."""

import ast
from collections.abc import Iterator
from functools import partial

from msfix.analysis.aliases import origins
from msfix.analysis.control import choices
from msfix.analysis.interpreter import is_computed, makes_tensor
from msfix.analysis.survey import Survey
from msfix.analysis.writes import IN_PLACE
from msfix.compilers import Compiler, since
from msfix.graph.framework import words
from msfix.rule import Pattern, Problem

from .updates import fix

# Under a gradient, all of these that have one shape and value are one Tensor.
_FILLERS = words("zeros ones full")
_LIKE_FILLERS = words("zeroslike oneslike fulllike")


def check(update: ast.AugAssign, code: Survey) -> Iterator[Problem]:
    target = update.target
    if isinstance(target, ast.Name) and isinstance(update.op, IN_PLACE) and _may_be_constant(code, target, set()):
        message = f"In graph mode this changes `{target.id}` in place, and a later sum may start from the result."
        yield Problem(update, message, partial(fix, update, target))


def _may_be_constant(code: Survey, value: ast.expr, seen: set[ast.expr]) -> bool:
    if value in seen:
        return False
    seen.add(value)
    if not isinstance(value, ast.Call):
        given = (binding.value for binding in origins(code, value) if binding.value)
        return any(_may_be_constant(code, each, seen) for whole in given for each in choices(whole))
    if makes_tensor(code, value):
        return not is_computed(code, value)
    if code.operation(value) in _FILLERS:
        return True
    if code.operation(value) in _LIKE_FILLERS:
        # These are made anew in each call, unless a Tensor condition hands them on.
        forks: list[ast.If | ast.IfExp | ast.While] = code.nodes(ast.If, ast.IfExp, ast.While)
        return any(code.is_tensor_test(each.test) for each in forks)
    if function := code.callee(value):
        results = (each.value for each in function.nodes(ast.Return) if each.value)
        return any(_may_be_constant(code.at(function), each, seen) for whole in results for each in choices(whole))
    return False


PATTERN = Pattern(
    triggers=(ast.AugAssign,),
    check=check,
    advice="Write `a = a + b` instead of `a += b`.",
    fails=Compiler(0),
    warns=since("2.8"),
)
