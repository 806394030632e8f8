"""`pop` and `update`, which the compiler rejects or gets wrong."""

from msfix.rule import Rule

from . import dict_pop, dict_update, list_pop

RULE = Rule(
    name="container-method",
    summary="`pop` or `update` on a list or dict",
    explanation="The compiler models lists and dicts as values. It has no `dict.pop`, takes no keywords for "
    "`dict.update`, and gives a pair for a `list.pop` that is not assigned at once. 1.9 ignores a `pop` whose result "
    "is dropped, and has no `dict.update`.",
    symptom="object has no attribute: pop",
    patterns=(list_pop.PATTERN, dict_pop.PATTERN, dict_update.PATTERN),
    order=40,
    one_at_a_time=True,
)
