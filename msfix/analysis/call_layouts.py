"""The shape and dtype that one of MindSpore's operations gives, in terms of those of its operands."""

import ast
from collections.abc import Callable
from functools import reduce
from operator import or_

from .. import catalog
from ..graph.calls import passed_values
from ..graph.framework import words
from ..graph.referents import Instance
from .callees import has_star, outside_name
from .code import Code
from .layouts import Layout
from .library import RESHAPES
from .values import Kind

Read = Callable[[ast.expr], Layout]

_CASTS = words("astype cast to")
_CHOICES = words("where select")
_SUMS = words("sum cumsum")
_BROADCASTS = words("add sub mul maximum minimum clip clamp clipbyvalue softmax logsoftmax")
_KEEP_DTYPE = RESHAPES | words("mean reducesum reducemean reducemax reducemin amax amin broadcastto")


def layout_of_call(code: Code, call: ast.Call, read: Read, opaque: Layout) -> Layout:
    """`read` gives the layout of an operand. What does not follow from those is taken from `opaque`."""
    operation = code.operation(call)
    api, given = _operands(code, call)
    if not api or not given or has_star(call):
        return opaque
    first = read(given[0])
    if operation in _CASTS and len(given) == 2:
        return Layout(first.shape, _owner_of_dtype(given[1], read, opaque).dtype)
    if operation in ("zeros", "ones") and len(given) == 2:
        return Layout(_owner_of_shape(given[0], read, opaque).shape, _owner_of_dtype(given[1], read, opaque).dtype)
    if first.number or any(keyword.arg == "dtype" for keyword in call.keywords):
        return opaque
    if operation in _CHOICES and len(call.args) == 3:
        chosen = read(given[1]) | read(given[2])
        return opaque if chosen.number else chosen | first.of_shape
    if operation in _BROADCASTS:
        return reduce(or_, (read(each) for each in given if not code.likely(each).are(Kind.NONE)))

    # The catalog's rules were measured with one operand and no options.
    is_alone = len(given) == 1 and not _is_configured(code, call)
    shape_rule, dtype_rule = (api.shape, api.dtype) if is_alone else ("", "")
    shape = {"same": first.shape, "scalar": frozenset()}.get(shape_rule, opaque.shape)
    if operation in _SUMS and len(given) <= 2:
        return Layout(shape, first.promoted(None).dtype)
    if operation in _KEEP_DTYPE or dtype_rule == "same":
        return Layout(shape, first.dtype)
    if operation == "matmul" and len(given) == 2:
        return Layout(shape, (first | read(given[1])).dtype)
    return Layout(shape, first.promoted(Kind.FLOAT).dtype if dtype_rule == "float" else opaque.dtype)


def _operands(code: Code, call: ast.Call) -> tuple[catalog.Api | None, list[ast.expr]]:
    """What the catalog knows of a call, and its arguments. A method's Tensor is the first."""
    given = passed_values(call)
    if isinstance(call.func, ast.Attribute) and code.operation(call) and not code.names.operation(call, code.scope):
        return catalog.method("Tensor", call.func.attr), [call.func.value, *given]
    if code.builtin(call) == "abs":
        return catalog.find("mindspore.ops.abs"), given
    names = set(map(outside_name, code.callees(call)))
    return catalog.find(names.pop()) if len(names) == 1 else None, given


def _is_configured(code: Code, call: ast.Call) -> bool:
    """Whether a call runs a Primitive or a layer that was given options."""
    makers = (each.call for each in code.callees(call) if isinstance(each, Instance))
    return any(maker and (maker.args or maker.keywords) for maker in makers)


def _owner_of_dtype(dtype: ast.expr, read: Read, opaque: Layout) -> Layout:
    return read(dtype.value) if isinstance(dtype, ast.Attribute) and dtype.attr == "dtype" else opaque


def _owner_of_shape(shape: ast.expr, read: Read, opaque: Layout) -> Layout:
    match shape:
        case ast.Tuple([]):
            return Layout()
        case ast.Attribute(owner, "shape"):
            return read(owner)
        case ast.Subscript(ast.Attribute(owner, "shape"), ast.Slice(ast.Constant(1), None, None)):
            return read(owner).row
    return opaque
