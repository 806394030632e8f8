"""What graph code stores on `self`."""

from msfix.rule import Rule

from . import cache, container, other_object, scratch, set_data, state

RULE = Rule(
    name="attribute-write",
    summary="graph code stores something on `self` or on another object",
    explanation="A graph keeps state only in Parameters. Old versions and the strict level reject an assignment to any "
    "other attribute. Newer ones leave it to the Python interpreter, so that what is read back has no gradient. A "
    "change to a list or dict on `self` fails or is lost.",
    symptom="'self.hidden' should be initialized as a 'Parameter' type in the '__init__' function",
    patterns=(scratch.PATTERN, cache.PATTERN, state.PATTERN, container.PATTERN, set_data.PATTERN, other_object.PATTERN),
)
