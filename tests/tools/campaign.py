"""The long run of the generated programs: python -m tests.tools.campaign --help"""

import argparse
import shlex
import sys
import tempfile
from pathlib import Path

from ..harness.campaign import OWN_COMMAND, judge, rewrite
from ..harness.compilers import Target
from ..harness.programs import KINDS, projects


def options():
    parser = argparse.ArgumentParser(description="Rewrite generated programs, and compare their runs.")
    parser.add_argument("kinds", nargs="*", metavar="KIND", help=f"of {', '.join(KINDS)}; all by default")
    parser.add_argument("--size", type=int, default=100, help="programs of each kind")
    parser.add_argument("--compiled", type=int, default=10, help="rewrites of each kind to run in graph mode")
    parser.add_argument("--target", default="2.10")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--msfix", type=shlex.split, default=OWN_COMMAND, help="the command to try")
    return parser.parse_args()


def print_table(trials):
    print("| Kind | Programs | With a finding | Rewritten | Compared | Compiled | Faults |\n" + "|---" * 7 + "|")
    for kind in dict.fromkeys(trial.project.kind for trial in trials):
        rows = [
            (1, each.rules, each.is_changed, each.is_changed and each.is_valid, each.is_compiled, each.fault)
            for each in trials
            if each.project.kind == kind
        ]
        print(f"| {kind} |", *(f"{sum(map(bool, column))} |" for column in zip(*rows, strict=True)))


def save(trials):
    """Write each trial's files before and after, and its fault."""
    root = Path(tempfile.mkdtemp(prefix="msfix-campaign-"))
    for number, trial in enumerate(trials):
        folder = root / f"{trial.project.kind}-{number}"
        for side, files in (("before", dict(trial.project.files)), ("after", trial.rewritten)):
            (folder / side).mkdir(parents=True)
            for name, source in files.items():
                (folder / side / name).write_text(source, "utf-8")
        notes = f"rules: {sorted(trial.rules)}\nnot shown to msfix: {list(trial.project.unseen)}\n{trial.fault}\n"
        (folder / "fault.txt").write_text(notes, "utf-8")
    return root


def main():
    given = options()
    target = Target(given.target)
    sample = [project for kind in given.kinds or KINDS for project in projects(kind, given.size, given.seed)]
    trials = rewrite(sample, target, given.msfix)
    judge(trials, target, given.compiled)
    print_table(trials)
    wrong = [trial for trial in trials if trial.fault]
    sys.exit(f"The programs with a fault are in {save(wrong)}" if wrong else 0)


if __name__ == "__main__":
    main()
