"""A short run of the generated projects. The long one is `python -m tests.tools.campaign`."""

import pytest
from harness.campaign import judge, rewrite
from harness.programs import KINDS, PLAIN, projects

pytestmark = pytest.mark.slow


def test_no_kind_of_hazard_is_rewritten_wrongly():
    trials = rewrite([project for kind in KINDS for project in projects(kind, 12)])
    judge(trials, compiled=1)
    assert sum(trial.is_changed and trial.is_valid for trial in trials) > len(trials) / 3
    assert not [(trial.fault, trial.rewritten) for trial in trials if trial.fault]


def test_most_programs_with_visible_tensors_are_rewritten():
    reported = [trial for trial in rewrite(projects(PLAIN, 100)) if trial.rules]
    assert sum(trial.is_changed for trial in reported) >= 0.85 * len(reported) > 0
