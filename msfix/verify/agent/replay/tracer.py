"""Records the user's functions as the networks run them: the variables before each statement, and what it calls."""

from __future__ import annotations

import inspect
import sys
from collections import Counter, defaultdict
from contextlib import contextmanager
from types import FrameType
from typing import Any, Iterator, NamedTuple

from ..inputs import Opaque, Shelf
from ..observer import sort_of
from ..ownership import Ownership, is_plain_function, runs_in_python
from ..source import Function, Statement, function_of
from .state import Globals, State

MAX_SAMPLES = 4
MAX_VARIANTS = 4
SWITCHES = (bool, str, type(None))


class Sample(NamedTuple):
    """The variables, as a shelf has them, the state that they reach, and their sorts."""

    variables: dict[str, Any]
    state: State
    sorts: dict[str, Any]


class Call:
    """A function as it is called with one sort of arguments. Of layers that are alike, the first stands for all."""

    def __init__(self, function: Function, frame: FrameType) -> None:
        self.function = function
        self.globals = Globals(frame.f_globals, frame.f_code.co_names)
        self.owner = frame.f_locals.get("self")
        self.samples: dict[Statement, list[Sample]] = defaultdict(list)
        self.callees: dict[Statement, list[Call]] = defaultdict(list)
        # The statements that take a gradient. A gradient function is made for one mode, so these cannot be replayed.
        self.differentiating: set[Statement] = set()
        self.sampled_steps: set[int] = set()

    def calls_in(self, statement: Statement) -> list[Call]:
        return [callee for each in statement.walk() for callee in self.callees[each]]


class Activation(NamedTuple):
    frame: FrameType
    call: Call
    visited: set[Statement]


class Tracer:
    def __init__(self, ownership: Ownership) -> None:
        self._ownership = ownership
        self._shelf = Shelf()
        self._calls: dict[object, Call] = {}
        self._variants: Counter[Function] = Counter()
        self._switches: dict[tuple[Function, int], object] = {}
        self._stack: list[Activation] = []
        self._in_python: FrameType | None = None
        self._step, self._label = 0, ""
        # The outermost of the user's functions, each with the name of the network that it ran in.
        self.roots: dict[Call, str] = {}

    @contextmanager
    def tracing(self, label: str) -> Iterator[None]:
        self._step, self._label = self._step + 1, label
        previous = sys.gettrace()
        sys.settrace(self._enter)
        try:
            yield
        finally:
            sys.settrace(previous)

    def _enter(self, frame: FrameType, event: str, _: Any) -> Any:
        if self._in_python:
            return None
        if runs_in_python(frame):
            self._in_python, frame.f_trace_lines = frame, False
            return self._follow
        if frame.f_code.co_name == "after_grad":
            for each in self._stack:
                each.call.differentiating.update(each.call.function.around(each.frame.f_lineno))
        function = self._ownership.owns(frame) and is_plain_function(frame) and function_of(frame.f_code)
        if not function or not function.body:
            return None
        call = self._call_of(function, frame)
        self._link(call)
        is_new = self._step not in call.sampled_steps and len(call.sampled_steps) < MAX_SAMPLES
        frame.f_trace_lines = is_new and frame.f_locals.get("self") is call.owner
        if frame.f_trace_lines:
            call.sampled_steps.add(self._step)
        self._stack.append(Activation(frame, call, set()))
        return self._follow

    def _follow(self, frame: FrameType, event: str, _: Any) -> Any:
        if event == "return" and frame is self._in_python:
            self._in_python = None
        elif event == "return":
            self._stack.pop()
        elif event == "line":
            _, call, visited = self._stack[-1]
            entered = set(call.function.around(frame.f_lineno)) - visited
            if entered:
                visited |= entered
                sample = self._sample(call, frame)
                for statement in entered:
                    call.samples[statement].append(sample)
        return self._follow

    def _sample(self, call: Call, frame: FrameType) -> Sample:
        variables = {name: self._shelf.put(value) for name, value in frame.f_locals.items()}
        roots = [("", call.globals), *(each for name in variables for each in _objects(name, variables[name]))]
        sorts = {name: sort_of(value) for name, value in frame.f_locals.items()}
        return Sample(variables, State(roots, is_complete=False), sorts)

    def _link(self, call: Call) -> None:
        if not self._stack:
            self.roots.setdefault(call, self._label)
            return
        frame, caller, _ = self._stack[-1]
        for statement in caller.function.around(frame.f_lineno)[-1:]:
            if call not in caller.callees[statement]:
                caller.callees[statement].append(call)

    def _call_of(self, function: Function, frame: FrameType) -> Call:
        """Calls are alike where their arguments are of the same sorts, and the switches that they read agree."""
        _, _, _, values = inspect.getargvalues(frame)
        owner = values.get("self")
        fields = getattr(owner, "__dict__", {})
        # An object is known by its first switches, since a replay has to see one that is flipped later.
        own = [(name, fields[name]) for name in frame.f_code.co_names if type(fields.get(name, 0)) in SWITCHES]
        switches = self._switches.setdefault((function, id(owner)), tuple(own))
        arguments = [value if type(value) in SWITCHES else (type(value), sort_of(value)) for value in values.values()]
        key: object = (function, switches, fields.get("training"), *arguments)
        if key not in self._calls and self._variants[function] == MAX_VARIANTS:
            key = function
        if key not in self._calls:
            self._variants[function] += 1
            self._calls[key] = self._calls[function] = Call(function, frame)
        return self._calls[key]


def _objects(label: str, value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, Opaque):
        yield label, value.value
    elif type(value) in (tuple, list, dict):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _objects(f"{label}[{key!r}]", item)
