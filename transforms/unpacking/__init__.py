"""`*` and `**` in displays and targets become slices, sums and loops."""

from msfix.rule import Rule

from . import dict_call, dict_union, list_target, merged_dict, starred_item, starred_target

RULE = Rule(
    name="unpacking",
    summary="`*` or `**` in a display or a target, `|` on dicts, and `dict(key=value)`",
    explanation="`{**d}` is mistranslated by every version. Old versions have no `*` in a display or a target, and do "
    "not unpack into `[a, b]`. 2.5 silently gives 0 for each Tensor that such a `*` unpacks. `dict(key=value)` needs "
    "the Python interpreter. `*` and `**` in a call are fine.",
    symptom="Unsupported expression 'Starred'.",
    patterns=(
        starred_item.PATTERN,
        starred_target.PATTERN,
        list_target.PATTERN,
        merged_dict.PATTERN,
        dict_union.PATTERN,
        dict_call.PATTERN,
    ),
    order=15,
)
