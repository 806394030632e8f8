"""A file of the trials so far. The compiler may crash or hang, and then a new run of the script goes on from there."""

from __future__ import annotations

import faulthandler
import json
from typing import Any, Callable

from .trial import Departure


class Journal:
    """Each line is JSON: a trial that has begun, one that has ended, a lead to a cause, or a cause."""

    def __init__(self, path: str, trial_seconds: float) -> None:
        self._path, self._trial_seconds = path, trial_seconds
        self._results: dict[str, Departure | None] = {}
        with open(path, encoding="utf-8") as file:
            for entry in map(json.loads, file):
                if "trial" in entry:
                    self._results[entry["trial"]] = entry["result"] and Departure(*entry["result"])

    @property
    def errors(self) -> set[str]:
        return {each.detail for each in self._results.values() if each}

    def result(self, key: str, stage: str, run: Callable[[Callable[[], None]], Departure | None]) -> Departure | None:
        """`run` calls its argument when it starts to compile. From then on, the end of the process is its result."""

        def before_compiling() -> None:
            ending = f"the compiler crashes, or does not finish in {self._trial_seconds:g} seconds"
            self.note(trial=key, result=Departure(stage, ending))
            faulthandler.dump_traceback_later(self._trial_seconds, exit=True, file=2)

        if key not in self._results:
            self._results[key] = run(before_compiling)
            faulthandler.cancel_dump_traceback_later()
            self.note(trial=key, result=self._results[key])
        return self._results[key]

    def note(self, **entry: Any) -> None:
        with open(self._path, "a", encoding="utf-8") as file:
            file.write(json.dumps(entry) + "\n")
