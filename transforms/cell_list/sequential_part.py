"""A slice of a SequentialCell, and for old versions an index too, is taken from its `cell_list`.

A slice is a new SequentialCell. Made in the graph, it gives its layers no gradient.
"""

import ast
from collections.abc import Iterator
from functools import partial

from msfix.analysis.callees import SEQUENTIAL
from msfix.analysis.interpreter import loses_gradient
from msfix.analysis.survey import Survey
from msfix.compilers import Compiler
from msfix.errors import Refusal
from msfix.graph.referents import made_by
from msfix.rewrite.editor import Rewrite
from msfix.rule import Pattern, Problem


def check(part: ast.Subscript, code: Survey) -> Iterator[Problem]:
    is_slice = isinstance(part.slice, ast.Slice)
    if not (is_slice or code.target & Compiler.OLD):
        return
    referents = code.resolve(part.value)
    if any(found := [made_by(each) == SEQUENTIAL for each in code.facts.callees.products(referents)]):
        message = f"Taking a part of the SequentialCell {code.quote(part.value)} fails, or silently zeroes gradients."
        warns = Compiler.ALL if is_slice and loses_gradient(code, part) else Compiler(0)
        is_certain = all(made_by(each) == SEQUENTIAL for each in referents)
        yield Problem(
            part, message, partial(fix, part, all(found)), fails=Compiler.OLD, warns=warns, certain=is_certain
        )


def fix(part: ast.Subscript, is_sure: bool, rewrite: Rewrite) -> None:
    code = rewrite.code
    if not is_sure:
        raise Refusal(f"{code.quote(part.value)} may be no SequentialCell")
    if not isinstance(part.slice, ast.Slice):
        code.assume(f"This assumes that no other code assigns {code.quote(part.value)}, or one of its layers by name.")
    elif isinstance(code.parent(part), ast.For | ast.comprehension):
        code.assume("The slice renamed the Parameters of its layers in PyNative mode, and no longer does.")
    else:
        raise Refusal("the slice is used as a Cell")
    rewrite.replace(part.value, "$layers.cell_list", layers=part.value)


PATTERN = Pattern(
    triggers=(ast.Subscript,),
    check=check,
    advice="Take the layers from `cell_list`, and call them one by one.",
    fails=Compiler.OLD,
    warns=Compiler.ALL,
    messages=(r"(?s)'getitem'.*\bFunc",),
)
