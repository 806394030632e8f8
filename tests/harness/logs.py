"""The log of each fixture that fails on a real compiler, and what --from-log makes of it among all the others."""

import re
from typing import NamedTuple

from msfix import MsfixError
from msfix.logs.diagnosis import diagnose
from msfix.logs.reading import parse
from msfix.settings import Settings

from .compilers import run
from .fixtures import FIXTURES
from .trials import trial_of


class Judgement(NamedTuple):
    """`verdict` is "cause", "line only" (the right line, as the place or as the one suspect), "missed" or "wrong"."""

    fixture: object
    verdict: str
    detail: str

    def __str__(self):
        return f"{self.fixture}: {self.verdict}: {self.detail}"


def judge_fixtures(target, project):
    """All fixtures make one project. msfix is told neither the version nor the syntax level."""
    trials = [trial_of(target, each) for each in FIXTURES if each.runs_on(target) and not each.is_look_alike]
    trials = list(filter(_is_run_as_it_is, trials))
    run(target, [trial.runs["before"][1] for trial in trials])
    paths = {trial: project / f"{trial.fixture}.py" for trial in trials}
    for trial, path in paths.items():
        path.parent.mkdir(exist_ok=True)
        path.write_text(trial.original, "utf-8")
    files = dict.fromkeys(paths.values(), Settings())
    for trial, path in paths.items():
        if "Traceback" in (log := trial.answer("before").get("error", "")):
            # The log comes from another machine.
            log = re.sub(r"(?<=[\s\"'])/\S*/\d+/model\.py", f"/home/user/work/{trial.fixture}.py", log)
            yield _judge(trial, path, parse(log), files)


def _is_run_as_it_is(trial):
    try:
        return "before" in trial.runs and trial.is_reported
    except MsfixError:  # The fixture's own test says so.
        return False


def _judge(trial, path, failure, files):
    if not failure:
        return Judgement(trial.fixture, "missed", "no error was read")
    diagnosis = diagnose(failure, files)
    # Where a fixture has findings of other rules too, the compiler may stop at one of those.
    true = {(path, each.line, each.rule) for each in trial.findings}
    named = {(each.path, each.line, each.rule) for each in diagnosis.findings}
    location = diagnosis.location
    if diagnosis.rule and diagnosis.rule not in {rule for _, _, rule in true}:
        verdict = "wrong"
    elif named and not diagnosis.is_guess:
        verdict = "cause" if named <= true else "wrong"
    else:
        is_at_line = location and (location.path, location.line) in {each[:2] for each in true}
        verdict = "line only" if is_at_line or (named and named <= true) else "missed"
    said = sorted(f"{each.rule} at {each.path.name}:{each.line}" for each in diagnosis.findings)[:3]
    own = sorted(line for _, line, _ in true)
    return Judgement(trial.fixture, verdict, f"{said} at {location and location.line}, of {own}: {failure.text[:200]}")
