"""The groups of files that imports tie together. Each is analysed apart, and nothing outside it changes a finding."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from .imports import Importer

# The modules that a file imports, each with the number of dots before it.
Imports = frozenset[tuple[str, int]]

_IMPORT = re.compile(r"\n[ \t]*+(?:from[ \t]+(\.*)([\w.]*)[ \t]+import\b|import[ \t]+([\w., \t]+))")
_LISTED = re.compile(r"(?:^|,)\s*(\w[\w.]*)")


def imports_of(text: str) -> Imports:
    found = _IMPORT.findall("\n" + text)
    plain = ((dotted, 0) for _, _, names in found for dotted in _LISTED.findall(names))
    return frozenset([*plain, *((origin, len(dots)) for dots, origin, _ in found if dots or origin)])


class Groups:
    """A package always stays whole. It, or a file outside any package, is called a unit."""

    def __init__(self, importer: Importer, files: Iterable[tuple[Path, Imports]] = ()) -> None:
        self.importer = importer
        self._packages: dict[Path, Path | None] = {}
        # For each unit: its files with the units that they import, and the files that import it.
        self._members: dict[Path, dict[Path, set[Path]]] = {}
        self._users: dict[Path, set[Path]] = {}
        for path, imports in files:
            self.update(path, imports)

    def update(self, path: Path, imports: Imports) -> None:
        """Add a file, or take its present imports."""
        self.remove(path)
        units = set(map(self._unit, self._imported(path.parent, imports)))
        self._members.setdefault(self._unit(path), {})[path] = units
        for unit in units:
            self._users.setdefault(unit, set()).add(path)

    def remove(self, path: Path) -> None:
        for unit in self._members.get(self._unit(path), {}).pop(path, ()):
            self._users[unit].remove(path)

    def of(self, path: Path) -> set[Path]:
        """The files in a file's group."""
        units = [self._unit(path)]
        seen, files = set(units), set[Path]()
        for unit in units:
            members = self._members.get(unit, {})
            files.update(members)
            users = self._users.get(unit, set()).difference(members)
            neighbours = set(map(self._unit, users)).union(*members.values()) - seen
            seen |= neighbours
            units += neighbours
        return files

    def __iter__(self) -> Iterator[list[Path]]:
        done: set[Path] = set()
        for members in self._members.values():
            if members and done.isdisjoint(members):
                group = self.of(next(iter(members)))
                done |= group
                yield sorted(group)

    def _unit(self, file: Path) -> Path:
        return self._package(file.parent) or file

    def _package(self, folder: Path) -> Path | None:
        """The outermost package that a folder is, or is part of."""
        if folder not in self._packages:
            is_package = self.importer.is_package(folder) and folder != folder.parent
            self._packages[folder] = (self._package(folder.parent) or folder) if is_package else None
        return self._packages[folder]

    def _imported(self, folder: Path, imports: Imports) -> Iterator[Path]:
        package = self._package(folder)
        for dotted, level in imports:
            is_within = package and (level == 1 or (not level and dotted.partition(".")[0] == package.name))
            if not is_within and (found := self.importer.find(folder, dotted, level)):
                yield found
                if found.name == "__init__.py" and not self.importer.is_package(found.parent):
                    yield from (found.with_name(name) for name in self.importer.listing(found.parent))
