"""A function without a last `return` gets one."""

import ast
from collections.abc import Iterator

from msfix.analysis.code import Code
from msfix.analysis.control import is_endless
from msfix.compilers import Compiler
from msfix.rule import Problem, Rule


def check(code: Code) -> Iterator[Problem]:
    body = code.scope.body
    never_returns = not code.nodes(ast.Return) and not any(isinstance(each, ast.Raise | ast.Pass) for each in body)
    if body and (never_returns or is_endless(body[-1])) and not code.function.is_generator:
        message = f"1.9 wants `{code.scope.name}` to end with a `return`."
        yield Problem(code.scope.node, message, lambda rewrite: rewrite.insert_after(body[-1], "return None"))


RULE = Rule(
    name="missing-return",
    summary="a compiled function that does not end with `return`",
    explanation="1.9 needs a `return` at the end of every compiled function, even after `while True`.",
    advice="End the function with a `return`.",
    symptom="Function must has 'return' statement",
    messages=("must has 'return' statement",),
    check=check,
    fails=Compiler.V1_9,
    order=95,
)
