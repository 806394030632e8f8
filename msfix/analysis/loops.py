"""What a loop hands from round to round."""

import ast
from collections.abc import Iterator

from ..graph.framework import words
from ..graph.scopes import Binding
from .code import Code
from .control import Loop, names_bound, names_read, within
from .layouts import Layout, Row, Source
from .shapes import shapes
from .values import Kind

_RESIZING = words("pool concat cat pad slice resize upsample interpolate stack tile repeat")


def carried(code: Code, loop: Loop) -> dict[str, list[Binding]]:
    """The variables that a loop hands from round to round or out at its end, with their bindings in the loop."""
    found, inner = {}, within(loop.body, ast.AST)
    reads = within(loop if isinstance(loop, ast.While) else loop.body, ast.Name)
    for name in sorted(names_bound(loop.body) & code.scope.bindings.keys()):
        if earlier := set(code.flow.before(loop, name)):
            own = (use for use in reads if use.id == name and _is_read(code, use))
            if any(earlier.intersection(code.flow.reaching(use)) for use in own) or code.flow.is_read_after(loop, name):
                nodes = set(inner)
                found[name] = [binding for binding in code.scope.bindings[name] if binding.node in nodes]
    return found


def _is_read(code: Code, name: ast.Name) -> bool:
    return isinstance(name.ctx, ast.Load) or isinstance(code.parent(name), ast.AugAssign)


def ending_tensor(code: Code, loop: Loop) -> ast.expr | None:
    """The condition on a Tensor that ends a `while`, or the Tensor among the arguments of a `for` loop's range."""
    if isinstance(loop, ast.While):
        return code.tensor_bound(loop)
    # A parameter that `range` is given is far more often an int than a Tensor, unless the code shows one.
    shown = (each for each in range_arguments(code, loop) if not code.likely(each).assumed)
    return next((each for each in shown if code.likely(each).may_be(Kind.TENSOR)), None)


def range_arguments(code: Code, loop: ast.For) -> list[ast.expr]:
    """The arguments of the `range` that a loop walks, forwards or `reversed`."""
    items = loop.iter
    if isinstance(items, ast.Call) and code.builtin(items) == "reversed" and items.args:
        items = items.args[0]
    if not isinstance(items, ast.Call) or code.builtin(items) != "range" or within(items, ast.Starred):
        return []
    return items.args if len(items.args) <= 3 else []


def changed_layouts(code: Code, loop: Loop) -> Iterator[tuple[Binding, str]]:
    """The bindings by which a loop is seen to give a carried variable another "shape" or "dtype"."""
    candidates = list(shapes(code).carried(loop))
    variables = carried(code, loop) if candidates else {}
    for name, start, end in candidates:
        if name not in variables or end.number:
            continue
        if start.known_dtype and end.known_dtype and start.dtype != end.dtype:
            yield variables[name][-1], "dtype"
        elif start.shape != end.shape and _is_other_shape(code, name, start, end):
            yield variables[name][-1], "shape"


def _is_other_shape(code: Code, name: str, start: Layout, end: Layout) -> bool:
    if start.has_known_shape and end.has_known_shape:
        return True
    made = [term.origin for term in end.shape - start.shape if isinstance(term, Source)]
    is_resized = any(_resizes(code, each) and name in names_read(each) for each in made if isinstance(each, ast.expr))
    return is_resized or Row(start.shape) in end.shape


def _resizes(code: Code, node: ast.expr) -> bool:
    if isinstance(node, ast.Call):
        # A window that drops as much as it gains keeps its size.
        return any(word in code.operation(node) for word in _RESIZING) and not within(node, ast.Slice)
    return isinstance(node, ast.Subscript) and any(each.lower or each.upper for each in within(node.slice, ast.Slice))


def unknown_layouts(code: Code, loop: Loop) -> list[str]:
    """The carried variables that a loop binds to something whose shape owes nothing to the one before."""
    variables, found = carried(code, loop), shapes(code).carried(loop)
    return [name for name, start, end in found if name in variables and not start.of_shape <= end.of_shape]
