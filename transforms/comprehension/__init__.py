"""A comprehension that the compiler cannot take becomes loops."""

from msfix.rule import Rule

from . import any_or_all, dict_comprehension, several_clauses

RULE = Rule(
    name="comprehension",
    summary="a comprehension or generator expression that does not compile",
    explanation="No version takes two `for` clauses, old versions have no dict comprehension, and `any` or `all` over "
    "a comprehension fails or is silently wrong. A list comprehension with one clause is fine, and so is `sum` over "
    "one.",
    symptom="The 'generators' supports 1 'comprehension' in ListComp/GeneratorExp, but got 2 comprehensions.",
    patterns=(several_clauses.PATTERN, dict_comprehension.PATTERN, any_or_all.PATTERN),
    order=15,
    one_at_a_time=True,
)
