"""Every fixture on every real compiler, before and after its rewrite. This holds each rule's claimed versions."""

import io
from functools import cache

import pytest
from harness.compilers import NEWEST, TARGETS, fault, run
from harness.fixtures import FIXTURES

import msfix
from msfix.logs.diagnosis import diagnose
from msfix.logs.reading import read
from msfix.settings import Settings

# Some originals make 1.9 and 2.0 compile without end.
HOPELESS_SECONDS, SECONDS = 12, 180
CASES = [
    pytest.param(target, each, id=f"{target}-{each}") for target in TARGETS for each in FIXTURES if each.runs_on(target)
]
each_case = pytest.mark.parametrize(("target", "fixture"), CASES)


@cache
def findings(target, fixture):
    return msfix.check(fixture.source, **target.options)


@cache
def rewritten(target, fixture):
    # Widening is meant to change the dtype, so it is tried only on its own fixtures.
    return fixture.fixed(unsafe=True, ignore=sorted({"int32-overflow"} - {fixture.rule}), **target.options)


def jobs_of(target, fixture):
    is_hopeless = target.version in ("1.9", "2.0") and findings(target, fixture)
    result = rewritten(target, fixture)
    jobs = {"before": (fixture.source, "graph", HOPELESS_SECONDS if is_hopeless else SECONDS)}
    if result.fixed:
        jobs |= {
            mode: (result.source, mode, SECONDS)
            for mode in ("graph", "pynative")
            if mode == "graph" or target.level == "lax"
        }
    return jobs


@cache
def references():
    answers = run(NEWEST, [(each.source, "reference", SECONDS) for each in FIXTURES])
    return {source: answer for (source, _, _), answer in answers.items()}


@cache
def answers(target):
    return run(target, [job for each in FIXTURES if each.runs_on(target) for job in jobs_of(target, each).values()])


def fault_of(target, fixture, which):
    return fault(answers(target)[jobs_of(target, fixture)[which]], references()[fixture.source])


@each_case
def test_msfix_speaks_where_the_compiler_fails(target, fixture):
    failure, found = fault_of(target, fixture, "before"), findings(target, fixture)
    if failure:
        assert found, failure
    else:
        assert not [finding for finding in found if finding.severity == "error"]


@pytest.mark.parametrize(("target", "fixture"), [case for case in CASES if rewritten(*case.values).fixed])
def test_the_rewrite_gives_the_eager_value(target, fixture):
    if target.level == "lax":
        assert not fault_of(target, fixture, "pynative")
    if not any(finding.severity == "error" for finding in rewritten(target, fixture).remaining):
        assert not fault_of(target, fixture, "graph")


@pytest.mark.parametrize("target", TARGETS, ids=str)
def test_each_log_leads_to_its_finding(target, tmp_path):
    misled, logs = [], 0
    for fixture in (each for each in FIXTURES if each.runs_on(target)):
        log = answers(target)[jobs_of(target, fixture)["before"]].get("error", "")
        if "Traceback" in log:
            logs += 1
            path = tmp_path / "model.py"
            path.write_text(fixture.source, "utf-8")
            diagnosis = diagnose(read(io.BytesIO(log.encode())), {path: Settings(target.version, target.level)})
            expected = {(each.rule, each.line) for each in findings(target, fixture)}
            if not any((each.rule, each.line) in expected for each in diagnosis.findings):
                misled.append(
                    (
                        str(fixture),
                        diagnosis.rule,
                        diagnosis.failure.kind,
                        diagnosis.failure.message[:120],
                        diagnosis.place,
                    )
                )
    assert logs > 50
    assert not misled, "\n".join(map(str, misled))
