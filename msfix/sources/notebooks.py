"""A Jupyter notebook as one Python text, in which marker comments part the cells and hide the magics."""

import ast
import json
import re
import warnings
from pathlib import Path

from ..errors import MsfixError
from .documents import Document
from .text import LINE_END, Edit, Source, splice, split_lines

_MARKER = "#%msfix cell"
_HIDDEN = "pass #%msfix magic "
_CONTINUED = "#%msfix continued "
_MAGIC = re.compile(r"([ \t]*)((?:[\w.,() ]+=\s*)?[%!](?!=).*|\?.*|[\w.]+\?\??\s*)", re.DOTALL)
_FOREIGN_CELL = re.compile(r"\s*%%(?!time|capture|prun)")
_SOURCE_KEY = re.compile(r'(?<!\\)"source"\s*:\s*')
_JSON_STRING = re.compile(r'"(?:[^"\\]|\\.)*+"')


def is_notebook(path: Path) -> bool:
    return path.suffix.lower() == ".ipynb"


def hide_magics(code: str) -> str | None:
    """A cell as Python, line for line, or None where it is something else.

    Only a line at which the parser stops can be a magic: `% 2)` may just as well continue an expression.
    """
    if _FOREIGN_CELL.match(code):
        return ""
    lines = split_lines(code)
    while True:
        try:
            with warnings.catch_warnings(action="ignore"):
                ast.parse(LINE_END.sub("\n", "".join(lines)))
            return "".join(lines)
        except SyntaxError as error:
            if not _hide_line(lines, (error.lineno or 0) - 1):
                return None
        except (ValueError, RecursionError, MemoryError):
            return None


def _hide_line(lines: list[str], index: int) -> bool:
    """Make a comment of the magic that starts on a line, if one does."""
    magic = _MAGIC.fullmatch(lines[index]) if 0 <= index < len(lines) else None
    if not magic:
        return False
    indentation = magic[1]
    lines[index] = indentation + _HIDDEN + magic[2]
    while lines[index].rstrip("\r\n").endswith("\\") and index + 1 < len(lines):
        index += 1
        lines[index] = _CONTINUED + lines[index]
    return True


class Notebook(Document):
    """All code cells share one namespace, in their order on the page."""

    def _python(self, content: str) -> str:
        self._json = content
        try:
            cells = json.loads(content)["cells"]
            self._stored = [cell["source"] for cell in cells]
            code = [hide_magics("".join(cell["source"])) if cell["cell_type"] == "code" else "" for cell in cells]
        except (ValueError, KeyError, TypeError, RecursionError) as error:
            cause = f"it lacks the key {error}" if isinstance(error, KeyError) else error
            raise MsfixError(f"is not a Jupyter notebook of format 4: {cause}") from error
        self.skipped_cells = tuple(number for number, python in enumerate(code, 1) if python is None)
        self._code = [python or "" for python in code]
        return "".join(f"\n\n{_MARKER}\n\n{python}" for python in self._code)

    def _content(self, source: Source) -> str:
        cells = re.split(rf"(?:\r?\n){{2}}{_MARKER}(?:\r?\n){{2}}", source.raw)[1:]
        if len(cells) != len(self._code):
            raise MsfixError(f"cannot be rewritten: a cell holds the line {_MARKER!r}, by which msfix parts the cells")
        keys, edits = _SOURCE_KEY.finditer(self._json), []
        for stored, old, new in zip(self._stored, self._code, cells, strict=True):
            for key in keys:
                value, end = json.JSONDecoder().raw_decode(self._json, key.end())
                if value == stored:
                    if new != old:
                        edits.append(Edit(key.end(), end, self._encode(new, self._json[key.end() : end])))
                    break
        return splice(self._json, edits)

    def _encode(self, code: str, model: str) -> str:
        """A cell's code as JSON, laid out and escaped like `model`, its old value."""
        code = code.replace(_HIDDEN, "").replace(_CONTINUED, "")
        escape = self._json.isascii()
        if not model.startswith("["):
            return json.dumps(code, ensure_ascii=escape)
        spelled = {json.loads(line): line for line in _JSON_STRING.findall(model)}
        opening, *between, closing = _JSON_STRING.split(model)
        lines = [spelled.get(line) or json.dumps(line, ensure_ascii=escape) for line in split_lines(code)]
        return opening + (between[0] if between else "," + opening[1:]).join(lines) + closing

    def locate(self, source: Source, line: int) -> tuple[int | None, int]:
        markers = [number for number, text in enumerate(source.lines[:line], 1) if text == _MARKER]
        return len(markers), line - markers[-1] - 1
