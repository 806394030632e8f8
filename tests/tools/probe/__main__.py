"""Measure each compiler, and write msfix/catalog/*.json.

    MSFIX_COMPILERS=~/compilers python -m tests.tools.probe FOLDER

FOLDER keeps the raw answers. A run that was stopped goes on where it was, and a part that is there is not run again.
"""

import argparse
import json
import os
import subprocess
import tempfile
from pathlib import Path

from msfix import catalog
from msfix.compilers import RUN

from . import merging

WORKER = Path(__file__).with_name("worker.py")
# The examples say what an operation is, which changes seldom, so the oldest and the newest are enough.
PARTS = {
    "tables": RUN,
    "examples": (RUN[0], RUN[-1]),
    "python": (*RUN, "strict"),
    "methods": (*RUN, "strict"),
}


def measure(part, compiler, answers):
    python = Path(os.environ["MSFIX_COMPILERS"], f"python-{RUN[-1] if compiler == 'strict' else compiler}")
    environment = os.environ | {"GLOG_v": "3", "PYTHONDONTWRITEBYTECODE": "1", "OMP_NUM_THREADS": "1"}
    if compiler == "strict":
        environment["MS_DEV_JIT_SYNTAX_LEVEL"] = "0"
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([python, WORKER, part, answers], cwd=folder, env=environment, check=True)


def write(name, rows):
    """One row to a line, so that a diff shows what a new version changed."""
    lines = ",\n".join(f"{json.dumps(key)}: {json.dumps(row)}" for key, row in sorted(rows.items()))
    Path(catalog.__file__).with_name(f"{name}.json").write_text(f"{{\n{lines}\n}}\n", "utf-8")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--merge-only", action="store_true", help="measure nothing, and use the answers that are there")
    options = parser.parse_args()
    options.folder.mkdir(exist_ok=True)
    raw = {part: {} for part in PARTS}
    for part, compilers in PARTS.items():
        for compiler in compilers:
            answers = options.folder.resolve() / f"{compiler}-{part}.jsonl"
            if not options.merge_only:
                print(part, compiler, flush=True)
                measure(part, compiler, answers)
            if answers.exists():
                raw[part][compiler] = dict(map(json.loads, answers.read_text().splitlines()))
    write("apis", merging.apis(raw))
    write("forbidden", merging.forbidden(raw["tables"]))
    write("calls", merging.calls(raw))


if __name__ == "__main__":
    main()
