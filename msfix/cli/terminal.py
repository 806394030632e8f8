"""Writing to a terminal or a pipe. The user's text never acts as markup or as an escape code."""

import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

# Text, and the rich style in which a terminal shows it.
Styled = tuple[str, str]
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_DIFF_STYLES = {"+++": "bold", "---": "bold", "@@": "cyan", "+": "green", "-": "red"}


def printable(text: str) -> str:
    return _CONTROL.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def shown(path: Path) -> str:
    """A path as the user would type it."""
    return (path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path).as_posix()


def show(parts: Iterable[Styled], stream: TextIO | None = None) -> None:
    stream = stream or sys.stdout
    if not stream.isatty():
        stream.write("".join(printable(text) for text, _ in parts))
        stream.flush()
        return
    from rich.console import Console
    from rich.text import Text

    Console(file=stream, soft_wrap=True).print(
        Text.assemble(*((printable(text), style) for text, style in parts)), end=""
    )


def tell(message: str, style: str = "") -> None:
    """One line on standard error."""
    show([(message + "\n", style)], sys.stderr)


def show_bytes(data: bytes) -> None:
    sys.stdout.flush()
    sys.stdout.buffer.write(data)
    sys.stdout.buffer.flush()


def diff_parts(patch: str) -> Iterator[Styled]:
    for line in patch.replace("\r\n", "\n").removesuffix("\n").split("\n"):
        yield line + "\n", next((style for start, style in _DIFF_STYLES.items() if line.startswith(start)), "")


@contextmanager
def progress(total: int) -> Iterator[Callable[[int], None]]:
    """A progress bar for a long run on a terminal. It gives the function that advances it."""
    if total < 200 or not sys.stderr.isatty() or os.environ.get("TERM") == "dumb":
        yield lambda done: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, auto_refresh=False) as bar:
        task = bar.add_task(f"Checking {total} files", total=total)
        bar.refresh()
        yield lambda done: bar.update(task, advance=done, refresh=True)
