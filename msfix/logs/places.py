"""The lines of code that a log points to: Python's frames, and the compiler's `In file` marks."""

import re
from typing import NamedTuple

_FRAME = re.compile(r'File "([^"\n]{1,500})", line (\d{1,9}), in (\S+)')
_PYTEST_FRAME = re.compile(r"^(\S{1,500}\.py):(\d{1,9}): in (\S+)$", re.MULTILINE)
# IPython names a file or a cell, lists some of its lines, and points to one with an arrow.
_IPYTHON_FRAME = re.compile(
    r"^ *(?:File )?(?P<path>(?:Cell|Input) In ?\[\d+\]|<ipython-input-[\w-]+>|\S.{0,500}?\.py)(?::\d+|, line \d+)?"
    r"(?:,? in (?P<function>[\w.<>]+).*)?(?:\n(?! *-*> *\d).*){0,30}?\n *-*> *(?P<line>\d{1,9})(?P<quoted>.*)",
    re.MULTILINE,
)
_MARK = re.compile(
    r"In file (?P<path>[^\n\"]{1,500}?\.py|<ipython-input-[\w-]+>)[(:](?P<line>\d{1,9})(?:\)|~\d+)?"
    r"(?:, ?(?P<column>\d{1,9})(?:~\d+)?)?"
)
_STACK_TITLE = re.compile("The function call stack|The Traceback of Net Construct Code")
_NEXT_ITEM = re.compile(r'(?<![<-])-{10}|#? ?\d* ?In file |File "|Traceback \(most|\(See file|\b\w{1,40}Error: ')
# An UnboundLocalError lists the function up to the line that it means.
_EXCERPT = re.compile(r"^(.*\S.*)\s*\n *~<-+HERE", re.MULTILINE)
_CARETS = re.compile(r"\s[~^]*\^[~^]*(?:\s[^^]*)?$")
_FRAMEWORK = re.compile(
    r"-packages/mindspore/|/mindspore/(nn|ops|common|train|graph|_\w+|mint|numpy|parallel|experimental)/"
)
_LIBRARY = re.compile(r"-packages/|/lib/python\d[\d.]*/|/Lib/|^<")
_CELL = re.compile(r"^<ipython-input-|^(Cell|Input) In ?\[|/ipykernel_\d+/\d+\.py$")


class Place(NamedTuple):
    """A line that the log points to. `compiled` tells the compiler's own marks from Python's frames."""

    path: str
    line: int
    quoted: str
    compiled: bool
    function: str = ""
    # In UTF-8 bytes, as `ast` counts.
    column: int | None = None

    @property
    def is_cell(self) -> bool:
        return bool(_CELL.search(self.path))

    @property
    def is_framework(self) -> bool:
        return bool(_FRAMEWORK.search(self.path))

    @property
    def is_users(self) -> bool:
        return self.is_cell or not (self.is_framework or _LIBRARY.search(self.path))


def frames(text: str) -> tuple[list[Place], int]:
    """The frames of one traceback from the outermost, and the offset at which the last of them ends."""
    if found := list(_FRAME.finditer(text)) or list(_PYTEST_FRAME.finditer(text)):
        places = [Place(_slashes(each[1]), int(each[2]), _quoted(text, each.end()), False, each[3]) for each in found]
    else:
        found = list(_IPYTHON_FRAME.finditer(text)) if "->" in text else []
        places = [
            Place(_slashes(each["path"]), int(each["line"]), each["quoted"].strip(), False, each["function"] or "")
            for each in found
        ]
    return places, found[-1].end() if found else 0


def marks(text: str) -> list[Place]:
    """The compiler's marks, from the outermost.

    Its call stack runs inward, and may end at a caller. Marks before that stack are in the message, start at the
    very place and run outward.
    """
    title = _STACK_TITLE.search(text)
    start = title.start() if title else len(text)
    stack, message = _MARK.finditer(text, start), list(_MARK.finditer(text, 0, start))
    return [_marked(mark) for mark in (*stack, *reversed(message))]


def _marked(mark: re.Match[str]) -> Place:
    column = int(mark["column"]) if mark["column"] else None
    return Place(_slashes(mark["path"]), int(mark["line"]), _quoted(mark.string, mark.end()), True, column=column)


def _slashes(path: str) -> str:
    return re.sub(r"\\+", "/", path)


def _quoted(text: str, offset: int) -> str:
    """The line of code after a frame or a mark: on a line of its own, between slashes, or in a flattened log."""
    following = text[offset : offset + 1000]
    item = _NEXT_ITEM.split(text[offset : offset + 20_000], maxsplit=1)[0]
    if "-HERE" in item:
        # In a flattened log, the start of that line cannot be told.
        return excerpt[1].strip() if "\n" in item and (excerpt := _EXCERPT.search(item)) else ""
    line = following.lstrip().partition("\n")[0].strip()
    if line.startswith("/"):
        return _NEXT_ITEM.split(line[1:], maxsplit=1)[0].rpartition("/")[0].strip()
    if "\n" in following[: following.find(line)]:
        return "" if _NEXT_ITEM.match(line) else line
    return _CARETS.sub("", _NEXT_ITEM.split(line, maxsplit=1)[0].strip()).strip()
