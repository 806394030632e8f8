"""An operator that the compiler lacks for its operands becomes a call, or another operator."""

from msfix.rule import Rule

from . import flags, int_division, int_quotient, masks, matrix_product, negative_power

RULE = Rule(
    name="tensor-operator",
    summary="`^` on Python flags, a negative power of an int, and the operators that 1.9 lacks or gets wrong",
    explanation="The compiler takes `^` on two Python flags for the operator of integers, and 1.9 does that with `&` "
    "and `|` too. 1.9 also has no `@`, and none of the three for boolean Tensors, in either mode. "
    "Its `/` on two Python ints silently drops the fraction, and so does that of 2.5 on Tensors of integers. "
    "On every version, `2 ** -1` is silently 0.",
    symptom="Unsupported input type. For BitXor, only integer types are supported",
    patterns=(
        flags.PATTERN,
        masks.PATTERN,
        matrix_product.PATTERN,
        int_division.PATTERN,
        int_quotient.PATTERN,
        negative_power.PATTERN,
    ),
)
