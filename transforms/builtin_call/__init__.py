"""Builtins that the compiler rejects or gets wrong, and what stands in for each."""

from msfix.rule import Rule

from . import (
    attribute_default,
    backwards,
    callable_variable,
    clamped_count,
    extreme,
    first_item,
    map_closure,
    quotient,
    sorted_constants,
    sorted_tensors,
    unsupported,
)

RULE = Rule(
    name="builtin-call",
    summary="a Python builtin that the target does not compile",
    explanation="`map` over a closure, `next(iter(...))` and `callable` of a local function fail on every version. Old "
    "versions and the strict level run builtins such as `reversed`, `divmod` and `sorted` only on constants, and have "
    "no `min` or `max` of a Tensor and a number. Each builtin was measured on each sort of operand.",
    symptom="The Map operator don't support Closure with free variable yet.",
    # The last one reports what those with a repair have left.
    patterns=(
        map_closure.PATTERN,
        backwards.PATTERN,
        quotient.PATTERN,
        first_item.PATTERN,
        attribute_default.PATTERN,
        extreme.PATTERN,
        clamped_count.PATTERN,
        callable_variable.PATTERN,
        sorted_tensors.PATTERN,
        sorted_constants.PATTERN,
        unsupported.PATTERN,
    ),
)
