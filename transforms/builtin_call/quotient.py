"""`divmod(a, b)` becomes `a // b, a % b`."""

import ast
from collections.abc import Iterator
from functools import partial

from msfix.analysis.survey import Survey
from msfix.compilers import Compiler
from msfix.rewrite.editor import Rewrite
from msfix.rule import Pattern, Problem

from .measured import calls, failing, run_by_python


def check(call: ast.Call, code: Survey) -> Iterator[Problem]:
    if calls(code, call, "divmod") and len(call.args) == 2:
        fails = failing(code, call)
        # 2.0 makes the call, but gives a Tensor that cannot be unpacked.
        warns = Compiler.V2_0 if fails else Compiler(0)
        yield Problem(call, "This target does not support `divmod`.", partial(fix, call), fails=fails, warns=warns)
        yield from run_by_python(code, call, partial(fix, call))


def fix(call: ast.Call, rewrite: Rewrite) -> None:
    rewrite.code.require_pure(*call.args)  # Each is evaluated twice.
    rewrite.replace(call, "$left // $right, $left % $right", left=call.args[0], right=call.args[1])


PATTERN = Pattern(
    triggers=(ast.Call,),
    check=check,
    advice="Keep the operands in variables, and use `//` and `%`.",
    fails=Compiler.NO_INTERPRETER,
    warns=Compiler.ALL,
    messages=(r"\bdivmod\(",),
)
