"""The log of each fixture that fails on a real compiler leads back to its line, and never to another cause."""

import pytest
from harness.compilers import TARGETS
from harness.logs import judge_fixtures


@pytest.mark.slow
@pytest.mark.parametrize("target", TARGETS, ids=str)
def test_logs_lead_to_their_findings(target, tmp_path):
    judgements = list(judge_fixtures(target, tmp_path))
    wrong, missed = ([str(each) for each in judgements if each.verdict == verdict] for verdict in ("wrong", "missed"))
    assert len(judgements) > 50
    assert not wrong, "\n".join(wrong)
    assert len(missed) <= len(judgements) / 10, "\n".join(missed)
