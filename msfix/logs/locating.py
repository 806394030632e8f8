"""Matching a place in a log from another machine to a file or a notebook cell here."""

from collections.abc import Iterable
from itertools import takewhile
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from ..errors import MsfixError
from ..sources.store import Store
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
        self._places = places
        self._store = store
        self._by_name: dict[str, list[Path]] = {}
        for file in files:
            self._by_name.setdefault(".ipynb" if file.suffix == ".ipynb" else file.name, []).append(file)
        self._lines: dict[Path, dict[str, list[Location]]] = {}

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
        if not _essence(place.quoted) and place.is_cell:
            return Location(None, place.line, "The log quotes no line of this cell.")
        matches = [match for file in files for match in self._matches(file, place)]
        if not matches:
            changed = f"{files[0].name} has changed since the log, or is another file: it lacks the quoted line."
            return Location(None, place.line, "No notebook here has the quoted line." if place.is_cell else changed)
        ranks = {match: self._rank(match, place) for match in matches}
        best = [match for match in matches if ranks[match] == max(ranks.values())]
        if len(homes := dict.fromkeys((match.path, match.cell) for match in best)) > 1:
            names = ", ".join(f"{path}" if cell is None else f"{path}:cell {cell}" for path, cell in homes)
            return Location(None, place.line, f"The match is ambiguous: {names}. Give a narrower path.")
        nearest = min(best, key=lambda match: abs(match.line - place.line))
        if nearest.line == place.line:
            return nearest
        doubt = f"The file has changed since the log: line {place.line} is now line {nearest.line}."
        return nearest._replace(doubt=doubt, is_guess=place.is_cell and self._agreement(nearest, place) < 2)

    def _candidates(self, place: Place) -> list[Path]:
        """A name that was saved in another encoding has lost its letters."""
        name = PurePosixPath(place.path).name
        if "\ufffd" in name:
            return [file for each, files in self._by_name.items() if not each.isascii() for file in files]
        return self._by_name.get(".ipynb" if place.is_cell else name, [])

    def _matches(self, file: Path, place: Place) -> list[Location]:
        if not (essence := _essence(place.quoted)):
            return [Location(file, place.line, source_line=place.line)]
        if file not in self._lines:
            self._lines[file] = self._read(file)
        return [self._shown(match) for match in self._lines[file].get(essence, [])]

    def _read(self, file: Path) -> dict[str, list[Location]]:
        found: dict[str, list[Location]] = {}
        try:
            lines = self._store.source(file).lines
        except MsfixError:
            return found
        for number, line in enumerate(lines, 1):
            found.setdefault(_essence(line), []).append(Location(file, number, source_line=number))
        return found

    def _shown(self, match: Location) -> Location:
        assert match.path
        cell, line = self._store.documents[match.path].locate(self._store.source(match.path), match.source_line)
        return match._replace(line=line, cell=cell)

    def _rank(self, match: Location, place: Place) -> tuple[int, bool, int]:
        assert match.path
        return _shared_suffix(place, match.path), match.line == place.line, self._agreement(match, place)

    def _agreement(self, match: Location, place: Place) -> int:
        """How many of the lines that the log quotes from a place's file or cell stand in that of a match."""
        assert match.path
        quotes = {each.quoted: each for each in self._places if each.path == place.path and each.quoted}
        return sum(
            any(other.cell == match.cell for other in self._matches(match.path, each)) for each in quotes.values()
        )


def _shared_suffix(place: Place, file: Path) -> int:
    pairs = zip(reversed(PurePosixPath(place.path).parts), reversed(file.parts), strict=False)
    return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))


def _essence(line: str) -> str:
    """Pasting and consoles garble comments and spacing, and a `^` may be the start of the compiler's underline."""
    code = line.partition("#")[0].partition("^")[0]
    return "".join(each for each in code if each.isascii() and not each.isspace())
