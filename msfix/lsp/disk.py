"""One look at the workspace's folders. It shares nothing that changes, so it can run beside the analysis."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from ..engine.configuration import Configurations
from ..engine.selection import select
from ..errors import MsfixError
from ..graph.groups import Groups, Imports, imports_of
from ..graph.imports import Importer
from ..sources.store import Store

Stamp = tuple[int, int] | None


@dataclass(frozen=True)
class Disk:
    # The files that the command line would check, with their imports.
    files: dict[Path, Imports] = field(default_factory=dict)
    # The time and size of those, and of the other files that the analysis has read.
    stamps: dict[Path, Stamp] = field(default_factory=dict)
    # The groups of `files`, unless they are the same files as at the look before.
    groups: Groups | None = None


def look(folders: Iterable[Path], overrides: Mapping[str, object], others: Iterable[Path], before: Disk) -> Disk:
    """Only the files that have changed since the look before are read."""
    paths = select(folders, Configurations(overrides)).files
    stamps = {path: _stamp(path) for path in [*paths, *others]}
    files = {
        path: before.files[path] if path in before.files and before.stamps[path] == stamps[path] else _imports(path)
        for path in paths
    }
    return Disk(files, stamps, None if files.keys() == before.files.keys() else Groups(Importer(), files.items()))


def _stamp(path: Path) -> Stamp:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size


def _imports(path: Path) -> Imports:
    try:
        return imports_of(Store().source(path).text)
    except MsfixError:
        return frozenset()
