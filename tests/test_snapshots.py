"""Each fixture gives its expected text and findings. Set MSFIX_UPDATE=1 to write the expected texts afresh."""

import ast
import os

import pytest
from harness.comments import comments, lost_comments
from harness.fixtures import FIXTURES, FOLDER, ROOT

import msfix
from msfix.engine.registry import rules

each_fixture = pytest.mark.parametrize("fixture", FIXTURES, ids=str)


@each_fixture
def test_text_and_findings(fixture):
    result = fixture.fixed(**fixture.options)
    if os.environ.get("MSFIX_UPDATE"):
        fixture.snapshot.unlink(missing_ok=True)
        if result.fixed:
            fixture.snapshot.write_text(result.source, "utf-8")
    assert result.source == (fixture.snapshot if fixture.snapshot.exists() else fixture.path).read_text("utf-8")
    marked = {line for line, comment in comments(result.source).items() if comment.endswith("# reported")}
    assert {finding.line for finding in result.remaining} == marked
    assert (fixture.rule in {finding.rule for finding in result.fixed + result.remaining}) != fixture.is_look_alike
    assert not lost_comments(fixture.source, result.source)
    if result.fixed and not result.remaining:
        ast.parse(result.source, feature_version=(3, 7))
    if result.fixed:
        assert msfix.fix(result.source, fixture.path, **fixture.options).source == result.source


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


@pytest.mark.parametrize("rule", rules())
def test_each_rule_has_a_look_alike(rule):
    assert any(fixture.is_look_alike for fixture in FIXTURES if fixture.rule == rule)


def pattern_modules(rule):
    """The modules that hold the patterns of a rule that is a package."""
    package = ROOT / "transforms" / rule.replace("-", "_")
    return [path.stem for path in sorted(package.glob("*.py")) if "\nPATTERN = " in path.read_text("utf-8")]


@pytest.mark.parametrize("name", [f"{rule}/{module}" for rule in rules() for module in pattern_modules(rule)])
def test_each_pattern_has_a_fixture(name):
    assert name in map(str, FIXTURES)
