"""Each line of fixtures/RULE/refusals*.py gets the finding that its mark describes, and no other line gets one."""

import re

import pytest
from harness.comments import comments, lost_comments
from harness.fixtures import REFUSALS

import msfix

# For example `# refused: it may be None`, `# warning, unsafe: is a Tensor`, `# safe` or `# error`.
MARK = re.compile(
    r"# (?:(?P<severity>error|warning)(?:, )?)?(?P<fix>safe|unsafe|refused|reported)?(?:: (?P<words>.+))?"
)
each_file = pytest.mark.parametrize("fixture", REFUSALS, ids=str)


def marks(source):
    found = {line: MARK.fullmatch(comment) for line, comment in comments(source).items()}
    return {line: mark for line, mark in found.items() if mark}


def outcome(finding):
    return finding.fix or ("refused" if finding.help.startswith("Not rewritten") else "reported")


def fits(finding, mark):
    return (
        mark["severity"] in (None, finding.severity)
        and mark["fix"] in (None, outcome(finding))
        and (mark["words"] or "")
        in (finding.help if mark["fix"] in ("unsafe", "refused") else finding.message + finding.help)
    )


@each_file
def test_findings_fit_the_marks(fixture):
    expected = marks(fixture.source)
    findings = msfix.check(fixture.source, fixture.path, select=[fixture.rule], **fixture.options)
    lines = {finding.line for finding in findings}
    wrong = [(line, f"no finding, but `{mark[0]}`") for line, mark in expected.items() if line not in lines]
    wrong += [
        (finding.line, f"{finding.severity}, {outcome(finding)}: {finding.message} | {finding.help}")
        for finding in findings
        if finding.line not in expected or not fits(finding, expected[finding.line])
    ]
    assert expected, "the file has no marks"
    if wrong:
        pytest.fail("\n".join(f"{fixture.path.name}:{line}: {text}" for line, text in sorted(wrong)), pytrace=False)


@each_file
def test_the_fixes_settle_and_keep_the_comments(fixture):
    options = fixture.options | {"select": [fixture.rule]}
    result = fixture.fixed(**options)
    assert not lost_comments(fixture.source, result.source)
    assert not msfix.fix(result.source, fixture.path, **options).fixed
