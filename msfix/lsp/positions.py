"""Offsets as LSP positions, in the unit that the client has chosen, and new text as minimal edits."""

import difflib
from collections.abc import Iterator
from os.path import commonprefix

from lsprotocol import types

from ..sources.text import Source, split_lines

_CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


class Positions:
    """LSP ends a line only at CR, LF and CRLF, as Source does."""

    def __init__(self, encoding: str) -> None:
        self._codec, self._unit = _CODECS[encoding]

    def _after(self, line: int, text: str) -> types.Position:
        """The position that lies after `text`, which starts a line."""
        *whole, last = split_lines(text + "$")
        return types.Position(line + len(whole), len(last[:-1].encode(self._codec, "surrogatepass")) // self._unit)

    def range(self, source: Source, start: int, end: int, first_line: int) -> types.Range:
        """`first_line` is the line on which the editor has the start."""
        places = [source.position(start), source.position(end)]
        shift = first_line - places[0][0]
        return types.Range(*(self._after(line + shift, source.line(line)[:column]) for line, column in places))

    def _offset(self, lines: list[str], position: types.Position) -> int:
        line = "".join(lines[position.line : position.line + 1]).rstrip("\r\n")
        units = line.encode(self._codec, "surrogatepass")[: position.character * self._unit]
        return sum(map(len, lines[: position.line])) + len(units.decode(self._codec, "ignore"))

    def changed(self, text: str, change: types.TextDocumentContentChangeEvent) -> str:
        """A text after the client's change. pygls would also count a form feed or U+2028 as the end of a line."""
        if not isinstance(change, types.TextDocumentContentChangePartial):
            return change.text
        lines = split_lines(text)
        start, end = (self._offset(lines, place) for place in (change.range.start, change.range.end))
        return text[:start] + change.text + text[end:]

    def edits(self, before: str, after: str) -> Iterator[types.TextEdit]:
        """The changed lines, without what they start and end with in common, so that cursors and marks stay put."""
        old, new = split_lines(before), split_lines(after)
        for tag, i, j, k, m in difflib.SequenceMatcher(None, old, new, autojunk=len(old) > 2000).get_opcodes():
            if tag != "equal":
                gone, come = "".join(old[i:j]), "".join(new[k:m])
                head = commonprefix([gone, come]).removesuffix("\r")
                tail = len(commonprefix([gone[len(head) :][::-1], come[len(head) :][::-1]]))
                tail -= gone[: len(gone) - tail].endswith("\r") and tail > 0
                changed = types.Range(self._after(i, head), self._after(i, gone[: len(gone) - tail]))
                yield types.TextEdit(changed, come[len(head) : len(come) - tail])
