"""Where a counter meets a Tensor. A Python number leaves its partner's dtype alone, and the counter must do so too."""

import ast
from collections.abc import Collection

from msfix.analysis.control import names_read, only_decides
from msfix.analysis.flow import name_of
from msfix.analysis.layouts import Layout
from msfix.analysis.loops import range_arguments
from msfix.analysis.proof import Proof
from msfix.analysis.routes import Stop
from msfix.analysis.shapes import shapes
from msfix.analysis.values import Kind
from msfix.errors import Refusal
from msfix.graph.framework import FLOAT_DTYPES, NARROW_DTYPES
from msfix.graph.scopes import Binding
from msfix.rewrite.editor import Rewrite
from msfix.rewrite.pieces import Hole
from msfix.rewrite.seeds import handles


def cast_for(rewrite: Rewrite, stop: Stop, partner: ast.expr, dtype: str, tensors: Collection[str]) -> Hole:
    """The dtype to cast a counter to, or None if it needs no cast. `tensors` become Tensors by the same fix."""
    code, name = stop.code, stop.code.quote(partner)
    found, is_seeded = shapes(code), bool(names_read(partner) & set(tensors))
    # Beside a narrow Tensor, a Python int wraps round even in a comparison.
    is_narrow = any(value.dtype in NARROW_DTYPES for value in code.likely(partner))
    if dtype == "int64" and isinstance(stop.parent, ast.Compare) and not is_narrow:
        # Beside anything but a Tensor, the truth was a Python bool, which a use of its value can tell.
        if not is_seeded and not only_decides(code.scope, stop.parent):
            code.require(partner, Kind.TENSOR)
        elif not is_seeded and not code.proved(partner).are(Kind.TENSOR, Kind.INT, Kind.BOOL):
            code.assume(f"This assumes that {name} is no Python float, which a Tensor would round to float32.")
        return None
    layout = found.as_tensor(found.of(partner)) if is_seeded else found.of(partner)
    for basis in sorted(found.observed):
        code.rely_on(basis)
    if not is_seeded:
        code.require(partner, Kind.TENSOR)
    known = layout.known_dtype or code.proved(partner).dtype
    is_float = layout.is_float or known in FLOAT_DTYPES
    if dtype == "int64" and _divides(stop) and not is_float and known not in ("int32", "int64"):
        # Python divides narrow integers by the whole number, which a cast would wrap round.
        if not known:
            code.assume(f"This assumes that {name} holds floats.")
        return None
    # A float Tensor takes an int64 one as it takes an int.
    if dtype == "int64" and (is_float or known in ("int64", "bool_")):
        return None
    # A Python float is rounded to float32, even beside a float64 Tensor.
    if dtype == "float64" and known and (not is_float or known == "float64"):
        return rewrite.spell("mindspore.float32")
    for node, own, values in handles(code, [partner], code.scope.statement_of(partner) or ast.Pass()):
        own = found.as_tensor(own) if names_read(node) & set(tensors) else own
        if own.unpromoted.dtype == layout.unpromoted.dtype and (values.is_tensor or names_read(node) & set(tensors)):
            code.rely_on(values.basis)
            if not known:
                _require_room(stop, node, own, dtype)
            return rewrite.expression("$handle.dtype", handle=node)
    if known:
        return rewrite.spell(f"mindspore.{known}")
    code.assume(f"This assumes that {name} {'holds floats' if dtype == 'int64' else 'is float32'}.")
    return None if dtype == "int64" else rewrite.spell("mindspore.float32")


def _divides(stop: Stop) -> bool:
    return isinstance(stop.parent, ast.BinOp | ast.AugAssign) and isinstance(stop.parent.op, ast.Div)


def _require_room(stop: Stop, handle: ast.expr, layout: Layout, dtype: str) -> None:
    """A mask's dtype would lose the count, an integer's a fraction, and float64 the rounding of a Python float."""
    if dtype == "float64" or not layout.is_numeric:
        held = "is not a mask of bools" if dtype == "int64" else "holds floats of at most 32 bits"
        stop.code.assume(f"This assumes that {stop.code.quote(handle)} {held}.")


def is_row_index(stop: Stop) -> bool:
    """Whether a counter that is never negative indexes a Tensor. A negative one gets a wrong gradient."""
    code, node, parent = stop.code, stop.node, stop.parent
    item = code.parent(parent) if isinstance(parent, ast.Tuple) else parent
    if not isinstance(node, ast.Name) or not isinstance(item, ast.Subscript) or not isinstance(item.ctx, ast.Load):
        return False
    others = [each for each in getattr(item.slice, "elts", ()) if each is not node]
    if not all(isinstance(each, ast.Slice) for each in others) or not code.likely(item.value).is_tensor:
        return False
    if any(_may_be_negative(code, binding) for binding in code.scope.bindings.get(node.id, ())):
        return False
    if code.require(item.value, Kind.TENSOR).dtype == "bool_":
        raise Refusal(f"{code.quote(item)} is a row of a mask, which has no gradient under a Tensor index")
    if any(each.dtype == "bfloat16" for each in code.likely(item.value)):
        code.assume(f"This assumes a device that can index {code.quote(item.value)}, of bfloat16, with a Tensor.")
    code.rely_on_copy(item)
    return True


def _may_be_negative(code: Proof, binding: Binding) -> bool:
    match binding.value or binding.statement:
        case ast.BinOp(ast.Name(name), ast.Add(), step) | ast.AugAssign(ast.Name(name), ast.Add(), step):
            return name != name_of(binding) or not _is_natural(code, step)
        case ast.For() as loop if bounds := range_arguments(code, loop):
            return not _has_only_naturals(code, bounds)
    return not (binding.value and _is_natural(code, binding.value))


def _has_only_naturals(code: Proof, bounds: list[ast.expr]) -> bool:
    """Whether a range rises from zero or more, or falls to there."""
    if len(bounds) == 3 and (code.proved(bounds[2]).constant or 0) < 0:
        return code.proved(bounds[1]).constant == -1 or _is_natural(code, bounds[1])
    return len(bounds) == 1 or all(_is_natural(code, each) for each in (bounds[0], *bounds[2:]))


def _is_natural(code: Proof, node: ast.expr) -> bool:
    size = code.proved(node).constant
    return isinstance(size, int) and size >= 0
