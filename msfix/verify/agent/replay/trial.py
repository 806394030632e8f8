"""Runs a part in both modes, and says how graph mode departs."""

from __future__ import annotations

import os
import re
import traceback
from typing import Any, Callable, Container, Iterator, NamedTuple, Tuple

import mindspore
import numpy

from .. import framework
from ..exporting import through_mindir
from ..values import flattened, is_tensor
from .contrast import contrast, snapshot
from .part import RESULT, Part, as_tuple, is_plain_data
from .state import State

MARK = re.compile(r"In file ([^\n\"]+?\.py)[:(](\d+)")
STACK_TITLES = ("The function call stack", "The Traceback of Net Construct Code")
FIRST_LATER_CALL = 2
FAILURES = {"value": "graph mode fails", "gradient": "graph mode fails to take the gradient", "export": "export fails"}


class Departure(NamedTuple):
    stage: str
    # Completes "in Net.construct, ...".
    message: str
    detail: str = ""
    # The files and lines that the compiler names, from the outermost.
    places: list[tuple[str, int]] = []
    is_wrong_value: bool = False
    # Whether it shows only with the inputs and the state of a later step.
    is_in_later_step: bool = False


class Reading(NamedTuple):
    """One thing that is compared."""

    # What graph mode does if it differs, the expression that was read, and the number of the call.
    message: str
    subject: str
    call: int = 0


Readings = Iterator[Tuple[Reading, Any]]


class Trial:
    """Each stage has a method that runs the part in the current mode, and yields what it reads."""

    def __init__(self, part: Part, path: str, tolerance: float) -> None:
        self._part, self._path, self._tolerance = part, path, tolerance
        sample = part.cases[0].sample
        sample.state.restore()
        self._start = State(sample.state.roots, is_complete=True)
        self._differentiates_inputs = True

    def run(self, stage: str, before_compiling: Callable[[], None], errors: Container[str]) -> Departure | None:
        """A part that does not run in PyNative mode has nothing to depart from.

        But graph mode also takes gradients that PyNative mode never needs. So such a part is to blame if its gradient
        gives one of the `errors` that larger parts gave.
        """
        read = {"value": self._values, "gradient": self._gradients, "export": self._exported}[stage]
        try:
            framework.set_mode("pynative")
            self._part.rehearse()
            eager: dict[Reading, Any] | None = self._read_eagerly(read)
        except Exception:
            traceback.print_exc()
            self._start.restore()
            if stage != "gradient":
                return None
            eager = None
        try:
            before_compiling()
            graph = self._read("graph", read)
        except Exception as error:
            failure = Departure(stage, FAILURES[stage], _summary(error), self._places(str(error)))
            return failure if eager is not None or failure.detail in errors else None
        return self._first_difference(stage, eager or {}, graph)

    def _read_eagerly(self, read: Callable[[str], Readings]) -> dict[Reading, Any]:
        try:
            return self._read("pynative", read)
        except Exception:
            if read != self._gradients or not self._start.parameters:
                raise
        # An input may have no gradient in any mode, where the script asks for none.
        self._differentiates_inputs = False
        return self._read("pynative", read)

    def _read(self, mode: str, read: Callable[[str], Readings]) -> dict[Reading, Any]:
        self._start.restore()
        framework.seed_python()
        framework.set_mode(mode)
        try:
            return dict(read(mode))
        finally:
            framework.set_mode("pynative")
            self._start.restore()

    def _values(self, _: str) -> Readings:
        """The first case runs twice in a row, which shows what graph mode does only once, or forgets between calls."""
        outputs, cases = list(self._part.outputs(is_plain_data)), self._part.cases
        cell = self._part.cell(outputs, ["anchor"], lambda results: as_tuple([*results, "anchor"]))
        for call, case in enumerate([cases[0], *cases]):
            if call >= FIRST_LATER_CALL:
                self._start.restore()
                case.sample.state.restore()
            results = cell(_anchor(), *case.tensors())
            when = " in a later call" if call else ""
            for output, result in zip(outputs, results):
                yield Reading(f"graph mode computes another value{when}", output, call), snapshot(result)
            if call < FIRST_LATER_CALL:
                for label, value in {**self._start.leaves, **self._start.changes()}.items():
                    yield Reading(f"graph mode leaves another value in {label}{when}", "", call), value

    def _exported(self, mode: str) -> Readings:
        outputs = list(self._part.outputs(is_tensor))
        cell = self._part.cell(outputs, ["anchor"], lambda results: as_tuple([*results, "anchor + 1"]))
        inputs = [_anchor(), *self._part.cases[0].tensors()]
        results = through_mindir(cell, inputs) if mode == "graph" else cell(*inputs)
        for output, result in zip(outputs, flattened(results)):
            yield Reading("the exported file computes another value", output), snapshot(result)

    def _gradients(self, _: str) -> Readings:
        """Each output is weighted by a further input, whose gradient shows an output that spoils all that uses it."""
        outputs, case = self._part.outputs(is_tensor), self._part.cases[0]
        if not outputs:
            return
        random = numpy.random.RandomState(0)
        factors = [
            mindspore.Tensor(random.uniform(0.5, 1.5, each.shape), mindspore.float32) for each in outputs.values()
        ]
        names = [f"factor_{number}" for number in range(len(factors))]

        def weighted(results: list[str]) -> str:
            terms = zip(names, results)
            return " + ".join(f"({name} * {result}.astype(msfix_framework.float32)).sum()" for name, result in terms)

        weights = list({each.name: each for each in self._start.parameters}.values())
        cell, inputs = self._part.cell(list(outputs), names, weighted), [*factors, *case.tensors()]
        differentiate = mindspore.ops.GradOperation(get_all=self._differentiates_inputs, get_by_list=bool(weights))
        gradient = differentiate(cell, mindspore.ParameterTuple(weights)) if weights else differentiate(cell)
        labels = [f"all that is computed with {'the result' if each.startswith(RESULT) else each}" for each in outputs]
        sources = [*zip([*labels, *case.inputs.labels], inputs), *((each.name, each) for each in weights)]
        for (label, source), value in zip(reversed(sources), reversed(flattened(gradient(*inputs)))):
            if "Float" in str(source.dtype):
                yield Reading(f"graph mode computes another gradient for {label}", ""), snapshot(value)

    def _first_difference(self, stage: str, eager: dict[Reading, Any], graph: dict[Reading, Any]) -> Departure | None:
        has_several = len({reading.subject for reading in eager if reading.subject}) > 1
        for reading, value in eager.items():
            detail = contrast(value, graph.get(reading), self._tolerance)
            if detail:
                message = reading.message
                if stage == "gradient" and not numpy.any(graph.get(reading)):
                    message = message.replace("computes another gradient for", "loses the gradient of")
                detail = f"{reading.subject}: {detail}" if has_several and reading.subject else detail
                return Departure(stage, message, detail, [], stage != "gradient", reading.call >= FIRST_LATER_CALL)
        return None

    def _places(self, message: str) -> list[tuple[str, int]]:
        start = min((message.find(title) for title in STACK_TITLES if title in message), default=0)
        places = []
        for path, line in MARK.findall(message[start:]) or MARK.findall(message):
            offset = self._part.offsets.get(os.path.splitext(os.path.basename(path))[0])
            places.append((path, int(line)) if offset is None else (self._path, int(line) + offset))
        return places


def _anchor() -> Any:
    """An input that is also an output, so that the graph is never empty."""
    return mindspore.Tensor(numpy.zeros(1, numpy.float32))


def _summary(error: Exception) -> str:
    first_line = next((line.strip() for line in str(error).splitlines() if line.strip(" -")), "")
    return f"{type(error).__name__}: {first_line[:300]}"
