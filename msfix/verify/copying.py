"""Filling a mirror with the project, where no overlay can stand in for a copy."""

import os
from collections.abc import Collection, Iterator, Mapping
from itertools import accumulate
from pathlib import Path

from .agent.mirror import Mirror

# A folder with more files than this is taken for a data set, and linked as a whole.
MAX_FILES = 5000
MAX_FILE_BYTES = 256 << 20
MAX_TOTAL_BYTES = 1 << 30


def copy_project(mirror: Mirror, folders: Collection[Path], contents: Mapping[Path, bytes]) -> list[Path]:
    """Copy the folders, with other contents for some files. Returns what was too large, and is only linked."""
    copier = _Copier(mirror)
    linked = [path for folder in folders for path in copier.folder(folder)]
    for path, content in contents.items():
        twin = Path(mirror.private(str(path)))
        twin.unlink(missing_ok=True)
        twin.write_bytes(content)
    return [path for path in linked if path not in folders]


class _Copier:
    """Each method copies something, and yields the parts of it that it had to leave."""

    def __init__(self, mirror: Mirror) -> None:
        self._mirror = mirror
        self._seen: set[Path] = set()
        self._room = MAX_TOTAL_BYTES

    def folder(self, folder: Path) -> Iterator[Path]:
        self._mirror.private(str(folder))
        for path in sorted(folder.iterdir()):
            yield from self._entry(path.resolve() if os.path.exists(path) else path)

    def _entry(self, path: Path) -> Iterator[Path]:
        if path in self._seen or not os.access(path, os.R_OK):
            return
        self._seen.add(path)
        if path.is_file():
            yield from self._file(path)
        elif path.is_dir():
            yield from self.folder(path) if _has_few_files(path) else [path]

    def _file(self, path: Path) -> Iterator[Path]:
        size = path.stat().st_size
        if size <= min(self._room, MAX_FILE_BYTES) or path.suffix == ".py":
            self._room -= size
            self._mirror.private(str(path))
        else:
            yield path


def _has_few_files(folder: Path) -> bool:
    return all(total <= MAX_FILES for total in accumulate(len(files) + 1 for _, _, files in os.walk(folder)))
