"""From an import statement to the project's own file, and the groups of files that imports tie together."""

import os
import re
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

_FOREIGN = {*sys.stdlib_module_names, "mindspore", "numpy", "torch"}
_IMPORT = re.compile(r"\n[ \t]*(?:from[ \t]+(\.*)([\w.]*)[ \t]+import\b|import[ \t]+([\w., \t]+))")


class Importer:
    """Finds modules on disk. An absolute import is tried against each ancestor folder, up to the repository's root."""

    def __init__(self) -> None:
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

    def _listing(self, folder: Path) -> frozenset[str]:
        if folder not in self._listings:
            try:
                self._listings[folder] = frozenset(os.listdir(folder))
            except OSError:
                self._listings[folder] = frozenset()
        return self._listings[folder]

    def is_package(self, folder: Path) -> bool:
        return "__init__.py" in self._listing(folder)

    def _roots(self, folder: Path) -> Iterator[Path]:
        ancestors = []
        for ancestor in (folder, *folder.parents):
            ancestors.append(ancestor)
            if ".git" in self._listing(ancestor):
                break
        yield from sorted(ancestors, key=self.is_package)
        yield from (ancestor / "src" for ancestor in ancestors if "src" in self._listing(ancestor))

    def _under(self, folder: Path, parts: list[str]) -> Path | None:
        if not parts:
            return folder / "__init__.py"
        names, first = self._listing(folder), parts[0]
        if len(parts) == 1 and f"{first}.py" in names and not (first in names and self.is_package(folder / first)):
            return folder / f"{first}.py"
        return self._under(folder / first, parts[1:]) if first in names and self._listing(folder / first) else None

    def _unit(self, file: Path) -> Path:
        """The outermost package around a file, or else the file itself."""
        while self.is_package(file.parent) and file != file.parent:
            file = file.parent
        return file

    def groups(self, texts: Iterable[tuple[Path, str]]) -> list[list[Path]]:
        """Part files into groups that import nothing from each other, and so can be analysed apart."""
        leaders: dict[Path, Path] = {}

        def leader(unit: Path) -> Path:
            while (above := leaders.setdefault(unit, unit)) is not unit and above != unit:
                leaders[unit] = unit = leaders[above]
            return unit

        units = {}
        for path, text in texts:
            unit = units[path] = self._unit(path)
            for imported in self._imported(path.parent, text, unit.name if unit != path else ""):
                leaders[leader(self._unit(imported))] = leader(unit)
        groups: dict[Path, list[Path]] = {}
        for path, unit in units.items():
            groups.setdefault(leader(unit), []).append(path)
        return list(groups.values())

    def _imported(self, folder: Path, text: str, own_package: str) -> Iterator[Path]:
        for dots, origin, names in _IMPORT.findall("\n" + text):
            for dotted in [origin] if dots or origin else re.findall(r"(?:^|,)\s*([\w.]+)", names):
                if own_package and (dots or dotted.partition(".")[0] == own_package):
                    continue
                if found := self.find(folder, dotted.strip("."), len(dots)) if dots or dotted.strip(".") else None:
                    yield found
                    if found.name == "__init__.py" and not self.is_package(found.parent):
                        yield from (found.with_name(name) for name in self._listing(found.parent))
