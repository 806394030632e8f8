"""`try` with only a `finally` becomes its statements in a row."""

import ast
from collections.abc import Iterator
from functools import partial

from msfix.analysis.code import Code
from msfix.analysis.control import jumps, within
from msfix.errors import Refusal
from msfix.rewrite.legacy.editor import Rewrite
from msfix.rewrite.legacy.outline import Part, outline, render
from msfix.rewrite.legacy.precedence import Level
from msfix.rule import Problem, Rule


def check(code: Code) -> Iterator[Problem]:
    for statement in code.nodes(ast.Try):
        if not statement.handlers:
            unsafe = "the `finally` block no longer runs after an exception."
            yield Problem(statement, "Graph mode does not support `try`.", partial(fix, statement), unsafe)
    for handled in (*code.nodes(ast.TryStar), *(each for each in code.nodes(ast.Try) if each.handlers)):
        yield Problem(handled, "Graph mode does not support `try`, and a graph cannot catch an exception.")


def fix(statement: ast.Try, rewrite: Rewrite) -> None:
    *body, last = statement.body
    ending: list[Part] = []
    kept: list[Part] = []
    if isinstance(last, ast.Return) and last.value:
        result = rewrite.fresh("result")
        kept, ending = [f"{result} = {rewrite.text(last.value, level=Level.TUPLE)}"], [f"return {result}"]
    else:
        body.append(last)
    if within(body, ast.Return) or jumps(body, ast.Break, ast.Continue):
        raise Refusal("the block can be left in the middle")
    parts = [*outline(rewrite, body), *kept, *outline(rewrite, statement.finalbody), *ending]
    rewrite.replace_block([statement], render(rewrite, parts))


RULE = Rule(
    name="try-statement",
    summary="`try` in graph code",
    explanation="A graph has no exceptions, so the compiler has no `try`.",
    advice="Test with `if` for the case that would raise, or move the `try` to `__init__` or around the network's "
    "call.",
    symptom="Unsupported statement 'Try'.",
    messages=("Unsupported statement 'Try(Star)?'",),
    check=check,
    order=10,
)
