"""`try` with only a `finally` becomes its statements in a row."""

import ast
from collections.abc import Iterator
from functools import partial

from msfix.analysis.control import jumps, within
from msfix.analysis.survey import Survey
from msfix.errors import Refusal
from msfix.rewrite.editor import Rewrite
from msfix.rule import Pattern, Problem, Rule


def check(statement: ast.Try | ast.TryStar, code: Survey) -> Iterator[Problem]:
    if statement.handlers:
        yield Problem(statement, "Graph mode does not support `try`, and a graph cannot catch an exception.")
    else:
        yield Problem(statement, "Graph mode does not support `try`.", partial(fix, statement))


def fix(statement: ast.Try | ast.TryStar, rewrite: Rewrite) -> None:
    rewrite.code.assume("The `finally` block no longer runs after an exception.")
    last = statement.body[-1]
    returned = last.value if isinstance(last, ast.Return) else None
    inside = statement.body[:-1] if returned else statement.body
    if within(inside, ast.Return) or jumps(inside, ast.Break, ast.Continue):
        raise Refusal("the block can be left in the middle")
    ending = rewrite.notes_between(last, statement.finalbody[0]) + rewrite.block(statement.finalbody)
    if returned:
        result = rewrite.fresh("result")
        rewrite.replace(last, rewrite.assignment([result], returned))
        ending += rewrite.statements("return $result", result=result)
    rewrite.replace(statement, rewrite.block(statement.body) + ending)


PATTERN = Pattern(
    triggers=(ast.Try, ast.TryStar),
    check=check,
    advice="Test with `if` for the case that would raise, or move the `try` to `__init__` or around the network's "
    "call.",
    messages=("Unsupported statement 'Try(Star)?'",),
)
RULE = Rule(
    name="try-statement",
    summary="`try` in graph code",
    explanation="A graph has no exceptions, so the compiler has no `try`.",
    symptom="Unsupported statement 'Try'.",
    patterns=(PATTERN,),
    order=10,
)
