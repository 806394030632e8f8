"""Each fixture gives its expected text and findings. Set MSFIX_UPDATE=1 to write the expected texts afresh."""

import ast
import os

import pytest
from harness.fixtures import FIXTURES, FOLDER, STRICTEST

import msfix
from msfix.engine.registry import rules

each_fixture = pytest.mark.parametrize("fixture", FIXTURES, ids=str)


@each_fixture
def test_text_and_findings(fixture):
    result = fixture.fixed(**STRICTEST)
    if os.environ.get("MSFIX_UPDATE") and result.fixed:
        fixture.snapshot.write_text(result.source, "utf-8")
    assert result.source == (fixture.snapshot if fixture.snapshot.exists() else fixture.path).read_text("utf-8")
    marked = {number for number, line in enumerate(result.source.split("\n"), 1) if line.endswith("# reported")}
    assert {finding.line for finding in result.remaining} == marked
    assert (fixture.rule in {finding.rule for finding in result.fixed + result.remaining}) != fixture.is_look_alike


@each_fixture
def test_result_is_python_3_7_and_settled(fixture):
    result = fixture.fixed(**STRICTEST)
    if not result.remaining:
        ast.parse(result.source, feature_version=(3, 7))
    assert msfix.fix(result.source, **STRICTEST).source == result.source


@pytest.mark.parametrize(
    "name",
    [
        "builtin-call/reversed_empty_range",
        "comparison/example",
        "dropped-update/under_flag",
        "tensor-constant/keep_short_reversed_range",
    ],
)
def test_what_only_old_compilers_reject_is_left_alone_on_the_newest(name):
    source = (FOLDER / f"{name}.py").read_text("utf-8")
    assert msfix.check(source, target="1.9")
    assert not msfix.check(source, target="2.10")


@pytest.mark.parametrize("rule", rules())
def test_each_rule_has_an_example(rule):
    assert (FOLDER / rule / "example.py").exists()
