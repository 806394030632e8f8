"""Changes in place that graph mode loses, or spreads further than Python does."""

from msfix.rule import Rule

from . import (
    alias,
    argument,
    closure,
    contained,
    copy_into_constant,
    global_variable,
    ignored_method,
    overwritten_constant,
    overwritten_item,
    overwritten_operand,
    overwritten_result,
    overwritten_twin,
    stored_value,
    view,
)

RULE = Rule(
    name="lost-write",
    summary="a change in place that the graph silently loses, or makes to another value",
    explanation="The compiler treats lists, dicts and Tensors as values. A change through one name makes a new value "
    "for that name alone: no other name sees it, nor does the caller or the next call. `list.remove`, `list.sort`, "
    "`dict.setdefault` and `dict.popitem` change nothing at all. From 2.8 on `+=` does the opposite, and overwrites a "
    "Tensor that other names still hold, that an equal calculation gives too, or that the gradient needs.",
    symptom="Nothing. The result is silently wrong.",
    patterns=(
        alias.PATTERN,
        view.PATTERN,
        argument.PATTERN,
        closure.PATTERN,
        contained.PATTERN,
        stored_value.PATTERN,
        global_variable.PATTERN,
        ignored_method.PATTERN,
        copy_into_constant.PATTERN,
        overwritten_operand.PATTERN,
        overwritten_item.PATTERN,
        overwritten_constant.PATTERN,
        overwritten_result.PATTERN,
        overwritten_twin.PATTERN,
    ),
    order=45,
)
