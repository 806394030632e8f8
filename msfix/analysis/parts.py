"""Whether two parts of one Tensor overlap, as far as their written indexes show."""

import ast
import math

from .control import number, same


def axes(part: ast.expr | None) -> list[ast.expr]:
    """The `i` and `j` of `a[i, j]`."""
    if not isinstance(part, ast.Subscript):
        return []
    return part.slice.elts if isinstance(part.slice, ast.Tuple) else [part.slice]


def overlap(one: ast.expr | None, other: ast.expr) -> bool:
    """Whether two parts are seen to have a place in common. What is no subscript stands for the whole."""
    pairs = zip(axes(one), axes(other), strict=False)
    return all((0, math.inf) in map(_places, pair) or same(*pair) or _meet(*pair) for pair in pairs)


def are_apart(one: ast.expr, other: ast.expr) -> bool:
    """Whether two parts are seen to have no place in common, on an axis that both reach in the same way."""
    if len(axes(one)) != len(axes(other)):
        return False
    for pair in zip(axes(one), axes(other), strict=True):
        meet = _meet(*pair)
        if meet is False:
            return True
        if meet is None and not same(*pair):
            break
    return False


def _meet(one: ast.expr, other: ast.expr) -> bool | None:
    first, second = _places(one), _places(other)
    return max(first[0], second[0]) < min(first[1], second[1]) if first and second else None


def _places(index: ast.expr) -> tuple[float, float] | None:
    """The start and the stop of an index or slice that is written out, and counts from the front."""
    match index:
        case ast.Constant(int(place)) if not isinstance(place, bool):
            return place, place + 1
        case ast.Slice(lower, upper, None):
            start, stop = number(lower) if lower else 0, number(upper) if upper else math.inf
            return (start, stop) if start is not None and stop is not None and 0 <= start <= stop else None
    return None
