"""`max(count, 1)` becomes `count if count >= 1 else 1`, where a Tensor condition has decided the count."""

import ast
from collections.abc import Iterator
from functools import partial

from msfix.analysis.aliases import origins
from msfix.analysis.control import number
from msfix.analysis.interpreter import loses_gradient
from msfix.analysis.routes import other_operand
from msfix.analysis.survey import Survey
from msfix.analysis.values import Kind
from msfix.compilers import Compiler
from msfix.errors import Refusal
from msfix.rewrite.editor import Rewrite
from msfix.rule import Pattern, Problem

from .measured import calls

_CHOICES = {"max": "$first if $first >= $second else $second", "min": "$first if $first <= $second else $second"}


def check(call: ast.Call, code: Survey) -> Iterator[Problem]:
    if not calls(code, call, *_CHOICES) or len(call.args) != 2 or call.keywords:
        return
    tests = [test for each in call.args for test in _deciders(code, each)]
    if tests and all(code.likely(each).is_number for each in call.args):
        message = f"Python runs this `{code.builtin(call)}` on a count, which fails, or silently zeroes gradients."
        warns = Compiler.INTERPRETER if loses_gradient(code, call) else Compiler(0)
        is_certain = any(code.likely(test).is_surely_tensor for test in tests)
        # 1.9 cannot compare such a number either.
        repair = None if Compiler.V1_9 in code.target else partial(fix, call)
        yield Problem(call, message, repair, warns=warns, certain=is_certain)


def _deciders(code: Survey, value: ast.expr) -> list[ast.expr]:
    """The Tensor conditions behind a number. The compiler knows it within a branch, and after those with literals."""
    computed = (each for each in origins(code, value) if number(each.value) is None)
    own = [test for test in code.tensor_tests_around(value) if not isinstance(code.parent(test), ast.While)]
    return [test for each in computed for test in code.tensor_tests_around(each.node) if test not in own]


def fix(call: ast.Call, rewrite: Rewrite) -> None:
    code, (first, second) = rewrite.code, call.args
    for each in call.args:
        code.require(each, Kind.INT)
        if not (isinstance(each, ast.Name) or number(each) is not None):
            raise Refusal(f"{code.quote(each)} would be calculated twice")
    if not (partner := other_operand(code.parent(call), call)):
        raise Refusal("its result does not go straight into arithmetic with a Tensor")
    code.require(partner, Kind.TENSOR)
    rewrite.replace(call, _CHOICES[code.builtin(call)], first=first, second=second)


PATTERN = Pattern(
    triggers=(ast.Call,),
    check=check,
    advice="Count in a Tensor, and call ops.maximum or ops.minimum.",
    fails=Compiler.OLD,
    warns=Compiler.INTERPRETER,
)
