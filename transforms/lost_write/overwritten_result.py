"""`a += b` on a Tensor that the backward pass needs. From 2.8 on, that gets the new value."""

import ast
from collections.abc import Iterator
from functools import partial

from msfix.analysis.callees import activations, outside_name
from msfix.analysis.code import Code
from msfix.analysis.control import choices, follows_in_round, same
from msfix.analysis.interpreter import is_computed, loses_gradient
from msfix.analysis.survey import Survey
from msfix.analysis.writes import IN_PLACE
from msfix.compilers import Compiler, since
from msfix.graph.framework import operation, words
from msfix.graph.referents import Expression, External, Instance, Referent
from msfix.graph.scopes import Function
from msfix.rule import Pattern, Problem

from .updates import fix

# The gradient of these is worked out from their result. Each was measured to be wrong after an update.
_FROM_RESULT = words(
    "acosh arccosh arcsinh asinh cosinesimilarity det dist div divide elu exp expm1 hypot inv inverse logsoftmax "
    "matrixnorm norm pdist pow prod relu rsqrt selu sigmoid sinc softmax softmin sqrt tan tanh truedivide vectornorm"
)


def check(update: ast.AugAssign, code: Survey) -> Iterator[Problem]:
    target = update.target
    if isinstance(target, ast.Name) and isinstance(update.op, IN_PLACE) and spoils_gradient(code, update, target):
        message = f"In graph mode this overwrites `{target.id}`, which the gradient needs and may silently get wrong."
        yield Problem(update, message, partial(fix, update, target))


def spoils_gradient(code: Code, update: ast.AugAssign, value: ast.expr) -> bool:
    """Whether a gradient may be worked out from a Tensor after an update has overwritten it."""
    uses = [use for binding in code.flow.reaching(value) for use in code.flow.uses(binding)]
    earlier = [
        use for use in uses if not code.scope.contains(update, use) and follows_in_round(code.scope, use, update)
    ]
    within = [use for use in uses if code.scope.contains(update.value, use)]
    is_needed = (
        _is_kept_result(code, value, set())
        or any(_is_factor(code, use) for use in earlier)
        or any(_is_fed_back(code, use) for use in earlier + within)
    )
    return is_needed and is_computed(code, value) and loses_gradient(code, update.value)


def _is_kept_result(code: Code, value: ast.expr, seen: set[ast.expr]) -> bool:
    if value in seen:
        return False
    seen.add(value)
    if not isinstance(value, ast.Call):
        given = [(code, each.value) for each in code.flow.reaching(value)]
    else:
        steps = _last_steps(code, value)
        if _FROM_RESULT.intersection([code.operation(value), *(operation(outside_name(each)) for each in steps)]):
            return True
        functions = (each for each in steps if isinstance(each, Function))
        given = [(code.at(each), result.value) for each in functions for result in each.nodes(ast.Return)]
    return any(_is_kept_result(place, each, seen) for place, whole in given if whole for each in choices(whole))


def _last_steps(code: Code, call: ast.Call) -> list[Referent]:
    """What may give a call its result: the callee, the last of its layers, or its activation."""
    steps = list(code.facts.callees.likely(call.func, code.scope))
    for layer in steps:
        if isinstance(layer, Instance):
            inner = [each for each in code.facts.callees.run_by_layer(layer) if not isinstance(each, Expression)]
            named = (each.value for each in activations(layer) if isinstance(each, ast.Constant))
            inner += (External(f"mindspore.ops.{word}") for word in named if isinstance(word, str))
            steps += (each for each in inner[-1:] if each not in steps)
    return steps


def _is_fed_back(code: Code, use: ast.expr) -> bool:
    """Whether a Tensor is handed to what made it. The compiler keeps no copy of it for that second call."""
    second = code.parent(use)
    firsts = (each.value for each in code.flow.reaching(use) if isinstance(each.value, ast.Call))
    return isinstance(second, ast.Call) and any(same(each.func, second.func) for each in firsts)


def _is_factor(code: Code, use: ast.expr) -> bool:
    """Whether a Tensor, or a part of it, is multiplied with another, whose gradient it then is."""
    match code.parent(use):
        case ast.Subscript(whole) as part if whole is use:
            return _is_factor(code, part)
        case ast.BinOp(left, ast.Mult() | ast.Div(), right):
            return code.likely(left).is_tensor and code.likely(right).is_tensor
    return False


PATTERN = Pattern(
    triggers=(ast.AugAssign,),
    check=check,
    advice="Write `a = a + b` instead of `a += b`.",
    fails=Compiler(0),
    warns=since("2.8"),
)
