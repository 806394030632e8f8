"""`x[mask] = values` becomes an operation on the whole of `x`, whose shape does not depend on the mask."""

import ast
from collections.abc import Iterator
from functools import partial

from ...analysis.control import same, within
from ...analysis.survey import Survey
from ...analysis.values import Kind
from ...rewrite.editor import Rewrite
from ...rewrite.pieces import Expression
from ...rule import Pattern, Problem

_MESSAGE = "Graph mode cannot assign these values through a mask."
# One value for each place that the mask selects, or else values that are broadcast to all of them.
_SCATTERED = "$tensor.masked_scatter($mask, $values)"
_BROADCAST = "mindspore.ops.where($mask, $values, $tensor)"

Assignment = ast.Assign | ast.AugAssign


def check(statement: Assignment, code: Survey) -> Iterator[Problem]:
    match statement:
        case ast.Assign([ast.Subscript() as target]) | ast.AugAssign(ast.Subscript() as target):
            if not _may_be_mask(target.slice, code):
                return
            is_whole = isinstance(statement, ast.AugAssign) or _selections(statement.value, target.slice)
            is_broadcast = is_whole or _rank(statement.value, code) == 0
            own, wanted = _rank(target.slice, code), _rank(target.value, code)
            missing = None if own is None or wanted is None else wanted - own
            for form in [_BROADCAST] if is_broadcast else [_SCATTERED, _BROADCAST]:
                yield Problem(statement, _MESSAGE, partial(fix, statement, target, form, missing))


def _may_be_mask(index: ast.expr, code: Survey) -> bool:
    found = code.likely(index)
    may_be_tensor = found.may_be(Kind.TENSOR, Kind.UNKNOWN) and not isinstance(index, ast.Slice | ast.Tuple)
    return may_be_tensor and found.dtype in ("", None, "bool_")


def _rank(node: ast.expr, code: Survey) -> int | None:
    if not isinstance(node, ast.Compare | ast.BinOp | ast.UnaryOp):
        return 0 if code.likely(node).is_number else code.likely(node).rank
    ranks = [_rank(each, code) for each in ast.iter_child_nodes(node) if isinstance(each, ast.expr)]
    return None if None in ranks else max(rank or 0 for rank in ranks)


def _selections(value: ast.expr, mask: ast.expr) -> list[ast.Subscript]:
    return [node for node in within(value, ast.Subscript) if same(node.slice, mask)]


def fix(statement: Assignment, target: ast.Subscript, form: str, missing_axes: int | None, rewrite: Rewrite) -> None:
    """The Tensor is still changed in place, so its other names see the new values as they did."""
    tensor, mask = target.value, target.slice
    values = rewrite.copy(statement.value, {each: each.value for each in _selections(statement.value, mask)})
    if isinstance(statement, ast.AugAssign):
        values = rewrite.operation(tensor, statement.op, values)
    new = rewrite.expression(form, tensor=tensor, mask=_aligned(rewrite, mask, tensor, missing_axes), values=values)
    rewrite.replace(statement, "$tensor[...] = $new", tensor=tensor, new=new)


def _aligned(rewrite: Rewrite, mask: ast.expr, tensor: ast.expr, missing_axes: int | None) -> Expression:
    """An index selects along the first axes, and broadcasting starts at the last."""
    if missing_axes is None:
        template = "$mask.reshape($mask.shape + (1,) * ($tensor.ndim - $mask.ndim))"
        return rewrite.expression(template, mask=mask, tensor=tensor)
    aligned = rewrite.copy(mask)
    for _ in range(missing_axes):
        aligned = rewrite.expression("$mask[..., None]", mask=aligned)
    return aligned


PATTERN = Pattern((ast.Assign, ast.AugAssign), check, "Compute all values, and choose with `ops.where`.")
