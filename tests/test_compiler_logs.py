"""The log of each fixture that fails on a real compiler leads back to its finding."""

import io

import pytest
from harness.compilers import TARGETS
from harness.fixtures import FIXTURES
from harness.trials import run_together, trial_of

from msfix.logs.diagnosis import diagnose
from msfix.logs.reading import read
from msfix.settings import Settings


@pytest.mark.slow
@pytest.mark.parametrize("target", TARGETS, ids=str)
def test_each_log_leads_to_its_finding(target, tmp_path):
    trials = [trial_of(target, fixture) for fixture in FIXTURES if fixture.runs_on(target)]
    run_together(trials)
    logs = {trial: trial.answer("before").get("error", "") for trial in trials if "before" in trial.runs}
    logs = {trial: log for trial, log in logs.items() if "Traceback" in log}
    misled = []
    for trial, log in logs.items():
        path = tmp_path / "model.py"
        path.write_text(trial.original, "utf-8")
        diagnosis = diagnose(read(io.BytesIO(log.encode())), {path: Settings(target.version, target.level)})
        expected = {(each.rule, each.line) for each in trial.findings}
        if not any((each.rule, each.line) in expected for each in diagnosis.findings):
            misled.append(f"{trial.fixture}: {diagnosis.rule} at {diagnosis.place}: {diagnosis.failure.message[:120]}")
    assert len(logs) > 50
    assert not misled, "\n".join(misled)
