"""`(a := b)` becomes an assignment before its statement."""

import ast
from collections.abc import Iterator
from functools import partial

from msfix.analysis.code import Code
from msfix.analysis.control import within
from msfix.errors import Refusal
from msfix.rewrite.legacy.editor import Rewrite
from msfix.rewrite.legacy.hoisting import hoist
from msfix.rewrite.legacy.outline import Branch, header_remark, outline, render
from msfix.rewrite.legacy.precedence import Level
from msfix.rule import Problem, Rule


def check(code: Code) -> Iterator[Problem]:
    for walrus in code.nodes(ast.NamedExpr):
        yield Problem(walrus, "Graph mode does not support `:=`.", partial(fix, walrus))


def fix(walrus: ast.NamedExpr, rewrite: Rewrite) -> None:
    code = rewrite.code
    if within(walrus.value, ast.NamedExpr):
        raise Refusal("it holds another `:=`")
    match statement := code.scope.statement_of(walrus):
        case ast.If(ast.BoolOp(ast.And(), [first, *others]), body, []) if not (
            code.scope.contains(first, walrus) or code.is_elif(statement)
        ):
            # Nesting keeps the short circuit without a placeholder value, and works under a Tensor too.
            tests = " and ".join(rewrite.text(each, level=Level.NOT) for each in others)
            inner = Branch(tests, outline(rewrite, body), remark=header_remark(rewrite, statement))
            rewrite.replace_block([statement], render(rewrite, [Branch(rewrite.text(first), [inner])]))
        case _:
            hoist(rewrite, walrus, [f"{walrus.target.id} = {rewrite.text(walrus.value)}"], walrus.target.id)


RULE = Rule(
    name="walrus",
    summary="an assignment expression, `:=`",
    explanation="The compiler has no `:=`. The assignment moves before its statement, under the same conditions.",
    advice="Assign the name in a statement of its own.",
    symptom="Unsupported expression 'NamedExpr'.",
    messages=("Unsupported expression 'NamedExpr'",),
    check=check,
    order=10,
    one_at_a_time=True,
)
