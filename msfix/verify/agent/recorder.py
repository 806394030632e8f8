"""Keeps what the steps of the reference run give, or compares another run's steps with that."""

from __future__ import annotations

import pickle
import time
from typing import Any, Iterable

from .job import Job
from .values import Keeper, as_array, differences
from .watcher import Step, Watcher

MAX_DIFFERENCES = 10


class Recorder:
    def __init__(self, job: Job) -> None:
        self._job = job
        self._keeper = Keeper()
        self._kept: dict[str, list[tuple[str, Any]]] = {"call": [], "Parameter": []}
        self._counts = {"call": 0, "Parameter": 0}
        self._differences: list[str] = []
        # The time that each step took in all, and the part of it that went into compiling.
        self._seconds: list[tuple[float, float]] = []
        self._compares = bool(job.recording) and not job.is_reference
        if self._compares:
            with open(job.recording, "rb") as file:
                self._kept = pickle.load(file)

    @property
    def calls(self) -> int:
        return self._counts["call"]

    def step(self, step: Step, watcher: Watcher) -> Any:
        start, compiled = time.perf_counter(), watcher.compile_seconds
        result = step.run()
        _wait_for(result)
        self._seconds.append((time.perf_counter() - start, watcher.compile_seconds - compiled))
        self._add("call", step.label, result, {id(tensor): name for tensor, name in watcher.gradients})
        return result

    def note(self, found: Iterable[str]) -> None:
        self._differences += found

    def finish(self, parameters: list[Any]) -> dict[str, Any]:
        for parameter in parameters:
            self._add("Parameter", parameter.name, parameter, {})
        if self._job.is_reference:
            with open(self._job.recording, "wb") as file:
                pickle.dump(self._kept, file, protocol=4)
        miscounts = [
            f"there were {len(self._kept[noun])} {noun}s, and are {count}"
            for noun, count in self._counts.items()
            if self._compares and count != len(self._kept[noun])
        ]
        return {
            "calls": self.calls,
            "parameters": self._counts["Parameter"],
            "differences": (miscounts + self._differences)[:MAX_DIFFERENCES],
            "seconds": self._seconds,
        }

    def _add(self, noun: str, label: str, value: Any, gradients: dict[int, str]) -> None:
        self._counts[noun] = number = self._counts[noun] + 1
        if self._job.is_reference:
            self._kept[noun].append((label, self._keeper.keep(value, gradients)))
        elif number <= len(self._kept[noun]) and len(self._differences) < MAX_DIFFERENCES:
            label, old = self._kept[noun][number - 1]
            self._differences += differences(f"{noun} {number} ({label})", old, value, self._job.tolerance)


def _wait_for(result: Any) -> None:
    """Operators run in the background, and a step has ended only when its last result can be read."""
    while isinstance(result, (tuple, list)) and result:
        result = result[-1]
    as_array(result)
