"""msfix on four real model packages: python -m tests.tools.corpus FOLDER [OPTION...]

Downloads them into FOLDER once. On a copy, it checks that nothing crashes, that each rewritten file compiles and that
a second run changes nothing, and counts the findings.
"""

import json
import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections import Counter
from pathlib import Path

PACKAGES = ["mindcv==0.3.0", "mindocr==0.5.0", "mindyolo==0.5.0", "mindformers==2.1.0"]
MSFIX = [sys.executable, "-m", "msfix"]


def fetch(folder, packages=PACKAGES):
    folder = Path(folder).resolve()
    if not folder.exists():
        with tempfile.TemporaryDirectory() as wheels:
            subprocess.run(
                [sys.executable, "-m", "pip", "download", "-q", "--no-deps", "-d", wheels, *packages], check=True
            )
            for wheel in Path(wheels).glob("*.whl"):
                zipfile.ZipFile(wheel).extractall(folder)
    return folder


def copy_of(corpus, place):
    return shutil.copytree(
        corpus,
        place,
        ignore=lambda folder, names: [n for n in names if Path(folder, n).is_file() and not n.endswith(".py")],
    )


def main(folder, *options):
    corpus = fetch(folder)
    with tempfile.TemporaryDirectory() as scratch:
        copy = copy_of(corpus, Path(scratch, "corpus"))

        def msfix(*arguments):
            done = subprocess.run([*MSFIX, *options, *arguments, "."], cwd=copy, capture_output=True, text=True)
            assert done.returncode in (0, 1) and "Traceback (most recent" not in done.stderr, done.stderr[-3000:]
            return done.stdout

        findings = json.loads(msfix("--format", "json"))
        msfix("--write", "--unsafe")
        changed = [
            path for path in copy.rglob("*.py") if path.read_bytes() != (corpus / path.relative_to(copy)).read_bytes()
        ]
        for path in changed:
            compile(path.read_bytes(), path, "exec")
        assert not msfix("--diff", "--unsafe"), "a second run changes something"
    for (severity, rule), number in sorted(Counter((row["severity"], row["rule"]) for row in findings).items()):
        print(f"{number:5} {severity} {rule}")
    print(
        f"{len(findings)} findings, {sum('/pynative/' in row['path'] for row in findings)} of them in pynative/ folders"
    )
    print(f"{len(changed)} files rewritten; all compile, and a second run changes nothing")


if __name__ == "__main__":
    main(*sys.argv[1:])
