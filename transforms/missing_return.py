"""A function without a last `return` gets one."""

import ast
from collections.abc import Iterator
from functools import partial

from msfix.analysis.callees import Hook
from msfix.analysis.control import is_endless
from msfix.analysis.survey import Survey
from msfix.compilers import Compiler
from msfix.errors import Refusal
from msfix.graph.scopes import Function
from msfix.rewrite.editor import Rewrite
from msfix.rule import Pattern, Problem, Rule


def check(function: Function, code: Survey) -> Iterator[Problem]:
    body = function.body
    never_returns = not code.nodes(ast.Return) and not any(isinstance(each, ast.Raise | ast.Pass) for each in body)
    if body and (never_returns or is_endless(body[-1])) and not function.is_generator:
        message = f"1.9 wants `{function.name}` to end with a `return`."
        drops = _dropping_a_loop(code) if never_returns else Compiler(0)
        if drops:
            message = f"`{function.name}` returns nothing, and then this target rejects it or skips its loop."
        yield Problem(function.node, message, partial(fix, function), fails=Compiler.V1_9, warns=drops)


def _dropping_a_loop(code: Survey) -> Compiler:
    """The later compilers that mishandle a loop with side effects in a function without a result."""
    loops = [loop for loop in code.nodes(ast.For, ast.While) if not code.is_pure(loop)]
    if any(isinstance(loop, ast.While) and code.tensor_bound(loop) for loop in loops):
        return Compiler.V2_0 | Compiler.STRICT
    return Compiler.V2_0 if loops else Compiler(0)


def fix(function: Function, rewrite: Rewrite) -> None:
    code = rewrite.code
    if code.nodes(ast.Return) or code.is_pure(*function.body):
        rewrite.insert_after(function.body[-1], "return None")
        return
    # 1.9 silently drops all effects of a function that returns None.
    if any(map(code.tensor_bound, code.nodes(ast.While))):
        raise Refusal("1.9 drops a loop that a Tensor ends, with all its effects, where the result is a constant")
    calls = code.require_callers(function)
    is_hooked = any(isinstance(each, Hook) for call, scope in calls for each in code.at(scope).callees(call))
    if not calls or is_hooked or not all(isinstance(scope.parent_of(call), ast.Expr) for call, scope in calls):
        code.assume("It now returns True, since 1.9 drops the effects of a function that returns None.")
    rewrite.insert_after(function.body[-1], "return True")


PATTERN = Pattern(
    triggers=(Function,),
    check=check,
    advice="End the function with a `return` of a value that it computes.",
    fails=Compiler.V1_9,
    warns=Compiler.V2_0 | Compiler.STRICT,
    messages=("must has 'return' statement",),
)
RULE = Rule(
    name="missing-return",
    summary="a compiled function that does not end with `return`",
    explanation="1.9 needs a `return` at the end of every compiled function, even after `while True`. It "
    "silently drops the updates of a function that returns None, so one with side effects returns True.",
    symptom="Function must has 'return' statement",
    patterns=(PATTERN,),
    order=95,
)
