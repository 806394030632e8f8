"""Printing the outcome of a run, writing its files, and choosing the exit status."""

import json
import shlex
import sys
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

from ..compilers import measured, release
from ..engine.passes import Outcome
from ..errors import MsfixError
from ..settings import Settings
from ..sources.diffs import unified_diff
from ..sources.saving import save
from ..sources.store import open_document
from . import formats
from .terminal import count, diff_parts, show, show_bytes, shown, tell


@dataclass(frozen=True)
class Output:
    """What to do with the outcomes."""

    diff: bool = False
    write: bool = False
    format: str = "text"

    @property
    def fixes(self) -> bool:
        return self.diff or self.write


def save_all(outcomes: list[Outcome]) -> None:
    for outcome in outcomes:
        try:
            if outcome.applied:
                save(outcome.path, outcome.before, outcome.after)
        except MsfixError as error:
            outcome.fail(str(error))


def report(outcomes: list[Outcome], output: Output, settings: Collection[Settings]) -> int:
    """Print the result and the summary. Returns the exit status."""
    if output.format == "json":
        show([(json.dumps([row for outcome in outcomes for row in _records(outcome, output)], indent=2) + "\n", "")])
    elif output.format == "github":
        findings = (each for outcome in outcomes for each in (outcome.left if output.write else outcome.found))
        show((formats.annotation(finding), "") for finding in findings)
    else:
        print_all(outcomes, output)
    summarise(outcomes, output, settings)
    return exit_status(outcomes)


def exit_status(outcomes: list[Outcome]) -> int:
    return 2 if any(outcome.error for outcome in outcomes) else int(any(outcome.left for outcome in outcomes))


def _records(outcome: Outcome, output: Output) -> list[dict[str, object]]:
    """The findings in the file as it now is on the disk."""
    findings, data = (outcome.left, outcome.after) if output.write else (outcome.found, outcome.before)
    document = open_document(outcome.path, data) if findings else None
    return [formats.record(finding, document) for finding in findings if document]


def print_all(outcomes: list[Outcome], output: Output) -> None:
    """The repairs, their patch and the findings that are left, as text."""
    root = formats.patch_root([outcome.path for outcome in outcomes if outcome.applied and output.diff])
    for outcome in outcomes:
        print_text(outcome, output, root)
    if root:
        tell(f"This patch applies from {root}, not from the working folder: patch -p1 -d {shlex.quote(str(root))}")


def print_text(outcome: Outcome, output: Output, root: Path | None = None) -> None:
    if outcome.applied:
        repairs = sorted(outcome.applied, key=lambda finding: (finding.cell or 0, finding.line, finding.column))
        show((part for finding in repairs for part in formats.headline(finding)), sys.stderr)
    if outcome.applied and output.diff:
        patch = unified_diff(formats.patch_name(outcome.path, root), outcome.before, outcome.after)
        if sys.stdout.isatty():
            encoding = open_document(outcome.path, outcome.before).encoding.removesuffix("-sig")
            show(diff_parts(patch.decode(encoding, errors="replace")))
        else:
            show_bytes(patch)
        if outcome.left:
            tell("Left after this patch, at their new lines:")
    if outcome.left:
        show(
            (part for finding in outcome.left for part in formats.text(finding)),
            sys.stderr if output.diff else sys.stdout,
        )


def summarise(outcomes: list[Outcome], output: Output, settings: Collection[Settings]) -> None:
    for outcome in outcomes:
        if outcome.error:
            tell(f"msfix: {shown(outcome.path)}: {outcome.error}", "red")
    usable = [outcome for outcome in outcomes if not outcome.error]
    if outcomes and not usable:
        return
    if not any(outcome.functions or outcome.left for outcome in usable):
        files = count(len(usable), "file")
        tell(f"No graph code found in {files}. Use --entry NAME to treat a function as graph code.")
        return
    tell(" ".join(_totals(usable, output, settings)), "bold")
    for target in sorted({each.target for each in settings}):
        if release(target) != release(measured(target)):
            tell(f"MindSpore {target} was not measured, so it is taken to behave as {measured(target)}.")


def _totals(outcomes: list[Outcome], output: Output, settings: Collection[Settings]) -> Iterator[str]:
    functions = count(sum(each.functions for each in outcomes), "graph function")
    targets = sorted({each.target + " strict" * (each.syntax_level == "strict") for each in settings})
    yield f"Checked {functions} in {count(len(outcomes), 'file')} for MindSpore {' and '.join(targets)}."
    if output.fixes:
        applied = [len(each.applied) for each in outcomes if each.applied]
        verb = "Made" if output.write else "Would make"
        yield f"{verb} {count(sum(applied), 'repair')} in {count(len(applied), 'file')}."
    left = [finding for each in outcomes for finding in each.left]
    safe, unsafe = (sum(finding.fix == kind for finding in left) for kind in ("safe", "unsafe"))
    hints = [f"{safe} fixable with --write"] * bool(safe) + [f"{unsafe} with --write --unsafe"] * bool(unsafe)
    yield count(len(left), "finding") + " left" * output.fixes + (f" ({', '.join(hints)})." if hints else ".")
