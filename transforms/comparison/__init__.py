"""Comparisons that a compiler rejects or evaluates wrongly."""

from msfix.rule import Rule

from . import chain, count_as_test, identity

RULE = Rule(
    name="comparison",
    summary="a chained comparison, `is` with a value, or a Tensor count as a loop's test",
    explanation="Old compilers take one operator in a comparison, and `is` only with None, True and False. They use a "
    "loop's test as an index, so `while n:` needs `!= 0`. New ones evaluate the middle of a chain twice.",
    symptom="Only support comparison with 1 operator, but got 2",
    patterns=(chain.PATTERN, identity.PATTERN, count_as_test.PATTERN),
)
