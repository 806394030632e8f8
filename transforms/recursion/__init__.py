"""A function that calls itself becomes a loop."""

from msfix.rule import Rule

from . import deep_count, method, mutual, namesake, tensor_depth

RULE = Rule(
    name="recursion",
    summary="a function that calls itself",
    explanation="A method that calls itself until a Tensor says stop exceeds the call depth limit of 1,000 even for "
    "small inputs, and so does any deep recursion on a Python int. A tail call becomes one `while`. A step around the "
    "call is applied from the base case upwards, in its original order, unless it only adds or multiplies integers. "
    "Where no such loop exists, a method that calls itself once on each level gets an inner function, which compiles. "
    "Shallow recursion on Python ints, and recursion over a nested structure, compile as they are, except in a "
    "method on 1.9 and 2.0.",
    symptom="Exceed function call depth limit 1000",
    patterns=(tensor_depth.PATTERN, deep_count.PATTERN, method.PATTERN, mutual.PATTERN, namesake.PATTERN),
    every_target=True,
    order=30,
    one_at_a_time=True,
)
