"""What the editor has open. To the analysis, a notebook's cells are one file."""

import json
from dataclasses import dataclass
from pathlib import Path

from ..sources.notebooks import is_notebook


@dataclass
class Text:
    """What the protocol calls a text document: a file, or one cell."""

    uri: str
    version: int | None
    content: str
    is_python: bool = True


@dataclass
class Buffer:
    path: Path
    texts: list[Text]

    @property
    def is_notebook(self) -> bool:
        return is_notebook(self.path)

    def content(self) -> str:
        """The file that saving would give."""
        if not self.is_notebook:
            return self.texts[0].content
        cells = [{"cell_type": "code" if text.is_python else "raw", "source": text.content} for text in self.texts]
        return json.dumps({"cells": cells})

    def parted(self, data: bytes) -> list[str]:
        """The content of each text, in a rewritten form of that file."""
        if not self.is_notebook:
            return [data.decode()]
        return [cell["source"] for cell in json.loads(data)["cells"]]

    def text_of(self, cell: int | None) -> Text:
        return self.texts[cell - 1 if cell else 0]
