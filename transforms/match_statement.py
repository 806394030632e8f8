"""`match` on literals becomes an `if` chain."""

import ast
from collections.abc import Iterator
from functools import partial

from msfix.analysis.control import names_bound, names_read, within
from msfix.analysis.survey import Survey
from msfix.errors import Refusal
from msfix.rewrite.editor import Rewrite
from msfix.rewrite.pieces import Block, Expression, Hole
from msfix.rule import Pattern, Problem, Rule

_CASE = """
    if $test:
        $body
    else:
        $others
"""


def check(statement: ast.Match, code: Survey) -> Iterator[Problem]:
    yield Problem(statement, "Graph mode does not support `match`.", partial(fix, statement))


def fix(statement: ast.Match, rewrite: Rewrite) -> None:
    code, cases = rewrite.code, statement.cases
    subject: Hole = statement.subject
    setup: Block = []
    guards = [case.guard for case in cases if case.guard]
    rebound = names_bound(guards) | {each.name for each in within(statement, ast.MatchAs)}
    if not code.is_stable(statement.subject) or not code.is_pure(*guards) or rebound & names_read(statement.subject):
        subject = rewrite.fresh("subject")
        setup = rewrite.assignment([subject], statement.subject)
    chain: Block = []
    lines_above: list[ast.AST] = [statement.subject, *(case.body[-1] for case in cases)]
    for case, above in reversed(list(zip(cases, lines_above, strict=False))):
        body = rewrite.notes_between(above, case.body[0]) + rewrite.block(case.body)
        match case:
            case ast.match_case(ast.MatchAs(None, name), guard):
                capture = rewrite.assignment([name], subject) if name else []
                chain = capture + (rewrite.statements(_CASE, test=guard, body=body, others=chain) if guard else body)
            case ast.match_case(pattern, guard):
                tests: list[Hole] = [_test(rewrite, pattern, subject), *filter(None, [guard])]
                chain = rewrite.statements(_CASE, test=rewrite.joined(ast.And(), tests), body=body, others=chain)
    rewrite.replace(statement, setup + chain)


def _test(rewrite: Rewrite, pattern: ast.pattern, subject: Hole) -> Expression:
    match pattern:
        case ast.MatchValue(value):
            return rewrite.expression("$subject == $value", subject=subject, value=value)
        case ast.MatchSingleton(singleton):
            return rewrite.expression("$subject is $value", subject=subject, value=singleton)
        case ast.MatchOr(patterns):
            return rewrite.joined(ast.Or(), [_test(rewrite, each, subject) for each in patterns])
    raise Refusal(f"the pattern {rewrite.code.quote(pattern)} takes a value apart")


PATTERN = Pattern(
    triggers=(ast.Match,),
    check=check,
    advice="Write the cases as `if` and `elif`.",
    messages=("Unsupported statement 'Match'",),
)
RULE = Rule(
    name="match-statement",
    summary="`match` in graph code",
    explanation="The compiler has no `match`. Patterns that are literals or dotted names mean the same as `==`.",
    symptom="Unsupported statement 'Match'.",
    patterns=(PATTERN,),
    order=10,
)
