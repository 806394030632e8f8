"""Source text: positions in it, its syntax tree, and edits to it."""

import ast
import io
import re
import sys
import tokenize
import warnings
from array import array
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from ..errors import MsfixError
from .compact import compact

LINE_END = re.compile(r"\r\n|\r|\n")
_REMEMBERED_WORDS = 200
_WORD = re.compile(r"\w")


class Edit(NamedTuple):
    """Put `text` in place of the characters from `start` to `end`."""

    start: int
    end: int
    text: str


def splice(text: str, edits: Iterable[Edit]) -> str:
    """Apply edits that do not overlap. Insertions at one place keep their order."""
    pieces, position = [], 0
    for start, end, new in sorted(edits, key=lambda edit: edit[:2]):
        if start < position:
            raise ValueError("two edits overlap")
        pieces += [text[position:start], new]
        position = end
    return "".join(pieces) + text[position:]


def split_lines(text: str) -> list[str]:
    """Lines with their ends. Unlike str.splitlines, this does not split at a form feed or U+2028."""
    return re.findall(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+", text)


def _cause(error: SyntaxError) -> str:
    cause = f"line {error.lineno}: {error.msg}" if error.lineno else error.msg
    if isinstance(error, IndentationError) or "character" in error.msg or "null bytes" in error.msg:
        return cause
    python = "{}.{}".format(*sys.version_info)
    return f"{cause} (read as Python {python}; run msfix on a newer Python if this is newer syntax)"


class Source:
    """Python text. `raw` has the line ends as saved; `text`, which offsets refer to, has only "\\n"."""

    def __init__(self, path: Path, raw: str) -> None:
        self.path = path
        self.raw = raw
        self.text = LINE_END.sub("\n", raw) if "\r" in raw else raw
        self._mentions: dict[str, bool] = {}
        self._matches: dict[re.Pattern[str], list[re.Match[str]]] = {}

    def parse(self) -> ast.Module:
        """The syntax tree, or an MsfixError that says why there is none."""
        return self._tree

    @cached_property
    def _tree(self) -> ast.Module:
        try:
            with warnings.catch_warnings(action="ignore"):
                return compact(ast.parse(self.text))
        except SyntaxError as error:
            raise MsfixError(_cause(error)) from error
        except (RecursionError, MemoryError) as error:
            raise MsfixError("the code is nested too deeply") from error
        except ValueError as error:
            raise MsfixError(str(error)) from error

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    @cached_property
    def comments(self) -> dict[int, str]:
        """The comments by offset. Like `parse`, this raises an MsfixError for text that is not Python."""
        if "#" not in self.text:
            return {}
        self.parse()
        return {
            self._starts[token.start[0] - 1] + token.start[1]: token.string
            for token in tokenize.generate_tokens(io.StringIO(self.text).readline)
            if token.type == tokenize.COMMENT
        }

    @cached_property
    def _starts(self) -> Sequence[int]:
        return array("I", accumulate((len(line) + 1 for line in self.text.split("\n")), initial=0))

    @cached_property
    def _line_ends(self) -> list[re.Match[str]]:
        return list(LINE_END.finditer(self.raw))

    def mentions(self, word: str) -> bool:
        """Whether a word is in the text. Recent answers are kept, since an editor asks again at every keystroke."""
        if word not in self._mentions:
            if len(self._mentions) >= _REMEMBERED_WORDS:
                self._mentions.clear()
            self._mentions[word] = word in self.text and next(self.occurrences(word), None) is not None
        return self._mentions[word]

    def occurrences(self, word: str) -> Iterator[int]:
        """The offsets of a whole word. Compiling a pattern for each word would cost more than the search."""
        text, start = self.text, -1
        while word and (start := text.find(word, start + 1)) >= 0:
            if not (start and _WORD.match(text, start - 1)) and not _WORD.match(text, start + len(word)):
                yield start

    def matches(self, pattern: re.Pattern[str]) -> list[re.Match[str]]:
        if pattern not in self._matches:
            self._matches[pattern] = list(pattern.finditer(self.text))
        return self._matches[pattern]

    def line_start(self, line: int) -> int:
        return min(self._starts[line - 1], len(self.text))

    def line_end(self, line: int) -> int:
        return self._starts[line] - 1

    def line(self, number: int) -> str:
        return self.text[self._starts[number - 1] : self.line_end(number)]

    def indentation(self, line: int) -> str:
        text = self.line(line).lstrip("\f")
        return text[: len(text) - len(text.lstrip(" \t"))]

    def position(self, offset: int) -> tuple[int, int]:
        """The line, from 1, and the column in characters, from 0."""
        line = bisect_right(self._starts, offset)
        return line, offset - self._starts[line - 1]

    def span(self, node: ast.AST) -> tuple[int, int]:
        """The offsets at which a node starts and ends."""
        place = vars(node)
        return (
            self._offset(place["lineno"], place["col_offset"]),
            self._offset(place["end_lineno"], place["end_col_offset"]),
        )

    def segment(self, node: ast.AST) -> str:
        return self.text[slice(*self.span(node))]

    def edited(self, edits: Iterable[Edit]) -> "Source":
        """The text after the edits. New lines end as the line that they are written into."""
        return Source(self.path, splice(self.raw, map(self._raw_edit, edits)))

    def _offset(self, line: int, utf8_column: int) -> int:
        start = self._starts[line - 1]
        text = self.text[start : start + utf8_column]
        return start + (utf8_column if text.isascii() else len(text.encode()[:utf8_column].decode()))

    def _raw_edit(self, edit: Edit) -> Edit:
        if self.raw is self.text:
            return edit
        ends = self._line_ends
        (line, column), (last_line, last_column) = self.position(edit.start), self.position(edit.end)
        start, end = (ends[number - 2].end() if number > 1 else 0 for number in (line, last_line))
        line_end = ends[min(line, len(ends)) - 1][0]
        return Edit(start + column, end + last_column, edit.text.replace("\n", line_end))
