"""Setting a value of each mode side by side."""

from __future__ import annotations

from typing import Any

import numpy

from ..values import closeness, is_comparable, plain

SHOWN = 3


def snapshot(value: Any) -> Any:
    """A copy in lists, arrays and Python scalars."""
    if isinstance(value, (tuple, list)):
        return [snapshot(item) for item in value]
    value = plain(value)
    return value.copy() if isinstance(value, numpy.ndarray) else value


def contrast(eager: Any, graph: Any, tolerance: float) -> str:
    """Both snapshots, from the first element in which they differ, or "" where they agree."""
    if isinstance(eager, list) and isinstance(graph, list) and len(eager) == len(graph):
        return next(filter(None, (contrast(*pair, tolerance) for pair in zip(eager, graph))), "")
    start = 0
    if isinstance(eager, (str, type(None))):
        if type(eager) is type(graph) and eager == graph:
            return ""
    elif not isinstance(eager, list) and is_comparable(eager, graph):
        close = numpy.ravel(closeness(eager, graph, tolerance))
        if close.all():
            return ""
        start = int(close.argmin())
    start = start if start >= SHOWN else 0
    return f"eager: {_shown(eager, start)}    graph: {_shown(graph, start)}"


def _shown(value: Any, start: int) -> str:
    if isinstance(value, list):
        items = [_layout(item) if isinstance(item, numpy.ndarray) else _shown(item, 0) for item in value[:SHOWN]]
        return _bracketed(items, 0, len(value))
    if not isinstance(value, numpy.ndarray):
        return repr(value)
    start = start if value.size > start else 0
    numbers = [
        f"{each:.5g}" if isinstance(each, float) else str(each) for each in value.flat[start : start + SHOWN].tolist()
    ]
    return f"{_layout(value)}, {_bracketed(numbers, start, value.size) if value.ndim else numbers[0]}"


def _layout(array: Any) -> str:
    return f"{array.dtype} {array.shape}"


def _bracketed(items: list[str], start: int, length: int) -> str:
    return "[" + "..., " * bool(start) + ", ".join(items) + ", ..." * (start + len(items) < length) + "]"
