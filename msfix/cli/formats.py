"""Findings as text, as JSON and as GitHub annotations."""

import unicodedata
from collections.abc import Collection, Iterator
from pathlib import Path

from ..engine.findings import Finding
from ..sources.diffs import unified_diff
from ..sources.documents import Document
from ..sources.text import Source
from .terminal import Styled, one_line, printable, shown, typed

_FRAME_WIDTH = 200


def place(finding: Finding) -> str:
    cell = "" if finding.cell is None else f":cell {finding.cell}"
    return f"{shown(finding.path)}{cell}:{finding.line}:{finding.column}"


def headline(finding: Finding) -> Iterator[Styled]:
    yield f"{place(finding)}: ", "bold"
    yield finding.severity, "bold red" if finding.severity == "error" else "bold yellow"
    yield f"[{finding.rule}] ", "bold"
    yield one_line(finding.message) + "\n", ""


def text(finding: Finding) -> Iterator[Styled]:
    """A finding with its code frame, its call chain and its repair."""
    yield from headline(finding)
    margin = " " * len(str(finding.line))
    before = printable(finding.text[: finding.column - 1].expandtabs(4))[-_FRAME_WIDTH:]
    end = finding.end_column - 1 if finding.end_line == finding.line else len(finding.text)
    marked = printable(finding.text[finding.column - 1 : end].expandtabs(4))[:_FRAME_WIDTH]
    yield f"  {finding.line} | ", "blue"
    yield before + marked + finding.text[end : end + _FRAME_WIDTH] + "\n", ""
    yield f"  {margin} | ", "blue"
    yield " " * _width(before) + "^" * max(_width(marked), 1) + "\n", "red"
    for link in finding.chain:
        yield f"  {margin} = {shown(link.path)}:{link.line}: {link.text}\n", "dim"
    yield f"  {margin} = {one_line(repair(finding))}\n\n", "green" if finding.fix else ""


def repair(finding: Finding) -> str:
    if finding.fix == "unsafe":
        return f"fix available with --write --unsafe: {finding.help}"
    return "fix available with --write" if finding.fix else f"no fix: {finding.help}"


def _width(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(each) in "WF" else not unicodedata.combining(each) for each in text)


def patch_root(paths: Collection[Path]) -> Path | None:
    """The folder in which a patch of some files applies, where that is not the working folder.

    Patch tools neither go up with `..` nor follow a symbolic link.
    """
    real = [path.resolve() for path in paths]
    if not any(Path(typed(path)).is_absolute() for path in real):
        return None
    shared = (folder for folder in real[0].parents if all(path.is_relative_to(folder) for path in real))
    return next(shared, Path(real[0].anchor))


def patch_name(path: Path, root: Path | None = None) -> str:
    """The name under which a patch finds a file."""
    real = path.resolve()
    return real.relative_to(root).as_posix() if root and real.is_relative_to(root) else typed(real).lstrip("/")


def own_diff(finding: Finding, document: Document, source: Source) -> str | None:
    """The patch of this fix alone."""
    if not finding.edits:
        return None
    before, after = (
        document.render(each).decode(document.encoding.removesuffix("-sig"))
        for each in (source, source.edited(finding.edits))
    )
    return unified_diff(patch_name(finding.path), before.encode(), after.encode()).decode(errors="replace")


def record(finding: Finding, document: Document) -> dict[str, object]:
    return {
        "path": typed(finding.path),
        "cell": finding.cell,
        "line": finding.line,
        "column": finding.column,
        "end_line": finding.end_line,
        "end_column": finding.end_column,
        "rule": finding.rule,
        "severity": finding.severity,
        "message": finding.message,
        "help": finding.help,
        "fix": finding.fix,
        "diff": own_diff(finding, document, document.source),
    }


def annotation(finding: Finding) -> str:
    """A GitHub Actions workflow command. A cell's lines are not the file's, so they go into the message."""
    fields: dict[str, object] = {"file": typed(finding.path), "title": f"msfix ({finding.rule})"}
    if finding.cell is None:
        fields |= {"line": finding.line, "endLine": finding.end_line}
        fields |= {"col": finding.column, "endColumn": finding.end_column} if finding.line == finding.end_line else {}
    properties = ",".join(
        f"{key}={_escaped(str(value)).replace(':', '%3A').replace(',', '%2C')}" for key, value in fields.items()
    )
    message = _escaped(f"{place(finding)}: {finding.message}\n{repair(finding)}")
    return f"::{finding.severity} {properties}::{message}\n"


def _escaped(text: str) -> str:
    return text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")
