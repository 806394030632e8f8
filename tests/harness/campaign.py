"""Runs an msfix command on generated projects, and judges what it wrote on a real MindSpore."""

import json
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from .compilers import NEWEST, fault, run
from .programs import Project

OWN_COMMAND = (sys.executable, "-m", "msfix")
OBSERVER = Path(__file__).with_name("programs") / "observer.py"
# A rewrite may double the work, and add this many operators and calls for what it sets up.
SETUP = 20
# MindSpore's threads spin while they wait, so a busy machine adds to the CPU time of a long eager loop.
SECONDS = {"pynative": 90, "graph": 40}


@dataclass
class Trial:
    project: Project
    rewritten: dict[str, str]
    # The rules that found something before the rewrite, and whether any does after it.
    rules: set[str]
    has_findings_left: bool
    # False where the original does not run in PyNative mode, so that there is nothing to compare.
    is_valid: bool = True
    is_compiled: bool = False
    fault: str | None = None

    @property
    def is_changed(self):
        return self.rewritten != dict(self.project.files)


def rewrite(projects, target=NEWEST, command=OWN_COMMAND):
    """Apply the safe fixes to each project, in a folder of its own."""
    with tempfile.TemporaryDirectory() as root:
        folders = [Path(root, f"project{number}") for number in range(len(projects))]
        for folder, project in zip(folders, projects, strict=True):
            folder.mkdir()
            for name, source in project.files:
                if name not in project.unseen:
                    (folder / name).write_text(source, "utf-8")

        def msfix(*flags):
            options = ["--target", target.version, "--syntax-level", target.level, *flags, "."]
            done = subprocess.run([*command, *options], cwd=root, capture_output=True, encoding="utf-8")
            assert done.returncode in (0, 1), done.stderr[-3000:]
            return done.stdout

        def findings():
            rules = {folder: set() for folder in folders}
            for finding in json.loads(msfix("--format", "json")):
                rules[Path(root, finding["path"]).parent].add(finding["rule"])
            return rules

        before = findings()
        msfix("--write")
        after = findings()
        return [
            Trial(project, dict(project.files) | _read(folder), before[folder], bool(after[folder]))
            for folder, project in zip(folders, projects, strict=True)
        ]


def _read(folder):
    return {path.name: path.read_text("utf-8") for path in folder.glob("*.py")}


def _job(files, mode):
    return (("model.py", OBSERVER.read_text("utf-8")), *sorted(dict(files).items())), mode, SECONDS[mode]


def judge(trials, target=NEWEST, compiled=0):
    """Give each trial its fault. Of those that msfix calls settled, `compiled` of each kind run in graph mode."""
    pairs = [
        (trial, _job(trial.project.files, "pynative"), _job(trial.rewritten, "pynative"))
        for trial in trials
        if trial.is_changed
    ]
    eager = run(NEWEST, [job for _, *jobs in pairs for job in jobs], shared=True)
    settled = {}
    for trial, old, new in pairs:
        trial.is_valid = "result" in eager[old]
        if trial.is_valid:
            trial.fault = _difference(eager[new], eager[old]) or _extra_work(eager[new], eager[old])
            if not trial.fault and not trial.has_findings_left and trial.project.may_compile:
                settled.setdefault(trial.project.kind, []).append((trial, eager[old]))
    chosen = [each for kind in settled.values() for each in kind[:compiled]]
    graphs = run(target, [_job(trial.rewritten, "graph") for trial, _ in chosen]) if chosen else {}
    for trial, reference in chosen:
        trial.is_compiled = True
        if wrong := _difference(graphs[_job(trial.rewritten, "graph")], reference):
            trial.fault = f"graph mode: {wrong}"


def _difference(answer, reference):
    """Compares values, dtypes, gradients, the inputs afterwards, and the Parameters with their names."""
    seen = {"result": answer["result"][0]} if "result" in answer else answer
    return fault(seen, {"result": reference["result"][0]})


def _extra_work(answer, reference):
    new, old = answer["result"][1], reference["result"][1]
    return f"{new} operations, not {old}" if new > 2 * old + SETUP else None
