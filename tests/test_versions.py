"""Targets, and sets of versions in words."""

import pytest

from msfix.compilers import Compiler, between, describe, measured, parse, since, until


@pytest.mark.parametrize(
    ("target", "known"), [("1.5", "1.9"), ("1.10.1", "1.9"), ("2.1", "2.1"), ("2.2.14", "2.2"), ("3.0", "2.10")]
)
def test_a_target_stands_for_the_nearest_known_version(target, known):
    assert measured(target) == known


@pytest.mark.parametrize(
    ("compilers", "words"),
    [
        (until("2.0"), "1.9, 2.0"),
        (until("2.2") | Compiler.STRICT, "1.9 to 2.2, strict"),
        (Compiler.V1_9 | between("2.3", "2.5") | since("2.9"), "1.9, 2.3 to 2.5, 2.9, 2.10"),
        (since("1.9") | Compiler.STRICT, "all"),
        (Compiler(0), "none"),
    ],
)
def test_a_set_of_versions_in_words(compilers, words):
    assert describe(compilers) == words
    assert parse(words) == compilers
