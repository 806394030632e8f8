"""A function calls itself until a Tensor says stop."""

import ast
from collections.abc import Iterator
from functools import partial

from msfix.analysis.proof import Proof
from msfix.analysis.survey import Survey
from msfix.errors import Refusal
from msfix.graph.scopes import Function
from msfix.rewrite.editor import Rewrite
from msfix.rule import Pattern, Problem

from . import inner_function, loops
from .calls import ADVICE, MESSAGES, own_calls, tensor_test


def check(function: Function, code: Survey) -> Iterator[Problem]:
    calls = own_calls(code)
    if not calls or not (test := tensor_test(code, calls)):
        return
    if function.receiver:
        why = "exceeds the call depth limit"
    elif inner_function.calls_twice(function, calls):
        why = "may hang, since one level makes several calls"
    elif any(inner_function.branches_after(function, call) for call in calls):
        why = "2.5 and later reject where a branch follows the call"
    elif isinstance(function.parent, Function) and not _has_safe_loop(code, calls):
        return  # An inner function compiles, and is the repair where there is no loop.
    else:
        why = "some versions reject or compute wrongly"
    assumption = code.assumption(test)
    message = f"`{function.name}` calls itself until a Tensor says stop, which {why}.{assumption}"
    yield Problem(calls[0], message, partial(fix, calls), certain=bool(function.receiver) and not assumption)


def _has_safe_loop(code: Survey, calls: list[ast.Call]) -> bool:
    proof = Proof(code.facts, code.scope)
    try:
        loops.choose(proof, calls)
    except Refusal:
        return False
    return not proof.assumptions


def fix(calls: list[ast.Call], rewrite: Rewrite) -> None:
    loops.check_calls(rewrite.code, calls)
    try:
        write_loop = loops.choose(rewrite.code, calls)
    except Refusal:
        if not rewrite.code.function.receiver:
            raise
        inner_function.write_for_tensor_depth(rewrite, calls)
    else:
        write_loop(rewrite)


PATTERN = Pattern(triggers=(Function,), check=check, advice=ADVICE, messages=(*MESSAGES, "Side effect is undetectable"))
