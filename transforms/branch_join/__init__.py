"""What differs between the paths that a Tensor chooses among, and must not."""

from msfix.rule import Rule

from . import changing_length, changing_shape, empty_reduction, mask_row, raise_under_tensor, unequal_sides

RULE = Rule(
    name="branch-join",
    summary="a dtype, shape or length that depends on a Tensor condition",
    explanation="When a Tensor chooses the path, the compiler builds all paths, and each variable must leave them with "
    "one type, dtype and shape. Old versions cannot raise an error on such a path either.",
    symptom="Cannot join the return values of different branches, perhaps you need to make them equal.",
    patterns=(
        unequal_sides.PATTERN,
        changing_shape.PATTERN,
        changing_length.PATTERN,
        raise_under_tensor.PATTERN,
        mask_row.PATTERN,
        empty_reduction.PATTERN,
    ),
)
