"""A method calls itself, which old compilers never finish resolving, however shallow the recursion is."""

import ast
from collections.abc import Iterator
from functools import partial

from msfix.analysis.survey import Survey
from msfix.analysis.values import Kind
from msfix.compilers import Compiler
from msfix.graph.scopes import Function
from msfix.rewrite.editor import Rewrite
from msfix.rule import Pattern, Problem

from . import inner_function, loops
from .calls import all_own_calls, deciding_tests


def check(function: Function, code: Survey) -> Iterator[Problem]:
    if function.receiver and code.target & Compiler.OLD and (calls := all_own_calls(code)):
        message = f"The method `{function.name}` calls itself, which makes this version compile without end."
        yield Problem(calls[0], message, partial(fix, calls))


def fix(calls: list[ast.Call], rewrite: Rewrite) -> None:
    loops.check_calls(rewrite.code, calls)
    for test in deciding_tests(rewrite.code, calls):
        if not rewrite.code.proved(test).are(Kind.BOOL):
            rewrite.code.assume(f"This assumes that no Tensor decides {rewrite.code.quote(test)}.")
    inner_function.write(rewrite, calls)


PATTERN = Pattern(
    triggers=(Function,),
    check=check,
    advice="Move the recursion into a function that is no method.",
    fails=Compiler.OLD,
)
