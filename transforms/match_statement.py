"""`match` on literals becomes an `if` chain."""

import ast
from collections.abc import Iterator
from functools import partial

from msfix.analysis.code import Code
from msfix.analysis.effects import is_pure, is_stable
from msfix.errors import Refusal
from msfix.rewrite.editor import Rewrite
from msfix.rewrite.outline import Branch, Part, outline, render
from msfix.rewrite.precedence import Level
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
        body = outline(rewrite, case.body)
        if (
            isinstance(case.pattern, ast.MatchAs)
            and not case.pattern.pattern
            and not (case.pattern.name and case.guard)
        ):
            tests, body = [], [f"{case.pattern.name} = {subject}"] * bool(case.pattern.name) + body
        else:
            tests = [_test(rewrite, case.pattern, subject)]
        if case.guard:
            tests = [
                *(f"({test})" if " or " in test else test for test in tests),
                rewrite.text(case.guard, level=Level.AND),
            ]
        chain = (
            [
                Branch(
                    " and ".join(tests),
                    body,
                    chain,
                    remark=rewrite.remark(case.pattern.lineno) if case.body[0].lineno > case.pattern.lineno else "",
                )
            ]
            if tests
            else body
        )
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
