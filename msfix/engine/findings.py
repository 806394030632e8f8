"""What the engine hands to its callers: plain data, which can pass between processes."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

from ..rewrite.editor import Patch
from ..sources.text import Edit


class Link(NamedTuple):
    """One step of the chain that makes a line graph code."""

    path: Path
    line: int
    text: str
    cell: int | None = None


@dataclass(frozen=True)
class Finding:
    """A line that graph mode rejects or computes wrongly. Lines and columns count from 1, columns in characters."""

    path: Path
    line: int
    column: int
    end_line: int
    end_column: int
    rule: str
    severity: Literal["error", "warning"]
    message: str
    fix: Literal["safe", "unsafe"] | None
    # The repair by hand where there is no fix, or what an unsafe fix may change.
    help: str
    chain: tuple[Link, ...] = ()
    cell: int | None = None
    # The fields below are the engine's own.
    text: str = field(default="", repr=False, compare=False)
    span: tuple[int, int] = field(default=(0, 0), repr=False, compare=False)
    edits: tuple[Edit, ...] = field(default=(), repr=False, compare=False)
    patch: Patch | None = field(default=None, repr=False, compare=False)
    function: tuple[str, int] = field(default=("", 0), repr=False, compare=False)
    comment_line: int = field(default=0, repr=False, compare=False)
    pattern: str = field(default="", repr=False, compare=False)
