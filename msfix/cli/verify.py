"""--verify: run the user's script before and after the rewrite, and write only what passes."""

import json
import os
import shutil
import sys
from pathlib import Path

from ..engine.configuration import Configurations
from ..errors import MsfixError
from ..logs.diagnosis import diagnose
from ..verify.verdict import Verdict, Verifier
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
    script: Path,
    paths: list[Path],
    configurations: Configurations,
    output: Output,
    python: str,
    tolerance: float,
    timeout: float,
) -> int:
    if not script.is_file():
        raise MsfixError(f"{script}: no such file")
    if not (interpreter := shutil.which(python)):
        raise MsfixError(f"{python}: no such interpreter")
    outcomes, files = analyse(paths, configurations, fix=True, jobs=None)
    folders = [Path(os.path.abspath(path if path.is_dir() else path.parent)) for path in paths]
    rewritten = {
        outcome.path: outcome.after for outcome in outcomes if outcome.applied and outcome.path.suffix == ".py"
    }
    verifier = Verifier(Path(os.path.abspath(script)), os.path.abspath(interpreter), tolerance, timeout)
    result = verifier.verify(folders, rewritten)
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
