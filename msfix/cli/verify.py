"""--verify: run the user's script before and after the rewrite, and write only what passes."""

import json
import linecache
import sys
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from ..engine.configuration import Configurations
from ..engine.passes import Outcome
from ..engine.selection import select
from ..logs.diagnosis import Diagnosis, diagnose
from ..sources.walk import absolute
from ..verify.causes import Cause
from ..verify.lines import line_before
from ..verify.mending import contents_of
from ..verify.runs import Options, sandboxed_runner
from ..verify.verdict import Verdict
from ..verify.verifier import Timing, Verification, Verifier
from . import log
from .report import Output, print_all, save_all, summarise
from .run import start_analysis
from .terminal import Styled, count, one_line, show, shown, tell, typed

_STATUS = {
    Verdict.SAME: 0,
    Verdict.NO_REFERENCE: 0,
    Verdict.DIFFERS: 1,
    Verdict.STILL_FAILS: 1,
    Verdict.NOTHING_COMPARED: 2,
}


def run_verify(
    options: Options, paths: list[Path], configurations: Configurations, output: Output, jobs: int | None
) -> int:
    selection = select(paths, configurations)
    files = selection.files
    options = replace(options, is_strict=any(settings.syntax_level == "strict" for settings in files.values()))
    folders = [absolute(path if path.is_dir() else path.parent) for path in paths if path.exists()]
    with sandboxed_runner(options, folders, partial(tell, style="yellow")) as runner:
        rewrite = partial(start_analysis, selection, paths, configurations, jobs)
        result = Verifier(runner, files, rewrite, lambda stage: tell(f"{stage}...", "dim")).verify()
    judgement, outcomes = result.judgement, result.outcomes
    diagnosis = diagnose(judgement.failure, files, contents_of(outcomes)) if judgement.failure else None
    causes = [_on_disk(cause, outcomes) for cause in result.causes]
    status = _STATUS[judgement.verdict]
    writes = output.write and status == 0
    if writes:
        save_all(outcomes)
    entered = [replace(each, left=list(filter(result.was_entered, each.left))) for each in outcomes]
    if output.format == "json":
        show([(json.dumps(_facts(result, diagnosis, causes), indent=2) + "\n", "")])
    else:
        print_all(entered, output)
        show(_explanation(result, diagnosis, causes), sys.stderr if output.diff else sys.stdout)
    summarise(entered, Output(diff=True, write=writes), files.values())
    if apart := sum(len(each.left) for each in outcomes) - sum(len(each.left) for each in entered):
        tell(f"Not listed: {count(apart, 'finding')} in code that the run never entered. See them without --verify.")
    if result.timing:
        tell(_gain(result.timing))
    if output.write and not writes:
        tell("Nothing was written.")
    return 2 if any(outcome.error for outcome in outcomes) else status


def _on_disk(cause: Cause, outcomes: list[Outcome]) -> Cause:
    """A rewrite that leaves a cause is not written, so the cause is shown at the line that the user has."""
    for outcome in outcomes:
        if outcome.path == cause.path and outcome.applied:
            line, *group = (line_before(outcome.before, outcome.after, each) for each in (cause.line, *cause.group))
            return replace(cause, line=line, group=tuple(group))
    return cause


def _facts(result: Verification, diagnosis: Diagnosis | None, causes: list[Cause]) -> dict[str, object]:
    return {
        "verdict": result.judgement.verdict.value,
        "reason": " ".join([result.judgement.reason, *result.notes]),
        "differences": result.judgement.differences,
        "failure": diagnosis and log.facts(diagnosis),
        "causes": [
            {
                "path": typed(cause.path),
                "line": cause.line,
                "message": cause.message,
                "rule": cause.rule,
                "detail": " ".join(_details(cause)),
            }
            for cause in causes
        ],
    }


def _explanation(result: Verification, diagnosis: Diagnosis | None, causes: list[Cause]) -> Iterator[Styled]:
    judgement = result.judgement
    for remark in dict.fromkeys(_shown_by_run(result)):
        yield remark + "\n", "green"
    yield f"{judgement.verdict.value}: ", "bold red" if _STATUS[judgement.verdict] else "bold green"
    yield judgement.reason + "\n", ""
    yield from ((f"  {each}\n", "") for each in judgement.differences)
    if diagnosis and all(cause.stage == "whole" for cause in causes):
        yield from log.explanation(diagnosis)
    for cause in causes:
        yield f"\n{shown(cause.path)}:{cause.line}: ", "bold"
        yield one_line(cause.message) + "\n", ""
        yield f"    {linecache.getline(str(cause.path), cause.line).strip()}\n", "blue"
        yield from ((f"  {one_line(each)}\n", "") for each in _details(cause))
        if cause.rule:
            offer = "Add --unsafe to try its fix. " * cause.has_unsafe_fix
            yield f"  {offer}See msfix --explain {cause.rule}\n", "dim"
    yield "\n" * bool(causes) + "".join(note + "\n" for note in result.notes), "yellow"


def _shown_by_run(result: Verification) -> Iterator[str]:
    """The repairs that reading alone would not have made."""
    for outcome in result.outcomes:
        for repair in outcome.applied:
            if "The run showed" in repair.help:
                yield f"{shown(repair.path)}:{repair.line}: repaired. {one_line(repair.help)}"


def _details(cause: Cause) -> Iterator[str]:
    if cause.detail:
        yield cause.detail
    if cause.group:
        first, last = cause.group
        yield f"Lines {first} to {last} are the smallest group that shows this: the last statement works alone."


def _gain(timing: Timing) -> str:
    eager, graph = (f"{seconds * 1000:,.1f} ms" for seconds in (timing.eager_step, timing.graph_step))
    steps = f"A step takes {eager} in PyNative mode and {graph} in graph mode"
    return f"Compiling takes {timing.compiling:.1f} s. {steps}" + ", warm-up included" * timing.is_rough + "."
