"""Tensor methods that work in PyNative mode, and in graph mode fail or give something else."""

from msfix.rule import Rule

from . import (
    expanded,
    index_add,
    masked_assignment,
    missing_method,
    other_value,
    rejected_arguments,
    swapped_axes,
    values_and_indices,
)

RULE = Rule(
    name="tensor-method",
    summary="a Tensor method that fails or gives another result in graph mode",
    explanation="The compiler has its own table of Tensor methods. Some are missing from it, some take other keywords, "
    "and a few give another result. Each method was called on the compilers by position and by its documented "
    "keywords, and a repair is a form that was measured to work.",
    symptom="Got an unexpected keyword argument 'keepdims', or another value with no message",
    patterns=(
        values_and_indices.PATTERN,
        swapped_axes.PATTERN,
        expanded.PATTERN,
        index_add.PATTERN,
        missing_method.PATTERN,
        rejected_arguments.PATTERN,
        other_value.PATTERN,
        masked_assignment.PATTERN,
    ),
)
