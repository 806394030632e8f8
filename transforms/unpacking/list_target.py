"""`[a, b] = pair` becomes `a, b = pair`."""

import ast
from collections.abc import Iterator
from functools import partial

from msfix.analysis.survey import Survey
from msfix.compilers import Compiler
from msfix.rewrite.editor import Rewrite
from msfix.rule import Pattern, Problem


def check(target: ast.List, code: Survey) -> Iterator[Problem]:
    if isinstance(target.ctx, ast.Store):
        yield Problem(target, "This version does not unpack into a list.", partial(fix, target))


def fix(target: ast.List, rewrite: Rewrite) -> None:
    rewrite.replace(target, "$targets," if len(target.elts) > 1 else "($targets,)", targets=target.elts)


PATTERN = Pattern(
    triggers=(ast.List,),
    check=check,
    advice="Leave the brackets out.",
    fails=Compiler.OLD,
    messages=("but got <class 'ast.List'>",),
)
