"""`a: T = b` becomes `a = b`."""

import ast
from collections.abc import Iterator
from functools import partial

from msfix.analysis.code import Code
from msfix.compilers import Compiler
from msfix.rewrite.editor import Rewrite
from msfix.rule import Problem, Rule


def check(code: Code) -> Iterator[Problem]:
    for statement in code.nodes(ast.AnnAssign):
        yield Problem(statement, "This version does not support an annotated assignment.", partial(fix, statement))


def fix(statement: ast.AnnAssign, rewrite: Rewrite) -> None:
    if statement.value:
        source = rewrite.source
        equals = source.text.index("=", source.span(statement.annotation)[1])
        rewrite.edit(source.span(statement)[0], equals, f"{rewrite.text(statement.target)} ")
    else:
        rewrite.remove(statement)


RULE = Rule(
    name="annotated-assignment",
    summary="an assignment with a type annotation",
    explanation="Old compilers reject an annotation on a variable. Those on parameters and results are fine.",
    advice="Drop the annotation.",
    symptom="Unsupported statement 'AnnAssign'.",
    messages=("Unsupported statement 'AnnAssign'",),
    check=check,
    fails=Compiler.OLD,
    order=10,
)
