"""Repairs that are right only for certain types. They are tried at a cause's line, and the compiler judges them."""

from ...rule import Rule
from . import counter_index, masked_assignment, tensor_filter, tensor_iteration

RULE = Rule(
    name="tried-repair",
    summary="a line that graph mode computes right only in another form",
    explanation="Only --verify makes these repairs. It keeps one if the compiler then gives the eager results.",
    symptom="A failure, or other numbers with no message.",
    patterns=(masked_assignment.PATTERN, tensor_filter.PATTERN, tensor_iteration.PATTERN, counter_index.PATTERN),
    one_at_a_time=True,
)
