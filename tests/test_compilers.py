"""Every fixture on every real compiler, before and after its rewrite. This holds each rule's claimed versions."""

from contextlib import suppress
from functools import cache

import pytest
from harness.compilers import NEWEST, TARGETS
from harness.fixtures import FIXTURES, MAIN_RULES
from harness.trials import REPORTED_SECONDS, run_together, trial_of


def case(target, fixture):
    is_quick = target == NEWEST and fixture.rule in MAIN_RULES and fixture.path.stem == "example"
    return pytest.param(target, fixture, id=f"{target}-{fixture}", marks=() if is_quick else pytest.mark.slow)


@cache
def run_selected(session, target):
    """Make the runs for all selected cases of a target at once."""
    trials = []
    for item in session.items:
        if item.originalname == test_fixture.__name__ and item.callspec.params["target"] == target:
            trial = trial_of(target, item.callspec.params["fixture"])
            # If msfix fails on a fixture, that fixture's own test says so.
            with suppress(Exception):
                trials += [trial] if trial.runs else []
    run_together(trials)


@pytest.mark.parametrize(
    ("target", "fixture"), [case(target, each) for target in TARGETS for each in FIXTURES if each.runs_on(target)]
)
def test_fixture(request, target, fixture):
    assert target.python
    run_selected(request.session, target)
    trial = trial_of(target, fixture)
    assert "result" in trial.answer("reference"), trial.answer("reference")["error"]
    for name in ("eager", "after"):
        if name in trial.runs and (fault := trial.fault(name)):
            pytest.fail(f"the rewrite is wrong in the {name!r} run: {fault}\n{trial.result.source}", pytrace=False)
    if "before" in trial.runs:
        hold_findings(trial)


def hold_findings(trial):
    """What fails is reported by the fixture's own rule, and what works is no error."""
    fault = trial.fault("before")
    if not fault:
        assert not trial.errors, "it works, but msfix reports an error"
    elif not (trial.is_reported or (trial.fixture.is_look_alike and trial.findings)):
        pytest.fail(f"it fails, but {trial.fixture.rule} is silent: {fault}", pytrace=False)
    elif trial.errors and trial.answer("before").get("timeout"):
        assert "after" in trial.runs, "a timeout alone confirms no error"
        assert trial.answer("after")["seconds"] < REPORTED_SECONDS / 3, "it is slow with the rewrite too"
