"""Any other call of a builtin that was measured to fail, or to give another value."""

import ast
from collections.abc import Iterator
from functools import cache, reduce
from operator import or_

from msfix import catalog
from msfix.analysis.survey import Survey
from msfix.compilers import Compiler
from msfix.rule import Pattern, Problem

from .measured import calls, failing, run_by_python

# Other patterns and rules know more of these than the sorts of their arguments.
_JUDGED_ELSEWHERE = ("any", "all", "dict", "map", "range", "reversed", "type")
# `filter` fails only where its test is on a Tensor, and `slice` only where it meets one.
_DECIDED_BY_USE = ("filter", "slice")
_KEEP_TENSOR = "Keep the value a Tensor, and change its dtype with `astype`."


@cache
def _wrong_on(builtin: str) -> Compiler:
    """The compilers that get some form of a builtin wrong, or hand it to the interpreter."""
    wrong = reduce(or_, (each.is_wrong for each in catalog.outcomes(f"builtins.{builtin}").values()), Compiler(0))
    return wrong | Compiler.INTERPRETER if Compiler.STRICT in wrong else wrong


def check(call: ast.Call, code: Survey) -> Iterator[Problem]:
    name = call.func.id if isinstance(call.func, ast.Name) else ""
    if name and _wrong_on(name) & code.target and name not in _JUDGED_ELSEWHERE and calls(code, call, name):
        yield Problem(
            call,
            f"This target does not support `{name}` of these operands.",
            advice=_KEEP_TENSOR if name in ("int", "float", "bool") else "",
            fails=failing(code, call),
            certain=name not in _DECIDED_BY_USE and not any(code.likely(each).assumed for each in call.args),
        )
        if name != "len":  # The compiler knows that its result is an int.
            yield from run_by_python(code, call)


PATTERN = Pattern(
    triggers=(ast.Call,),
    check=check,
    advice="Compute the value in `__init__` or in an `@ops.constexpr` function, or use one of mindspore.ops.",
    messages=(r"\b(sorted|slice|round|pow|filter|sum|int|float)(\(|')",),
)
