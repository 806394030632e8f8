"""A Jupyter notebook as one Python text, in which marker comments part the cells and hide the magics."""

import json
import re

from ..errors import MsfixError
from .documents import Document
from .text import Edit, Source, splice, split_lines

_MARKER = "#%msfix cell"
_HIDDEN = "pass #%msfix magic "
_MAGIC = re.compile(r"^([ \t]*)((?:[\w, ]+=\s*)?[%!](?!=)(?:.*\\\n)*.*|\?.*|[\w.]+\?\??[ \t]*)$", re.MULTILINE)
_FOREIGN_CELL = re.compile(r"\s*%%(?!time|capture|prun)")
_SOURCE_KEY = re.compile(r'(?<!\\)"source"\s*:\s*')
_JSON_STRING = re.compile(r'"(?:[^"\\]|\\.)*+"')


class Notebook(Document):
    """All code cells share one namespace, in their order on the page."""

    def _python(self, content: str) -> str:
        self._json = content
        try:
            cells = json.loads(content)["cells"]
            self._stored = [cell["source"] for cell in cells]
            self._code = [
                self._hide_magics("".join(cell["source"]), number) if cell["cell_type"] == "code" else ""
                for number, cell in enumerate(cells, 1)
            ]
        except (ValueError, KeyError, TypeError, RecursionError) as error:
            raise MsfixError(f"is not a Jupyter notebook of format 4: {error!r}") from error
        return "".join(f"\n\n{_MARKER}\n\n{code}" for code in self._code)

    def _hide_magics(self, code: str, cell: int) -> str:
        if _FOREIGN_CELL.match(code):
            return ""
        hidden = _MAGIC.sub(lambda line: "\n".join(line[1] + _HIDDEN + part for part in line[2].split("\n")), code)
        return self._first_that_parses(cell, code, hidden)

    def _first_that_parses(self, cell: int, code: str, *others: str) -> str:
        try:
            Source(self.path, code).parse()
            return code
        except MsfixError as error:
            if not others:
                raise MsfixError(f"cell {cell}, {error}") from error
        return self._first_that_parses(cell, *others)

    def _content(self, source: Source) -> str:
        cells = re.split(rf"(?:\r?\n){{2}}{_MARKER}(?:\r?\n){{2}}", source.raw)[1:]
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
        code = code.replace(_HIDDEN, "")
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
