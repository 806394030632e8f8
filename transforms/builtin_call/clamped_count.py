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
from msfix.rewrite import takeover
from msfix.rewrite.editor import Rewrite
from msfix.rule import Pattern, Problem

from .measured import calls

_CHOICES = {"max": "$first if $first >= $second else $second", "min": "$first if $first <= $second else $second"}


def check(call: ast.Call, code: Survey) -> Iterator[Problem]:
    if not calls(code, call, *_CHOICES) or len(call.args) != 2 or call.keywords:
        return
    if any(_is_counted(code, each) for each in call.args) and all(code.likely(each).is_number for each in call.args):
        message = f"`{code.builtin(call)}` of a number that a Tensor decides fails, or silently zeroes gradients."
        # 1.9 cannot compare such a number either.
        repair = None if Compiler.V1_9 in code.target else partial(fix, call)
        yield Problem(call, message, repair, warns=PATTERN.warns if loses_gradient(code, call) else Compiler.OLD)


def _is_counted(code: Survey, value: ast.expr) -> bool:
    """Whether a number is calculated under a Tensor condition, and used after that branch or in a later round.

    Where each side only assigns a literal, the compiler goes on with each literal apart.
    """
    calculated = (each for each in origins(code, value) if number(each.value) is None)
    own = [test for test in code.tensor_tests_around(value) if not isinstance(code.parent(test), ast.While)]
    return any(test not in own for each in calculated for test in code.tensor_tests_around(each.node))


def fix(call: ast.Call, rewrite: Rewrite) -> None:
    code, (first, second) = rewrite.code, call.args
    for each in call.args:
        code.require(each, Kind.INT)
        if not (isinstance(each, ast.Name) or number(each) is not None):
            raise Refusal(f"{code.quote(each)} would be calculated twice")
    if not (partner := other_operand(code.parent(call), call)):
        raise Refusal("its result does not go straight into arithmetic with a Tensor")
    if not code.require(partner, Kind.TENSOR).dtype.startswith("float"):
        code.assume(f"This assumes that {code.quote(partner)} is a float Tensor, since some versions round an int one.")
    takeover.rely_on_plain_use(code, is_container=False)
    rewrite.replace(call, _CHOICES[code.builtin(call)], first=first, second=second)


PATTERN = Pattern(
    triggers=(ast.Call,),
    check=check,
    advice="Count in a Tensor, and call ops.maximum or ops.minimum.",
    fails=Compiler(0),
    warns=Compiler.OLD | Compiler.INTERPRETER,
)
