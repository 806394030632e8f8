"""The files of an editor's workspace, with unsaved buffers in place of the disk. It knows nothing of the protocol."""

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from ..engine.configuration import Configurations
from ..engine.findings import Finding
from ..engine.passes import Chooser, Outcome, Session, with_consequences
from ..errors import MsfixError
from ..graph.imports import Importer
from ..sources.store import Store
from ..sources.text import Source
from ..sources.walk import files_under


class Workspace:
    def __init__(self, folders: Iterable[Path], overrides: Mapping[str, object]) -> None:
        self.folders = list(folders)
        self.overrides = overrides
        self.buffers: set[Path] = set()
        self._store = Store()
        self._importer = Importer()
        self._stamps: dict[Path, tuple[int, int]] = {}
        # For each buffer, the files whose entry points lead into it.
        self._roots: dict[Path, list[Path]] = {}

    def refresh(self) -> None:
        """Catch up with the disk."""
        known, self._stamps = self._stamps, {}
        for path in (
            path for folder in self.folders if folder.is_dir() for path in files_under(folder) if path.suffix == ".py"
        ):
            with suppress(OSError):
                status = os.stat(path)
                self._stamps[path] = status.st_mtime_ns, status.st_size
        for path in self._store.current.keys() - self.buffers:
            if path not in known or known[path] != self._stamps.get(path):
                self._store.forget(path)
        for path in self._stamps:
            with suppress(MsfixError):
                self._store.source(path)
        self._importer, self._roots = Importer(), {}

    def edit(self, path: Path, text: str) -> None:
        self.buffers.add(path)
        self._store.forget(path)
        self._store.add(path, text)

    def close(self, path: Path) -> None:
        self.buffers.discard(path)
        self._store.forget(path)

    def source(self, path: Path) -> Source:
        return self._store.source(path)

    def may_affect(self, changed: Path, other: Path) -> bool:
        """Whether either file may import the other."""
        return self.source(changed).mentions(_import_name(other)) or self.source(other).mentions(_import_name(changed))

    def check(self, path: Path) -> Outcome:
        """Raises MsfixError for a bad configuration. A buffer that does not parse has no findings."""
        return self._run(path, None)

    def fixed(self, path: Path, finding: Finding | None = None, found: Iterable[Finding] = ()) -> str:
        """The buffer after one fix and those that it makes necessary, or else after all safe fixes."""
        choose = with_consequences([finding], found) if finding else lambda each, source: each.fix == "safe"
        outcome = self._run(path, choose)
        if outcome.error:
            raise MsfixError(outcome.error)
        return outcome.after.decode().removeprefix("\ufeff") if outcome.applied else self.source(path).raw

    def _run(self, path: Path, choose: Chooser | None) -> Outcome:
        configuration = Configurations(self.overrides).of(path.parent)
        try:
            self.source(path).parse()
        except MsfixError:
            return Outcome(path)
        if configuration.excludes(path):
            return Outcome(path)
        given = [each for each in dict.fromkeys([*self._stamps, *sorted(self.buffers)]) if each in self._store.current]
        session = Session(
            self._store.copy() if choose else self._store, given, lambda _: configuration.settings, self._importer
        )
        return session.run(choose, [path])[0]


def _import_name(path: Path) -> str:
    return path.parent.name if path.stem == "__init__" else path.stem
