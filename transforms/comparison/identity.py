"""`a is b` becomes `a == b`."""

import ast
from collections.abc import Iterator
from functools import partial

from msfix.analysis.proof import Proof
from msfix.analysis.survey import Survey
from msfix.analysis.values import Kind
from msfix.compilers import Compiler, until
from msfix.graph.framework import DTYPES
from msfix.rewrite.editor import Rewrite
from msfix.rule import Pattern, Problem


def check(test: ast.Compare, code: Survey) -> Iterator[Problem]:
    match test:
        case ast.Compare(_, _, [ast.Constant(bool() | None)]):
            pass
        case ast.Compare(_, [ast.Is() | ast.IsNot()], [other]) if not code.likely(other).are(Kind.NONE, Kind.BOOL):
            message = "This version supports `is` only with None, True and False."
            yield Problem(
                test, message, partial(fix, test), certain=not code.likely(other).may_be(Kind.NONE, Kind.BOOL)
            )


def fix(test: ast.Compare, rewrite: Rewrite) -> None:
    code, [operator], [other] = rewrite.code, test.ops, test.comparators
    if not all(_is_original_dtype(code, each) for each in (test.left, other)):
        code.assume("`==` also holds for an equal value that is another object.")
    template = "$one == $other" if isinstance(operator, ast.Is) else "$one != $other"
    rewrite.replace(test, template, one=test.left, other=other)


def _is_original_dtype(code: Proof, node: ast.expr) -> bool:
    """MindSpore's own, or a Tensor's. One that an object keeps is another object after `deepcopy` or `pickle`."""
    match node:
        case ast.Attribute(owner, "dtype") if code.likely(owner).is_tensor:
            return True
        case ast.Attribute(owner) if not code.external(owner):
            return False
        case ast.Name() if code.flow.is_local(node):
            return False
    name = code.external(node)
    return name.startswith("mindspore.") and name.rpartition(".")[2] in DTYPES


PATTERN = Pattern(
    triggers=(ast.Compare,),
    check=check,
    advice="Compare the values with `==`.",
    fails=until("2.1"),
    # 2.2 also takes a type.
    warns=Compiler.V2_2,
    messages=("For syntax like 'a is",),
)
