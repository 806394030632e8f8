"""The methods of lists and dicts that the compiler rejects or gets wrong."""

from msfix.rule import Rule

from . import changed_by_python, copied, dict_key, dict_pop, dict_update, list_pop

RULE = Rule(
    name="container-method",
    summary="`pop`, `update`, `copy`, `insert`, `extend` or `reverse` on a list or dict, or a key that is no string",
    explanation="The compiler models lists and dicts as values. It has no `dict.pop`, takes no keywords for "
    "`dict.update`, and gives a pair for a `list.pop` that is not assigned at once. 1.9 ignores a `pop` whose result "
    "is dropped, has no `dict.update`, and takes only strings as keys. New versions leave `copy`, and a list's `pop`, "
    "`insert`, `extend` and `reverse`, to the Python interpreter, so that the Tensors in the container lose their "
    "gradient.",
    symptom="object has no attribute: pop",
    patterns=(
        list_pop.PATTERN,
        dict_pop.PATTERN,
        dict_update.PATTERN,
        changed_by_python.PATTERN,
        copied.PATTERN,
        dict_key.PATTERN,
    ),
    order=40,
    one_at_a_time=True,
)
