"""A mask that a Tensor counter indexes: a read has no gradient on booleans, and a slice needs constant bounds."""

import ast
from collections.abc import Iterator
from functools import partial

from ...analysis.control import loops_around, names_bound, names_read
from ...analysis.survey import Survey
from ...analysis.values import Kind
from ...errors import Refusal
from ...rewrite.editor import Rewrite
from ...rule import Pattern, Problem

_ITEM = "mindspore.ops.stop_gradient($item)"
_LISTED_ITEM = "mindspore.ops.stop_gradient(mindspore.Tensor($mask)[$index])"
_POSITIONS = "mindspore.ops.arange($tensor.shape[$axis]).reshape((-1,) + (1,) * ($tensor.ndim - $axes))"
_FILLED = "$tensor[...] = mindspore.ops.where($inside, $value, $tensor)"


def check(node: ast.Subscript, code: Survey) -> Iterator[Problem]:
    loops = [loop for loop in loops_around(code.scope, node) if isinstance(loop, ast.While)]
    if not names_read(node.slice) & names_bound(loops):
        return
    mask, statement = code.likely(node.value), code.parent(node)
    if isinstance(statement, ast.Assign) and statement.targets == [node]:
        yield Problem(node, "Graph mode cannot slice up to a Tensor.", partial(fill_by_position, node, statement))
    elif isinstance(node.ctx, ast.Load):
        if mask.may_be(Kind.TENSOR, Kind.UNKNOWN) and mask.dtype in ("", None, "bool_"):
            yield Problem(node, "A mask's item has no gradient under a Tensor index.", partial(read, node, _ITEM))
        if mask.may_be(Kind.SEQUENCE) and mask.items.are(Kind.BOOL, Kind.INT, Kind.FLOAT):
            yield Problem(node, "Graph mode cannot index a list with a Tensor.", partial(read, node, _LISTED_ITEM))


def read(node: ast.Subscript, form: str, rewrite: Rewrite) -> None:
    rewrite.replace(node, form, item=node, mask=node.value, index=node.slice)


def fill_by_position(node: ast.Subscript, statement: ast.Assign, rewrite: Rewrite) -> None:
    """`mask[:, :i] = 1` sets the places whose position on that axis is below `i`."""
    *leading, last = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
    if not isinstance(last, ast.Slice) or last.step or any(ast.unparse(each) != ":" for each in leading):
        raise Refusal("it is no plain slice of one axis")
    if any(isinstance(bound, ast.UnaryOp) for bound in (last.lower, last.upper)):
        raise Refusal("it counts from the end")
    tensor, positions = node.value, rewrite.fresh("positions")
    bounds = [(last.lower, ">="), (last.upper, "<")]
    tests = [rewrite.expression(f"$left {sign} $right", left=positions, right=each) for each, sign in bounds if each]
    inside = tests[0] if len(tests) == 1 else rewrite.expression("mindspore.ops.logical_and($tests)", tests=tests)
    numbered = rewrite.expression(_POSITIONS, tensor=tensor, axis=len(leading), axes=len(leading) + 1)
    filled = rewrite.statements(_FILLED, tensor=tensor, inside=inside, value=statement.value)
    rewrite.replace(statement, rewrite.assignment([positions], numbered) + filled)


PATTERN = Pattern((ast.Subscript,), check, "Compare the positions with the counter, and choose with `ops.where`.")
