"""The lines at which graph mode departs from PyNative mode, as a run that tries the networks' parts finds them."""

import json
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from ..analysis.observed import Seen
from .observations import as_seen
from .runs import Run, Runner, original_path
from .sandbox import scratch_folder

# Shares of --timeout. The searches get what the runs have left of the first, but at least the second.
WHOLE_SHARE, LEAST_SHARE = 0.92, 0.3
TRIAL_SHARE = 0.2


@dataclass(frozen=True, order=True)
class Cause:
    path: Path
    line: int
    message: str
    # The value in each mode, or the compiler's error.
    detail: str
    # "value", "gradient" or "export", or "whole" where no part departs.
    stage: str
    # The first and the last line of the statements that depart only together, if it takes several.
    group: tuple[int, ...] = ()
    # The rule that reports this line, if one does.
    rule: str | None = None
    has_unsafe_fix: bool = False
    # The variables before the last of its statements.
    variables: Mapping[str, Seen] = field(default_factory=dict, compare=False)


@dataclass(frozen=True)
class Search:
    causes: list[Cause]
    # The rewrite's own run in PyNative mode.
    eager: Run

    @property
    def is_complete(self) -> bool:
        return self.eager.has_reported

    @property
    def is_sound(self) -> bool:
        """Whether the code gives the reference's results in PyNative mode, and all its causes are known."""
        return self.is_complete and not self.eager.error and not self.eager.differences


class Searcher:
    def __init__(self, runner: Runner, reference: Run, started: float, needs_export: bool) -> None:
        """`started` is when the verification began, by the monotonic clock."""
        self._runner, self._reference, self._needs_export = runner, reference, needs_export
        timeout = runner.options.timeout
        self._deadline = max(started + timeout * WHOLE_SHARE, time.monotonic() + timeout * LEAST_SHARE)

    @property
    def seconds_left(self) -> float:
        return max(0, self._deadline - time.monotonic())

    def search(self, contents: Mapping[Path, bytes], checks_gradients: bool = False) -> Search:
        """Where a trial ends the process, the script is run again, and the search goes on behind that trial."""
        checks_gradients |= self._reference.takes_gradients
        stages = ["value", *["export"] * self._needs_export, *["gradient"] * checks_gradients]
        with scratch_folder(self._runner.sandbox.home) as scratch:
            journal = scratch / "journal"
            journal.touch()
            orders = {"journal": str(journal), "trial_seconds": self._runner.options.timeout * TRIAL_SHARE}
            while True:
                trials = _trials(journal)
                run = self._runner.searching(contents, self._reference, self.seconds_left, stages=stages, **orders)
                if run.has_reported or not self.seconds_left or _trials(journal) == trials:
                    return Search(causes_in(journal), run)

    def without_unused_gradients(self, search: Search) -> Search:
        """A gradient that the script never takes does not stand in its way."""
        causes = [cause for cause in search.causes if cause.stage != "gradient" or self._reference.takes_gradients]
        return Search(causes, search.eager)


def _entries(journal: Path) -> list[dict[str, object]]:
    """A last line without its end was cut short."""
    return [json.loads(line) for line in journal.read_bytes().split(b"\n")[:-1]]


def _trials(journal: Path) -> set[object]:
    return {entry["trial"] for entry in _entries(journal) if "trial" in entry}


def causes_in(journal: Path) -> list[Cause]:
    """One for each line. A lead counts where the search ended before it found the cause behind that."""
    causes: dict[tuple[Path, int], Cause] = {}
    noted = [entry for entry in _entries(journal) if "trial" not in entry]
    for entry in noted:
        if isinstance(fields := entry.get("cause") or (entry is noted[-1] and entry["lead"]), dict):
            fields["variables"] = {name: as_seen(sort) for name, sort in fields.pop("sorts").items()}
            fields.update(path=original_path(fields["path"]), group=tuple(fields["group"]))
            cause = Cause(**fields)
            causes.setdefault((cause.path, cause.line), cause)
    return sorted(causes.values())
