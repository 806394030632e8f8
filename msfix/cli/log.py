"""--from-log: explain an error log, and perhaps repair its cause."""

import json
import os
import shlex
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from ..compilers import Compiler, describe
from ..engine.configuration import Configurations
from ..engine.findings import Finding
from ..engine.registry import rules
from ..engine.selection import select
from ..errors import MsfixError
from ..logs.diagnosis import Diagnosis, diagnose
from ..logs.reading import Failure, read
from ..logs.versions import ANY_VERSION
from ..settings import Settings
from . import formats
from .report import Output, print_text, save_all
from .terminal import Styled, one_line, show, shown, tell, typed

_MODES = {"graph": "graph mode", "pynative": "PyNative mode", None: "not shown in the log"}
_SHOWN_SUSPECTS = 5


def run_log(log: Path, paths: list[Path], configurations: Configurations, output: Output) -> int:
    try:
        with open(sys.stdin.fileno() if log == Path("-") else log, "rb") as stream:
            failure = read(stream)
    except OSError as error:
        raise MsfixError(f"{log}: cannot be read: {error.strerror}") from error
    if not failure:
        raise MsfixError(f"{log}: holds no MindSpore error")
    selection = select(paths, configurations)
    for path, cause in selection.unusable.items():
        tell(f"msfix: {shown(path)}: {cause}", "red")
    diagnosis = diagnose(failure, selection.files)
    outcomes = [replace(outcome, left=[]) for outcome in diagnosis.repair()] if output.fixes else []
    if output.write:
        save_all(outcomes)
    if output.format == "json":
        show([(json.dumps(facts(diagnosis), indent=2) + "\n", "")])
    else:
        show(explanation(diagnosis, suggests_verify=True), sys.stderr if output.diff else sys.stdout)
    for outcome in outcomes:
        if outcome.error:
            raise MsfixError(f"{shown(outcome.path)}: {outcome.error}")
        if output.format != "json":
            print_text(outcome, output)
    is_repaired = any(each in outcome.applied for outcome in outcomes for each in diagnosis.findings)
    if output.fixes and not is_repaired:
        tell("Nothing was repaired" + (", because msfix repairs no mere suspect." if diagnosis.is_guess else "."))
    return 2 if selection.unusable else 0 if is_repaired else 1


def _command(diagnosis: Diagnosis) -> str | None:
    """The command that repairs the cause."""
    finding = next(iter(diagnosis.findings), None)
    if not finding or not finding.fix or not diagnosis.task or diagnosis.is_guess:
        return None
    settings, default = diagnosis.task.files[finding.path], Settings()
    words = ["msfix", "--write", *["--unsafe"] * (finding.fix == "unsafe")]
    words += ["--target", settings.target] * (settings.target != default.target)
    words += ["--syntax-level", settings.syntax_level] * (settings.syntax_level != default.syntax_level)
    words += [word for entry in settings.entries for word in ("--entry", entry)]
    # Other files may be what makes it graph code, and their calls decide whether its fix is safe.
    if len(diagnosis.task.files) > 1:
        words += ["--project", shown(Path(os.path.commonpath(list(diagnosis.task.files))))]
    return shlex.join([*words, shown(finding.path)])


def facts(diagnosis: Diagnosis) -> dict[str, object]:
    failure, place, location, library = diagnosis.failure, diagnosis.place, diagnosis.location, diagnosis.library
    return {
        "mode": failure.mode,
        "versions": _versions(failure),
        "syntax_level": "strict" if failure.is_strict else None,
        "error": failure.kind,
        "message": failure.message,
        "meaning": _meaning(diagnosis),
        "path": typed(location.path) if location and location.path else None,
        "cell": location and location.cell,
        "line": location and location.line,
        "logged_path": place and place.path,
        "source": place and place.quoted,
        "doubt": (location and location.doubt) or None,
        "library": library and {"path": library.path, "line": library.line},
        "rule": diagnosis.rule,
        "possible_rules": diagnosis.possible_rules,
        "guessed": diagnosis.is_guess,
        "findings": list(map(_record, diagnosis.findings)),
        "command": _command(diagnosis),
    }


def _record(finding: Finding) -> dict[str, object]:
    fields = ("cell", "line", "rule", "message", "fix", "help")
    return {"path": typed(finding.path)} | {name: getattr(finding, name) for name in fields}


def _versions(failure: Failure) -> str | None:
    if failure.versions == ANY_VERSION:
        return None
    return "1.9 or older" if failure.versions == Compiler.V1_9 else describe(failure.versions)


def _meaning(diagnosis: Diagnosis) -> str:
    if diagnosis.rule:
        return rules()[diagnosis.rule].explanation
    if diagnosis.possible_rules:
        return (
            f"msfix does not know the cause. These rules can give this message: {', '.join(diagnosis.possible_rules)}."
        )
    return "msfix does not know this failure."


def explanation(diagnosis: Diagnosis, suggests_verify: bool = False) -> Iterator[Styled]:
    for title, text in _rows(diagnosis, suggests_verify):
        if text:
            yield f"{title + ':' * bool(title):<11}", "bold"
            yield one_line(text) + "\n", ""


def _rows(diagnosis: Diagnosis, suggests_verify: bool) -> Iterator[tuple[str, str | None]]:
    failure, place, location, library = diagnosis.failure, diagnosis.place, diagnosis.location, diagnosis.library
    yield "Mode", _MODES[failure.mode] + (", at the strict syntax level" if failure.is_strict else "")
    yield "Version", _versions(failure)
    yield "Error", f"{failure.kind}: {failure.message}"
    yield "Meaning", _meaning(diagnosis)
    if library:
        yield "Library", f"It failed inside {library.path}:{library.line}, which msfix never edits."
    if place and location:
        cell = "" if location.cell is None else f":cell {location.cell}"
        yield (
            "Your code",
            f"{shown(location.path) if location.path else place.path}{cell}:{location.line}: {place.quoted}",
        )
        yield "Note", location.doubt
    for finding in diagnosis.findings[:_SHOWN_SUSPECTS]:
        yield "Suspect" if diagnosis.is_guess else "Cause", f"{formats.place(finding)}: {finding.message}"
        yield from (("", f"{shown(link.path)}:{link.line}: {link.text}") for link in finding.chain if library)
    if (more := len(diagnosis.findings) - _SHOWN_SUSPECTS) > 0:
        yield "", f"and {more} more"
    yield "Rule", diagnosis.rule or "not known"
    if diagnosis.findings and not diagnosis.is_guess:
        command = _command(diagnosis)
        yield ("Repair", command) if command else ("By hand", diagnosis.findings[0].help)
        return
    if diagnosis.rule:
        yield "By hand", f"See `msfix --explain {diagnosis.rule}`."
    if suggests_verify and failure.mode != "pynative":
        yield "Next", "The log does not show the cause. `msfix --verify SCRIPT PATH` runs your script to find its line."
