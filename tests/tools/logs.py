"""How well --from-log does on real logs, with the whole project as PATH.

python -m tests.tools.logs fixtures [TARGET...]   # each fixture that fails, such as on 2.10 or 2.10-strict
python -m tests.tools.logs folder LOGS PROJECT    # the files LOGS/*.log, which came from the code in PROJECT
"""

import gc
import sys
import tempfile
from collections import Counter
from pathlib import Path

from msfix.engine.configuration import Configurations
from msfix.engine.selection import select
from msfix.logs.diagnosis import diagnose
from msfix.logs.reading import parse

from ..harness.compilers import TARGETS
from ..harness.logs import judge_fixtures


def fixtures(*names):
    for target in [each for each in TARGETS if not names or str(each) in names]:
        with tempfile.TemporaryDirectory() as project:
            verdicts = list(judge_fixtures(target, Path(project)))
        for each in verdicts:
            if each.verdict != "cause":
                print(f"  {each}")
        print(target, dict(Counter(each.verdict for each in verdicts)), flush=True)


def folder(logs, project):
    """Nothing here knows the true causes, so each answer is printed for reading."""
    files, counts = select([Path(project)], Configurations({})).files, Counter()
    gc.disable()  # As the command does: collecting among so many syntax trees doubles the time.
    for log in sorted(Path(logs).glob("*.log")):
        gc.collect()
        if not (failure := parse(log.read_text("utf-8"))):
            continue
        diagnosis = diagnose(failure, files)
        location, findings = diagnosis.location, diagnosis.findings
        is_located = bool(location and location.path and diagnosis.place.compiled)
        verdict = "cause" if findings and not diagnosis.is_guess else "line only" if is_located else "no line"
        counts[verdict] += 1
        print(f"{log.stem}: {verdict}: {failure.message[:110]}")
        if is_located:
            print(f"    at {location.path.name}:{location.line}: {diagnosis.place.quoted[:100]}")
        for finding in findings[:2]:
            print(f"    {finding.rule}, {finding.path.name}:{finding.line}: {finding.message[:100]}", flush=True)
    print(dict(counts))


if __name__ == "__main__":
    {"fixtures": fixtures, "folder": folder}[sys.argv[1]](*sys.argv[2:])
