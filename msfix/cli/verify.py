"""--verify: run the user's script before and after the rewrite, and write only what passes."""

import json
import os
import sys
from pathlib import Path

from ..engine.configuration import Configurations
from ..logs.diagnosis import diagnose
from ..verify.revision import files_at
from ..verify.runs import Options, sandboxed_runner
from ..verify.verdict import Verdict, judge
from . import log
from .report import Output, print_text, save_all, summarise
from .run import analyse
from .terminal import show, tell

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
    outcomes, files = analyse(paths, configurations, fix=True, jobs=jobs)
    folders = [Path(os.path.abspath(path if path.is_dir() else path.parent)) for path in paths]
    rewritten = {
        outcome.path: outcome.after for outcome in outcomes if outcome.applied and outcome.path.suffix == ".py"
    }
    with sandboxed_runner(options, filter(Path.is_dir, folders), lambda warning: tell(warning, "yellow")) as runner:
        old = runner.reference(files_at(options.against, runner.sandbox.folders) if options.against else {})
        result = judge(old, runner.compiled(rewritten, old), rewritten, options)
    diagnosis = diagnose(result.failure, files, rewritten) if result.failure else None
    status = _STATUS[result.verdict]
    writes = output.write and status == 0
    if writes:
        save_all(outcomes)
    if output.format == "json":
        facts = {"verdict": result.verdict.value, "reason": result.reason, "differences": result.differences}
        show([(json.dumps(facts | {"failure": diagnosis and log.facts(diagnosis)}, indent=2) + "\n", "")])
    else:
        for outcome in outcomes:
            print_text(outcome, output)
        stream = sys.stderr if output.diff else sys.stdout
        show(
            [(f"{result.verdict.value}: ", "bold red" if status else "bold green"), (result.reason + "\n", "")], stream
        )
        show([(f"  {each}\n", "") for each in result.differences], stream)
        show(log.explanation(diagnosis) if diagnosis else [], stream)
    summarise(outcomes, Output(diff=True, write=writes), files.values())
    if output.write and not writes:
        tell("Nothing was written.")
    return 2 if any(outcome.error for outcome in outcomes) else status
