"""Matching a place in a log from another machine to a file here."""

from collections.abc import Iterable
from itertools import takewhile
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from ..errors import MsfixError
from ..sources.store import Store
from .reading import Place


class Location(NamedTuple):
    """The local file and line, where there is one, and what is doubtful about the match."""

    path: Path | None
    line: int
    doubt: str = ""


def locate(place: Place, files: Iterable[Path], store: Store) -> Location:
    wanted = PurePosixPath(place.path).parts
    shared = {file: _shared_suffix(wanted, file.parts) for file in files}
    candidates = [file for file, length in shared.items() if length]
    if not candidates:
        return Location(None, place.line, "No file of that name is under the given paths.")
    lines = {file: _lines_quoting(store, file, place.quoted) for file in candidates}
    rank = {file: (bool(lines[file]), shared[file], place.line in lines[file]) for file in candidates}
    best = [file for file in candidates if rank[file] == max(rank.values())]
    if len(best) > 1:
        return Location(None, place.line, f"The match is ambiguous: {', '.join(map(str, best))}. Give a narrower path.")
    found = lines[best[0]]
    if not place.quoted or place.line in found:
        return Location(best[0], place.line)
    if not found:
        return Location(
            None, place.line, f"{best[0].name} has changed since the log: the quoted line is no longer in it."
        )
    nearest = min(found, key=lambda line: abs(line - place.line))
    return Location(best[0], nearest, f"The file has changed since the log: line {place.line} is now line {nearest}.")


def _shared_suffix(first: tuple[str, ...], second: tuple[str, ...]) -> int:
    return len(list(takewhile(lambda pair: pair[0] == pair[1], zip(reversed(first), reversed(second), strict=False))))


def _lines_quoting(store: Store, file: Path, quoted: str) -> list[int]:
    """Comments and spacing are left out of the comparison, since pasting and consoles garble them."""

    def essence(line: str) -> str:
        return "".join(each for each in line.partition("#")[0] if each.isascii() and not each.isspace())

    try:
        lines = store.source(file).lines
    except MsfixError:
        return []
    return [number for number, line in enumerate(lines, 1) if essence(quoted) and essence(line) == essence(quoted)]
