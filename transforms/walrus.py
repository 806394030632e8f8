"""`(a := b)` becomes an assignment before its statement."""

import ast
from collections.abc import Iterator
from functools import partial

from msfix.analysis.control import within
from msfix.analysis.survey import Survey
from msfix.errors import Refusal
from msfix.rewrite.editor import Rewrite
from msfix.rewrite.hoisting import hoist
from msfix.rule import Pattern, Problem, Rule

# Nesting keeps the short circuit without a placeholder value, and works under a Tensor too.
_NESTED = """
    if $first:
        if $others:
            $body
"""
_LOOP = """
    while $first:
        if $is_over:
            break
        $body
"""


def check(walrus: ast.NamedExpr, code: Survey) -> Iterator[Problem]:
    yield Problem(walrus, "Graph mode does not support `:=`.", partial(fix, walrus))


def fix(walrus: ast.NamedExpr, rewrite: Rewrite) -> None:
    scope = rewrite.code.scope
    if within(walrus.value, ast.NamedExpr):
        raise Refusal("it holds another `:=`")
    match statement := scope.statement_of(walrus):
        case ast.If(ast.BoolOp(ast.And(), [first, *others]), body, []) if not scope.contains(first, walrus):
            rewrite.replace(statement, _NESTED, first=first, others=rewrite.joined(ast.And(), others), body=body)
        case ast.While(ast.BoolOp(ast.And(), [first, second]), body, []) if scope.contains(second, walrus):
            rewrite.replace(statement, _LOOP, first=first, is_over=rewrite.negation(second), body=body)
        case _:
            hoist(rewrite, walrus, rewrite.assignment([walrus.target], walrus.value), walrus.target.id)


PATTERN = Pattern(
    triggers=(ast.NamedExpr,),
    check=check,
    advice="Assign the name in a statement of its own.",
    messages=("Unsupported expression 'NamedExpr'",),
)
RULE = Rule(
    name="walrus",
    summary="an assignment expression, `:=`",
    explanation="The compiler has no `:=`. The assignment moves before its statement, under the same conditions.",
    symptom="Unsupported expression 'NamedExpr'.",
    patterns=(PATTERN,),
    order=10,
    one_at_a_time=True,
)
