"""From an import statement to the project's own file."""

import os
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

_FOREIGN = {*sys.stdlib_module_names, "mindspore", "numpy", "torch"}


class Importer:
    """Finds modules on disk. An absolute import is tried against each ancestor folder, up to the repository's root.

    `unsaved` are files that count as being there.
    """

    def __init__(self, unsaved: Iterable[Path] = ()) -> None:
        self._unsaved: dict[Path, set[str]] = {}
        for path in (each for file in unsaved for each in (file, *file.parents[:-1])):
            self._unsaved.setdefault(path.parent, set()).add(path.name)
        self._listings: dict[Path, frozenset[str]] = {}
        self._found: dict[tuple[Path, str, int], Path | None] = {}

    def find(self, folder: Path, dotted: str, level: int = 0) -> Path | None:
        """The file of a module imported from `folder`. For a package it is __init__.py, which may not exist."""
        key = folder, dotted, level
        if key not in self._found:
            parts = dotted.split(".") if dotted else []
            if level:
                roots: Iterable[Path] = [folder, *folder.parents][level - 1 : level]
            else:
                roots = () if parts[0] in _FOREIGN else self._roots(folder)
            self._found[key] = next(filter(None, (self._under(root, parts) for root in roots)), None)
        return self._found[key]

    def listing(self, folder: Path) -> frozenset[str]:
        if folder not in self._listings:
            try:
                names = os.listdir(folder)
            except OSError:
                names = []
            self._listings[folder] = frozenset([*names, *self._unsaved.get(folder, ())])
        return self._listings[folder]

    def is_package(self, folder: Path) -> bool:
        return "__init__.py" in self.listing(folder)

    def _roots(self, folder: Path) -> Iterator[Path]:
        ancestors = []
        for ancestor in (folder, *folder.parents):
            ancestors.append(ancestor)
            if ".git" in self.listing(ancestor):
                break
        yield from sorted(ancestors, key=self.is_package)
        yield from (ancestor / "src" for ancestor in ancestors if "src" in self.listing(ancestor))

    def _under(self, folder: Path, parts: list[str]) -> Path | None:
        if not parts:
            return folder / "__init__.py"
        names, first = self.listing(folder), parts[0]
        if len(parts) == 1 and f"{first}.py" in names and not (first in names and self.is_package(folder / first)):
            return folder / f"{first}.py"
        return self._under(folder / first, parts[1:]) if first in names and self.listing(folder / first) else None
