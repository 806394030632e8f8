"""Writing to a terminal or a pipe. The user's text never acts as markup or as an escape code."""

import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TextIO

from ..errors import MsfixError

# Text, and the rich style in which a terminal shows it.
Styled = tuple[str, str]
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_DIFF_STYLES = {"+++": "bold", "---": "bold", "@@": "cyan", "+": "green", "-": "red"}


def printable(text: str) -> str:
    return _CONTROL.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def count(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


def one_line(text: str) -> str:
    """Text that starts no further line."""
    return text.replace("\n", "\\n")


def typed(path: Path) -> str:
    """A path as the user would type it."""
    with suppress(ValueError, FileNotFoundError):  # It is not in the working folder, or that is gone.
        path = path.relative_to(Path.cwd())
    return path.as_posix()


def shown(path: Path) -> str:
    """A path for a line of text. A CI runner would take a line that starts with `::` for a command."""
    name = one_line(typed(path))
    return f"./{name}" if name.lstrip().startswith("::") else name


def show(parts: Iterable[Styled], stream: TextIO | None = None) -> None:
    stream = stream or sys.stdout
    if not stream.isatty():
        text = "".join(printable(text) for text, _ in parts)
        with _writing(stream):
            stream.write(text)
        return
    from rich.console import Console
    from rich.text import Text

    Console(file=stream, soft_wrap=True).print(
        Text.assemble(*((printable(text), style) for text, style in parts)), end=""
    )


def tell(message: str, style: str = "") -> None:
    """One line on standard error."""
    show([(one_line(message) + "\n", style)], sys.stderr)


def show_bytes(data: bytes) -> None:
    with _writing(sys.stdout):
        sys.stdout.buffer.write(data)


@contextmanager
def _writing(stream: TextIO) -> Iterator[None]:
    """Flush what is written inside. A stream that fails is given up, or Python would try it again at exit."""
    try:
        yield
        stream.flush()
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        # A reader such as `head` has seen all it wants, and the run still ends with its own status.
        if stream is sys.stdout and not isinstance(error, BrokenPipeError):
            raise MsfixError(f"standard output cannot be written: {error.strerror}") from error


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
