"""A short run of the generated projects. The long one is `python -m tests.tools.campaign`."""

from dataclasses import replace

import pytest
from harness.campaign import judge, rewrite
from harness.programs import KINDS, PLAIN, projects

pytestmark = pytest.mark.slow
# For each main rule, a text that its rewrites hold, and a wrong one to put in its place.
PLANTED = {
    "del-statement": ("[:", "[1:"),
    "generator": ("break", "pass"),
    "recursion": ("= n + 1", "= n + 2"),
    "tensor-constant": ("zeros_like", "ones_like"),
    "scatter-gradient": ("assign(self.table", "add(self.table"),
}


@pytest.fixture(scope="module")
def plain():
    return rewrite(projects(PLAIN, 150))


def test_no_kind_of_hazard_is_rewritten_wrongly():
    trials = rewrite([project for kind in KINDS if kind != PLAIN for project in projects(kind, 12)])
    judge(trials, compiled=1)
    assert sum(trial.is_changed and trial.is_valid for trial in trials) > len(trials) / 3
    assert not [(trial.fault, trial.rewritten) for trial in trials if trial.fault]


def test_most_programs_with_visible_tensors_are_rewritten_and_none_wrongly(plain):
    judge(plain, compiled=10)
    reported = [trial for trial in plain if trial.rules]
    assert sum(trial.is_changed and trial.is_valid for trial in reported) >= 0.85 * len(reported) > 0
    assert not [(trial.fault, trial.rewritten) for trial in plain if trial.fault]


def test_a_fault_planted_in_each_main_rewrite_is_caught(plain):
    spoiled = {rule: [] for rule in PLANTED}
    for rule, (right, wrong) in PLANTED.items():
        for trial in plain:
            source = trial.rewritten["train.py"]
            if rule in trial.rules and right in source and right not in dict(trial.project.files)["train.py"]:
                spoiled[rule].append(replace(trial, rewritten={"train.py": source.replace(right, wrong)}))
    judge([trial for trials in spoiled.values() for trial in trials])
    assert {rule for rule, trials in spoiled.items() if any(trial.fault for trial in trials)} == PLANTED.keys()
