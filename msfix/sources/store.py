"""The documents that a run has read, each read once."""

from pathlib import Path

from ..errors import MsfixError
from .documents import MAX_SOURCE_BYTES, Document
from .notebooks import Notebook, is_notebook
from .text import Source


def open_document(path: Path, data: bytes | str) -> Document:
    return (Notebook if is_notebook(path) else Document)(path, data)


class Store:
    """The current source of each path. An editor's buffer or a rewritten text takes the place of the file."""

    def __init__(self) -> None:
        self.documents: dict[Path, Document] = {}
        self.current: dict[Path, Source] = {}

    def add(self, path: Path, data: bytes | str) -> None:
        self.put(open_document(path, data))

    def put(self, document: Document) -> None:
        self.documents[document.path] = document
        self.current[document.path] = document.source

    def source(self, path: Path) -> Source:
        if path not in self.current:
            try:
                if not is_notebook(path) and path.stat().st_size > MAX_SOURCE_BYTES:
                    raise MsfixError(f"is larger than {MAX_SOURCE_BYTES:,} bytes, which is the limit")
                self.add(path, path.read_bytes())
            except OSError as error:
                raise MsfixError(f"cannot be read: {error.strerror}") from error
        return self.current[path]

    def forget(self, path: Path) -> None:
        self.documents.pop(path, None)
        self.current.pop(path, None)
