"""A file's bytes as source text, and back."""

import io
import tokenize
from pathlib import Path

from ..errors import MsfixError
from .text import Source

MAX_SOURCE_BYTES = 5_000_000


class Document:
    """A Python file as it was read. Content that is text already counts as UTF-8, whatever its coding line says."""

    # The cells of a notebook that are not Python, and so are not in `source`.
    skipped_cells: tuple[int, ...] = ()

    def __init__(self, path: Path, content: bytes | str) -> None:
        self.path = path
        try:
            if isinstance(content, str):
                self.data, self.encoding = content.encode(), "utf-8-sig" if content.startswith("\ufeff") else "utf-8"
            else:
                self.data, self.encoding = content, tokenize.detect_encoding(io.BytesIO(content).readline)[0]
            self.source = Source(path, self._python(self.data.decode(self.encoding)))
        except (SyntaxError, UnicodeError, LookupError) as error:
            raise MsfixError(
                f"cannot be decoded: {error}. Save it as UTF-8, or name its encoding in a '# coding:' line"
            ) from error
        if len(self.source.raw) > MAX_SOURCE_BYTES:
            raise MsfixError(f"holds more than {MAX_SOURCE_BYTES:,} characters of code, which is the limit")

    def _python(self, content: str) -> str:
        return content

    def _content(self, source: Source) -> str:
        return source.raw

    def render(self, source: Source) -> bytes:
        """The bytes of this file with `source` as its code."""
        try:
            return self._content(source).encode(self.encoding)
        except UnicodeError as error:
            raise MsfixError(f"the new code cannot be saved as {self.encoding}: {error}") from error

    def locate(self, source: Source, line: int) -> tuple[int | None, int]:
        """The notebook cell, if any, and the line as the user counts it."""
        return None, line
