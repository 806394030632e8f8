"""What must hold for every program."""

import ast
from itertools import count
from pathlib import Path

from hypothesis import HealthCheck, Phase, given, seed, settings

import msfix
from msfix.sources.text import Source

from .comments import lost_comments
from .compilers import fault, run
from .programs import programs


def sample(size, number=0):
    """Distinct programs. The same seed gives the same ones."""
    found = {}

    batch = settings(
        max_examples=min(size, 1000),
        phases=[Phase.generate],
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )
    for attempt in count():
        if len(found) >= size:
            return list(found)[:size]
        seed(f"{number}.{attempt}")(batch(given(programs())(lambda source: found.update({source: None}))))()


def checked_fix(source, **options):
    """The result of fixing a program, once the properties that need no run have been asserted."""
    result = msfix.fix(source, **options)
    alone = [Source(Path(), source).edited(each.edits).text for each in msfix.check(source, **options) if each.edits]
    for text in (result.source, *alone):
        compile(text, "model.py", "exec")
        assert not lost_comments(source, text)
    if ":=" not in result.source:
        ast.parse(result.source, feature_version=(3, 7))
    assert msfix.fix(result.source, **options).source == result.source, "a second run changes it"
    return result


def faults(results, eager, compiled=None):
    """Map each program whose rewrite computes something else to what is wrong. `results` maps it to its Result."""
    texts = [text for source, result in results.items() for text in (source, result.source)]
    answers = {
        job[0]: answer for job, answer in run(eager, [(text, "pynative", 20) for text in texts], shared=True).items()
    }
    assert all("result" in answers[source] for source in results), next(
        answers[each] for each in results if "error" in answers[each]
    )
    found = {source: fault(answers[result.source], answers[source]) for source, result in results.items()}
    settled = {
        source: (result.source, "graph", 90) for source, result in results.items() if compiled and not result.remaining
    }
    graphs = run(compiled, settled.values()) if settled else {}
    for source, job in settled.items():
        found[source] = found[source] or ((wrong := fault(graphs[job], answers[source])) and f"graph mode: {wrong}")
    return {source: wrong for source, wrong in found.items() if wrong}
