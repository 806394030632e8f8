"""The files of an editor's workspace, with unsaved buffers in place of the disk. It knows nothing of the protocol."""

import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path

from ..engine.configuration import Configurations
from ..engine.findings import Finding
from ..engine.passes import Chooser, Outcome, Session, with_consequences
from ..errors import MsfixError
from ..graph.groups import Groups, imports_of
from ..graph.imports import Importer
from ..settings import Settings
from ..sources.documents import Document
from ..sources.store import Store, open_document
from .disk import Disk, look


class Workspace:
    """Each group of files that has a buffer has a session, which is kept up to date file by file."""

    def __init__(self, folders: Iterable[Path], overrides: Mapping[str, object]) -> None:
        self.folders = list(folders)
        self.overrides = overrides
        self.buffers: dict[Path, Document] = {}
        self._configurations = Configurations(overrides)
        self._disk = Disk()
        self._groups = Groups(Importer())
        self._sessions: dict[Path, Session] = {}

    # Changes

    def edit(self, path: Path, text: str) -> set[Path]:
        """Take a buffer's text, and give the buffers whose findings it may change."""
        self.buffers[path] = open_document(path, text)
        return self._regroup() if _is_hidden(path, self._groups.importer) else self._changed(path)

    def close(self, path: Path) -> set[Path]:
        """Go back to the disk, and give the buffers whose findings that may change."""
        self.buffers.pop(path, None)
        self._sessions.pop(path, None)
        return self._regroup() if path.stem.isidentifier() and not os.path.exists(path) else self._changed(path)

    def look(self) -> Callable[[], Disk]:
        """The work of looking at the disk, which another thread may do. Its result is for `catch_up`."""
        read = {path for session in self._sessions.values() for path in session.store.current}
        return partial(look, list(self.folders), self.overrides, read - self._disk.files.keys(), self._disk)

    def catch_up(self, disk: Disk) -> set[Path]:
        """Take a look at the disk, and give the buffers whose findings it may change."""
        before, self._disk = self._disk, disk
        stale = self._reconfigure()
        if disk.groups:
            return self._regroup(disk.groups)
        for path, stamp in disk.stamps.items():
            if before.stamps.get(path) != stamp and path not in self.buffers:
                stale |= self._changed(path)
        return stale

    def _reconfigure(self) -> set[Path]:
        """Read the settings again. Where they have changed, sessions start afresh."""

        def current() -> dict[Path, object]:
            found: dict[Path, object] = {}
            for folder in folders:
                with suppress(MsfixError):
                    found[folder] = self._configurations.of(folder)
            return found

        given = (path for session in set(self._sessions.values()) for path in session.given)
        folders = {path.parent for path in (*self.buffers, *given)}
        before = current()
        self._configurations = Configurations(self.overrides)
        if current() == before and len(before) == len(folders):
            return set()
        self._sessions.clear()
        return set(self.buffers)

    def _regroup(self, groups: Groups | None = None) -> set[Path]:
        """A file has come or gone, so that any import may lead elsewhere."""
        if not groups or any(_is_hidden(path, groups.importer) for path in self.buffers):
            groups = Groups(Importer(self.buffers), self._disk.files.items())
        self._groups = groups
        self._sessions.clear()
        for path in self.buffers:
            self._changed(path)
        return set(self.buffers)

    def _changed(self, path: Path) -> set[Path]:
        grouped = self._groups.of(path)
        if path in self.buffers and self._is_checked(path):
            self._groups.update(path, imports_of(self.buffers[path].source.text))
        elif path in self._disk.files:
            self._groups.update(path, self._disk.files[path])
        else:
            self._groups.remove(path)
        for session in set(self._sessions.values()):
            session.store.forget(path)
            if path in self.buffers:
                session.store.put(self.buffers[path])
        readers = {buffer: session for buffer, session in self._sessions.items() if session.project.has_read(path)}
        for session in set(readers.values()):
            if path in session.given and not _is_readable(session.store, path):
                session.give(each for each in session.given if each != path)
            session.changed(path)
        return self.buffers.keys() & {path, *readers, *grouped, *self._groups.of(path)}

    # Questions

    def check(self, path: Path) -> Outcome:
        """Raises MsfixError for a bad configuration. A buffer that does not parse has no findings."""
        return self._run(path, None)

    def fixed(self, path: Path, finding: Finding | None = None, found: Iterable[Finding] = ()) -> bytes:
        """The buffer after one fix and those that it makes necessary, or else after all safe fixes."""
        choose = with_consequences([finding], found) if finding else lambda each, source: each.fix == "safe"
        outcome = self._run(path, choose)
        if outcome.error:
            raise MsfixError(outcome.error)
        return outcome.after if outcome.applied else self.buffers[path].data

    def _run(self, path: Path, choose: Chooser | None) -> Outcome:
        source = self.buffers[path].source
        if self._configurations.of(path.parent).excludes(path):
            return Outcome(path)
        try:
            source.parse()
        except MsfixError:
            return Outcome(path)
        session = self._session(path)
        try:
            return session.run(choose, [path])[0]
        except RecursionError:
            return Outcome(path, error="cannot be analysed: it or a file that it imports is nested too deeply")
        finally:
            session.replace(source)

    def _session(self, path: Path) -> Session:
        group = self._groups.of(path) | {path}
        kept = (self._sessions[each] for each in (path, *self.buffers) if each in self._sessions and each in group)
        if not (session := next(kept, None)):
            session = Session(Store(), (), self._settings, self._groups.importer)
            for document in self.buffers.values():
                session.store.put(document)
        if group != set(session.given):
            readable = {each for each in group if _is_readable(session.store, each)}
            if readable != set(session.given):
                session.give(readable)
        self._sessions = {each: other for each, other in self._sessions.items() if other is not session}
        self._sessions |= dict.fromkeys(self.buffers.keys() & group, session)
        return session

    def _settings(self, path: Path) -> Settings:
        return self._configurations.of(path.parent).settings

    def _is_checked(self, path: Path) -> bool:
        try:
            return not self._configurations.of(path.parent).excludes(path)
        except MsfixError:
            return False


def _is_hidden(path: Path, importer: Importer) -> bool:
    """Whether a buffer could be imported, if only the importer knew of it."""
    return path.stem.isidentifier() and path.name not in importer.listing(path.parent)


def _is_readable(store: Store, path: Path) -> bool:
    try:
        store.source(path)
    except MsfixError:
        return False
    return True
