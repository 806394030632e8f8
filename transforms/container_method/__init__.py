"""The methods of lists and dicts that the compiler rejects or gets wrong."""

from msfix.rule import Rule

from . import (
    changed_by_python,
    copied,
    dict_key,
    dict_of_pairs,
    dict_pop,
    dict_update,
    list_pop,
    object_key,
    tensor_index,
)

RULE = Rule(
    name="container-method",
    summary="a method, key or index of a list or dict that the compiler lacks, such as `pop`, `update` or `copy`",
    explanation="The compiler models lists and dicts as values. It has no `dict.pop`, takes no keywords for "
    "`dict.update`, and gives a pair for a `list.pop` that is not assigned at once. 1.9 ignores a `pop` whose result "
    "is dropped, has no `dict.update`, and takes only strings as keys. New versions leave `copy`, `dict` of pairs, "
    "and a list's `pop`, `insert`, `extend`, `reverse` and Tensor index to the Python interpreter, so that the Tensors "
    "in the container lose their gradient.",
    symptom="object has no attribute: pop",
    patterns=(
        list_pop.PATTERN,
        dict_pop.PATTERN,
        dict_update.PATTERN,
        changed_by_python.PATTERN,
        copied.PATTERN,
        dict_of_pairs.PATTERN,
        dict_key.PATTERN,
        object_key.PATTERN,
        tensor_index.PATTERN,
    ),
    order=40,
    one_at_a_time=True,
)
