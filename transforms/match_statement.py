"""`match` on literals becomes an `if` chain."""

import ast
from collections.abc import Iterator
from functools import partial

from msfix.analysis.code import Code
from msfix.analysis.effects import is_pure, is_stable
from msfix.errors import Refusal
from msfix.rewrite.legacy.editor import Rewrite
from msfix.rewrite.legacy.outline import Branch, Part, outline, render
from msfix.rewrite.legacy.precedence import Level, fit
from msfix.rule import Problem, Rule


def check(code: Code) -> Iterator[Problem]:
    for statement in code.nodes(ast.Match):
        yield Problem(statement, "Graph mode does not support `match`.", partial(fix, statement))


def fix(statement: ast.Match, rewrite: Rewrite) -> None:
    subject, setup = rewrite.text(statement.subject, level=Level.BIT_OR), []
    guards = [case.guard for case in statement.cases if case.guard]
    if not is_stable(rewrite.code, statement.subject) or not is_pure(rewrite.code, *guards):
        subject = rewrite.fresh("subject")
        setup.append(f"{subject} = {rewrite.text(statement.subject)}")
    chain: list[Part] = []
    for case in reversed(statement.cases):
        body, pattern = outline(rewrite, case.body), case.pattern
        if isinstance(pattern, ast.MatchAs) and not pattern.pattern and not (pattern.name and case.guard):
            tests, body = [], [f"{pattern.name} = {subject}", *body] if pattern.name else body
        else:
            tests = [_test(rewrite, pattern, subject)]
        if case.guard:
            tests = [fit(test, Level.AND) for test in (*tests, rewrite.text(case.guard))]
        remark = rewrite.remark(pattern.lineno) if case.body[0].lineno > pattern.lineno else ""
        chain = [Branch(" and ".join(tests), body, chain, remark=remark)] if tests else body
    rewrite.replace_block([statement], render(rewrite, [*setup, *chain]))


def _test(rewrite: Rewrite, pattern: ast.pattern, subject: str) -> str:
    match pattern:
        case ast.MatchValue(value):
            return f"{subject} == {rewrite.text(value)}"
        case ast.MatchSingleton(value):
            return f"{subject} is {value}"
        case ast.MatchOr(patterns):
            return " or ".join(_test(rewrite, each, subject) for each in patterns)
    raise Refusal(f"the pattern {rewrite.code.quote(pattern)} takes a value apart")


RULE = Rule(
    name="match-statement",
    summary="`match` in graph code",
    explanation="The compiler has no `match`. Patterns that are literals or dotted names mean the same as `==`.",
    advice="Write the cases as `if` and `elif`.",
    symptom="Unsupported statement 'Match'.",
    messages=("Unsupported statement 'Match'",),
    check=check,
    order=10,
)
