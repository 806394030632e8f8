"""--from-log: explain an error log, and perhaps repair its cause."""

import json
import shlex
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from ..engine.configuration import Configurations
from ..engine.registry import rules
from ..engine.selection import select
from ..errors import MsfixError
from ..logs.diagnosis import Diagnosis, diagnose
from ..logs.reading import read
from ..settings import Settings
from . import formats
from .report import Output, print_text, save_all
from .terminal import Styled, show, shown, tell

_MODES = {"graph": "graph mode", "pynative": "PyNative mode", None: "not shown in the log"}


def run_log(log: Path, paths: list[Path], configurations: Configurations, output: Output) -> int:
    try:
        with sys.stdin.buffer if log == Path("-") else log.open("rb") as stream:
            failure = read(stream)
    except OSError as error:
        raise MsfixError(f"{log}: cannot be read: {error.strerror}") from error
    if not failure:
        raise MsfixError(f"{log}: holds no MindSpore error")
    files = select(paths, configurations).files
    diagnosis = diagnose(failure, files)
    outcomes = [replace(outcome, left=[]) for outcome in diagnosis.repair()] if output.fixes else []
    if output.write:
        save_all(outcomes)
    if output.format == "json":
        show([(json.dumps(facts(diagnosis), indent=2) + "\n", "")])
    else:
        show(explanation(diagnosis), sys.stderr if output.diff else sys.stdout)
    for outcome in outcomes:
        if outcome.error:
            raise MsfixError(f"{shown(outcome.path)}: {outcome.error}")
        if output.format != "json":
            print_text(outcome, output)
    is_repaired = any(each in outcome.applied for outcome in outcomes for each in diagnosis.findings)
    if output.fixes and not is_repaired:
        tell("Nothing was repaired.")
    return 0 if is_repaired else 1


def _command(diagnosis: Diagnosis) -> str | None:
    finding = next(iter(diagnosis.findings), None)
    if not finding or not finding.fix or not diagnosis.task:
        return None
    settings, default = diagnosis.task.files[finding.path], Settings()
    words = ["msfix", "--write", *["--unsafe"] * (finding.fix == "unsafe")]
    words += ["--target", settings.target] * (settings.target != default.target)
    words += ["--syntax-level", settings.syntax_level] * (settings.syntax_level != default.syntax_level)
    words += [word for entry in settings.entries for word in ("--entry", entry)]
    paths = dict.fromkeys([*(link.path for link in finding.chain), finding.path])
    return shlex.join([*words, *map(shown, paths)])


def facts(diagnosis: Diagnosis) -> dict[str, object]:
    failure, place, location, library = diagnosis.failure, diagnosis.place, diagnosis.location, diagnosis.library
    return {
        "mode": failure.mode,
        "error": failure.kind,
        "message": failure.message,
        "meaning": _meaning(diagnosis),
        "path": shown(location.path) if location and location.path else None,
        "line": location and location.line,
        "logged_path": place and place.path,
        "source": place and place.quoted,
        "doubt": (location and location.doubt) or None,
        "library": library and {"path": library.path, "line": library.line},
        "rule": diagnosis.rule,
        "guessed": diagnosis.is_guess,
        "findings": [
            {"path": shown(each.path), "line": each.line, "message": each.message, "fix": each.fix, "help": each.help}
            for each in diagnosis.findings
        ],
        "command": _command(diagnosis),
    }


def _meaning(diagnosis: Diagnosis) -> str:
    if diagnosis.rule:
        return rules()[diagnosis.rule].explanation
    if diagnosis.failure.places and diagnosis.failure.places[-1].is_framework:
        return (
            "MindSpore raised this inside one of its own layers or operators, so check the arguments that it is given."
        )
    return "This is none of the failures that msfix has a rule for."


def explanation(diagnosis: Diagnosis) -> Iterator[Styled]:
    failure, place, location = diagnosis.failure, diagnosis.place, diagnosis.location
    rows = [
        ("Mode", _MODES[failure.mode]),
        ("Error", f"{failure.kind}: {failure.message}"),
        ("Meaning", _meaning(diagnosis)),
    ]
    if diagnosis.library:
        rows.append(
            ("Library", f"It failed inside {diagnosis.library.path}:{diagnosis.library.line}, which msfix never edits.")
        )
    if place and location:
        rows += [
            ("Your code", f"{shown(location.path) if location.path else place.path}:{location.line}: {place.quoted}"),
            ("Note", location.doubt),
        ]
    for finding in diagnosis.findings:
        rows.append(("Suspect" if diagnosis.is_guess else "Cause", f"{formats.place(finding)}: {finding.message}"))
        rows += [("", f"{shown(link.path)}:{link.line}: {link.text}") for link in finding.chain if diagnosis.library]
    rows.append(("Rule", diagnosis.rule or "none: no rewrite mends this"))
    if command := _command(diagnosis):
        rows.append(("Repair", command))
    elif diagnosis.rule:
        rows.append(("By hand", next((each.help for each in diagnosis.findings), rules()[diagnosis.rule].advice)))
    for title, text in rows:
        if text:
            yield f"{title + ':' * bool(title):<11}", "bold"
            yield text + "\n", ""
