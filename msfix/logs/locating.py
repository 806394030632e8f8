"""Matching a place in a log from another machine to a file or a notebook cell here."""

import ast
from collections.abc import Iterable
from functools import cache
from itertools import takewhile
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from ..errors import MsfixError
from ..sources.notebooks import is_notebook
from ..sources.store import Store
from ..sources.text import Source
from .places import Place


class Location(NamedTuple):
    """The local file and line, where there is one, and what is doubtful about the match."""

    path: Path | None
    line: int
    doubt: str = ""
    cell: int | None = None
    # The line in the file's source, which for a notebook joins all cells.
    source_line: int = 0
    # Whether it may well be another file's line that happens to read the same.
    is_guess: bool = False


class Locator:
    """Finds the places of one log among some files."""

    def __init__(self, places: list[Place], files: Iterable[Path], store: Store) -> None:
        self._places = set(places)
        self._store = store
        self._by_name: dict[str, list[Path]] = {}
        for file in files:
            self._by_name.setdefault(".ipynb" if is_notebook(file) else file.name, []).append(file)
        self._by_essence = cache(_lines_by_essence)

    def is_users(self, place: Place) -> bool:
        """The project itself may have run as an installed package."""
        if place.is_users or place.is_framework:
            return place.is_users
        path = self.locate(place).path
        return bool(path and place.quoted and _shared_suffix(place, path) > 1)

    def locate(self, place: Place) -> Location:
        files = self._candidates(place)
        if not files:
            kind = "notebook" if place.is_cell else "file of that name"
            return Location(None, place.line, f"No {kind} is under the given paths.")
        matches = [match for file in files for match in self._matches(file, place)]
        if not matches:
            changed = f"{files[0].name} has changed since the log, or is another file: it lacks the quoted line."
            return Location(None, place.line, "No notebook here has such a cell." if place.is_cell else changed)
        ranks = {match: self._rank(match, place) for match in matches}
        top = max(ranks.values())
        best = [match for match in matches if ranks[match] == top]
        if len(homes := dict.fromkeys((match.path, match.cell) for match in best)) > 1:
            names = ", ".join(f"{path}" if cell is None else f"{path}:cell {cell}" for path, cell in homes)
            return Location(None, place.line, f"The match is ambiguous: {names}. Give a narrower path.")
        nearest = min(best, key=lambda match: abs(match.line - place.line))
        if nearest.line != place.line:
            doubt = f"The file has changed since the log: line {place.line} is now line {nearest.line}."
            return nearest._replace(doubt=doubt, is_guess=place.is_cell and self._agreement(nearest, place) < 2)
        if place.is_cell and not self._quoted_cells(nearest):
            return nearest._replace(doubt="The log quotes no line of this notebook.", is_guess=True)
        return nearest

    def _candidates(self, place: Place) -> list[Path]:
        """A name that was saved in another encoding has lost its letters."""
        name = PurePosixPath(place.path).name
        if "\ufffd" in name:
            return [file for each, files in self._by_name.items() if not each.isascii() for file in files]
        return self._by_name.get(".ipynb" if place.is_cell else name, [])

    def _matches(self, file: Path, place: Place) -> list[Location]:
        """The lines that read as the log quotes them. The compiler quotes no cell that is only in memory."""
        essence = _essence(place.quoted)
        if not essence and not place.is_cell:
            return [Location(file, place.line, source_line=place.line)]
        try:
            source = self._store.source(file)
            lines = self._by_essence(source).get(essence, []) if essence else _lines_starting(source, place.column)
        except MsfixError:
            return []
        shown = ((line, *self._store.documents[file].locate(source, line)) for line in lines)
        found = [Location(file, line, cell=cell, source_line=source_line) for source_line, cell, line in shown]
        return [each for each in found if essence or each.line == place.line]

    def _rank(self, match: Location, place: Place) -> tuple[int, bool, int]:
        assert match.path
        home = self._quoted_cells(match) if place.is_cell else _shared_suffix(place, match.path)
        return home, match.line == place.line, self._agreement(match, place)

    def _agreement(self, match: Location, place: Place) -> int:
        """How many of the log's places in one file or cell are found in that of a match."""
        assert match.path
        siblings = {each._replace(function="") for each in self._places if each.path == place.path}
        return sum(any(other.cell == match.cell for other in self._matches(match.path, each)) for each in siblings)

    def _quoted_cells(self, match: Location) -> int:
        """How many of the lines that the log quotes from cells are in the notebook of a match."""
        assert match.path
        quoted = {each for each in self._places if each.is_cell and _essence(each.quoted)}
        return sum(bool(self._matches(match.path, each)) for each in quoted)


def _lines_by_essence(source: Source) -> dict[str, list[int]]:
    found: dict[str, list[int]] = {}
    for number, line in enumerate(source.lines, 1):
        found.setdefault(_essence(line), []).append(number)
    return found


def _lines_starting(source: Source, column: int | None) -> list[int]:
    """The lines on which a statement or an expression starts, in that column if one is given."""
    nodes = (node for node in ast.walk(source.parse()) if isinstance(node, ast.stmt | ast.expr))
    return sorted({node.lineno for node in nodes if column in (None, node.col_offset)})


def _shared_suffix(place: Place, file: Path) -> int:
    pairs = zip(reversed(PurePosixPath(place.path).parts), reversed(file.parts), strict=False)
    return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))


def _essence(line: str) -> str:
    """Pasting and consoles garble comments and spacing, and a `^` may be the start of the compiler's underline."""
    code = line.partition("#")[0].partition("^")[0]
    return "".join(each for each in code if each.isascii() and not each.isspace())
