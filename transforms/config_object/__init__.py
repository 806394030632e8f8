"""A plain Python object that graph code reads or calls."""

from msfix.rule import Rule

from . import called, field, stored_partial

RULE = Rule(
    name="config-object",
    summary="a plain Python object that graph code reads or calls",
    explanation="Old compilers read attributes only from Cells and from classes marked with `ms_class` or `jit_class`. "
    "On 2.0 a flag of any other object silently counts as false. Later ones leave the `__call__` of such an object "
    "to the Python interpreter, through which no gradient flows. All do that with a `partial` from outside the graph.",
    symptom="Do not support to get attribute from <class 'Config'> object",
    patterns=(field.PATTERN, called.PATTERN, stored_partial.PATTERN),
)
