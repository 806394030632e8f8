"""An operator that the compiler lacks for its operands becomes a call, or another operator."""

from msfix.rule import Rule

from . import flags, masks, matrix_product

RULE = Rule(
    name="tensor-operator",
    summary="`^` on Python flags, `@`, or `&`, `|` and `^` on boolean Tensors",
    explanation="The compiler takes `^` on two Python flags for the operator of integers, and 1.9 does that with `&` "
    "and `|` too. 1.9 also has no `@`, and none of the three for boolean Tensors, in either mode.",
    symptom="Unsupported input type. For BitXor, only integer types are supported",
    patterns=(flags.PATTERN, masks.PATTERN, matrix_product.PATTERN),
)
