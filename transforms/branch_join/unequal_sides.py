"""The two sides of a Tensor condition give different types, dtypes or shapes."""

import ast
from collections.abc import Iterator
from itertools import permutations

from msfix.analysis.control import loops_around
from msfix.analysis.evidence import PROVED
from msfix.analysis.joins import JOIN_MESSAGES, Join, is_surely_joined, joins
from msfix.analysis.layouts import Layout
from msfix.analysis.loops import ending_tensor
from msfix.analysis.shapes import shapes
from msfix.analysis.survey import Survey
from msfix.analysis.values import Kind
from msfix.compilers import Compiler, since
from msfix.graph.scopes import Function
from msfix.rule import Pattern, Problem


def check(function: Function, code: Survey) -> Iterator[Problem]:
    for join in joins(code):
        yield from _mismatch(code, join)


def _mismatch(code: Survey, join: Join) -> Iterator[Problem]:
    sides = [side for side in join.sides if side.values]
    if len(sides) < 2:
        return
    last, where = sides[-1].node, f"on the two sides of {code.quote(join.test)}.{code.assumption(join.test)}"
    is_seen = not code.likely(join.test).assumed
    is_certain = is_surely_joined(code, join) and all(side.values.detail_basis == PROVED for side in sides)
    kinds = {kind for side in sides for kind in Kind if side.values.are(kind)}
    tensors = [side for side in sides if side.values.is_tensor]
    layouts = [shapes(code).of(side.source) for side in tensors] if len(tensors) > 1 else []
    if len(dtypes := sorted({side.values.dtype for side in tensors} - {""})) > 1:
        # From 2.8 on, `+=` keeps the dtype.
        is_updated = any(side.binding and isinstance(side.binding.statement, ast.AugAssign) for side in sides)
        is_certain &= not (is_updated and code.target & since("2.8"))
        yield Problem(last, f"{join.subject} is {' and '.join(dtypes)} {where}", certain=is_certain)
    elif is_seen and kinds >= {Kind.NONE, Kind.TENSOR}:
        message = f"{join.subject} is None and a Tensor {where}"
        yield Problem(last, message, fails=Compiler.NO_INTERPRETER, certain=is_certain)
    elif is_seen and kinds >= {Kind.INT, Kind.FLOAT}:
        message, advice = f"{join.subject} is an int and a float {where}", "Write both as floats."
        # New versions leave the two to Python, but not in a loop that stays rolled.
        is_rolled = any(ending_tensor(code, loop) for loop in loops_around(code.scope, join.node))
        warns = Compiler.ALL if is_rolled else Compiler(0)
        yield Problem(last, message, advice=advice, fails=Compiler.NO_INTERPRETER, certain=is_certain, warns=warns)
    elif is_seen and any(_has_other_shape(*pair) for pair in permutations(layouts, 2)):
        yield Problem(last, f"{join.subject} has different shapes {where}", fails=Compiler.V1_9, certain=False)


def _has_other_shape(first: Layout, second: Layout) -> bool:
    """Whether the shapes are known to differ, or the first is a reduction of what the second holds whole."""
    if first.has_known_shape and second.has_known_shape:
        return first.shape != second.shape
    return not first.shape and second.shape <= first.dtype


PATTERN = Pattern(
    triggers=(Function,),
    check=check,
    advice="Cast and broadcast so that both sides agree, or compute both and choose with ops.select.",
    messages=JOIN_MESSAGES,
)
