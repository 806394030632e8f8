"""Notes which of the user's functions run inside a network, and what sorts of value they meet."""

from __future__ import annotations

import inspect
import sys
from collections import defaultdict
from contextlib import contextmanager
from itertools import islice
from types import CodeType, FrameType
from typing import Any, Iterator

import mindspore

from .ownership import Ownership, is_plain_function, runs_in_python
from .source import function_of
from .values import is_tensor

MAX_DEPTH = 3
MAX_ITEMS = 64
PLAIN_TYPES = (bool, int, float, str, type(None))
CONTAINERS = (list, tuple, dict)


def sort_of(value: Any, depth: int = 0) -> tuple[Any, ...]:
    """A value's type, dtype and rank, and the sorts of its items. It tells nothing of a constant or a size."""
    if is_tensor(value):
        return "Tensor", str(value.dtype), len(value.shape), ()
    if type(value) in CONTAINERS and depth < MAX_DEPTH and len(value) <= MAX_ITEMS:
        items = islice(value.values() if isinstance(value, dict) else value, MAX_ITEMS)
        return type(value).__name__, "", None, tuple({sort_of(item, depth + 1) for item in items})
    return type(value).__name__ if type(value) in PLAIN_TYPES else "object", "", None, ()


class Observer:
    """For each function, it keeps the sorts of its parameters, its results and `self`'s fields."""

    def __init__(self, ownership: Ownership) -> None:
        self._ownership = ownership
        self._seen: dict[tuple[str, CodeType], dict[str, set[Any]]] = defaultdict(lambda: defaultdict(set))
        self._in_python: FrameType | None = None

    @contextmanager
    def observing(self) -> Iterator[None]:
        previous = sys.gettrace()
        sys.settrace(self._enter)
        try:
            yield
        finally:
            sys.settrace(previous)

    def report(self) -> list[dict[str, Any]]:
        return [
            {"path": function.path, "name": function.name, "sorts": {name: list(places[name]) for name in places}}
            for (_, code), places in self._seen.items()
            for function in filter(None, [function_of(code)])
        ]

    def _enter(self, frame: FrameType, event: str, _: Any) -> Any:
        if self._in_python:
            return None
        if runs_in_python(frame):
            self._in_python = frame
        elif self._ownership.owns(frame):
            self._note_inputs(frame)
        else:
            return None
        frame.f_trace_lines = False
        return self._leave

    def _leave(self, frame: FrameType, event: str, result: Any) -> Any:
        if event == "return" and frame is self._in_python:
            self._in_python = None
        elif event == "return" and is_plain_function(frame):
            self._places(frame)["return"].add(sort_of(result))
        return self._leave

    def _places(self, frame: FrameType) -> dict[str, set[Any]]:
        return self._seen[frame.f_code.co_filename, frame.f_code]

    def _note_inputs(self, frame: FrameType) -> None:
        if frame.f_code.co_name.startswith("<"):
            return
        places, (names, varargs, keywords, values) = self._places(frame), inspect.getargvalues(frame)
        for name in values.keys() & {*names, varargs, keywords}:
            places[name].add(sort_of(values[name]))
        owner = values.get("self")
        fields = dict(getattr(owner, "__dict__", {}))
        fields.update(fields["_params"] if isinstance(owner, mindspore.nn.Cell) else {})
        for name in fields.keys() & set(frame.f_code.co_names):
            places["self." + name].add(sort_of(fields[name]))
