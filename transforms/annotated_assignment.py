"""`a: T = b` becomes `a = b`."""

import ast
from collections.abc import Iterator
from functools import partial

from msfix.analysis.survey import Survey
from msfix.compilers import until
from msfix.rewrite.editor import Rewrite
from msfix.rule import Pattern, Problem, Rule


def check(statement: ast.AnnAssign, code: Survey) -> Iterator[Problem]:
    yield Problem(statement, "This version does not support an annotated assignment.", partial(fix, statement))


def fix(statement: ast.AnnAssign, rewrite: Rewrite) -> None:
    if statement.value:
        rewrite.replace(statement, "$target = $value", target=statement.target, value=statement.value)
    else:
        rewrite.remove(statement)


PATTERN = Pattern(
    triggers=(ast.AnnAssign,),
    check=check,
    advice="Drop the annotation.",
    fails=until("2.2"),
    messages=("Unsupported statement 'AnnAssign'",),
)
RULE = Rule(
    name="annotated-assignment",
    summary="an assignment with a type annotation",
    explanation="Old compilers reject an annotation on a variable. Those on parameters and results are fine.",
    symptom="Unsupported statement 'AnnAssign'.",
    patterns=(PATTERN,),
    order=10,
)
