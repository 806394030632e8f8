"""A Scatter operator whose result is differentiated becomes tensor_scatter_add and an assignment."""

from msfix.rule import Rule

from . import used_result

RULE = Rule(
    name="scatter-gradient",
    summary="a Scatter operator whose result is differentiated",
    explanation="ScatterAdd, ScatterSub, ScatterMul, ScatterDiv and their Nd forms have no gradient in any version or "
    "mode. tensor_scatter_add has one, but wants other shapes and leaves the Parameter alone, so the rewrite reshapes "
    "the arguments and assigns the result. That copies the whole Parameter on each call, so a call is left alone where "
    "the given files show that nothing differentiates it. An optimizer, or a call whose result is dropped, is fine.",
    symptom="Illegal primitive: Primitive ScatterAdd's bprop not defined.",
    patterns=(used_result.PATTERN,),
    every_target=True,
    one_at_a_time=True,
)
