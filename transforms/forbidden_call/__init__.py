"""The functions and methods that MindSpore itself bars from graph code."""

from msfix.rule import Rule

from . import assign_value, barred_name

RULE = Rule(
    name="forbidden-call",
    summary="a call that MindSpore bars from graph code",
    explanation="The compiler has a list of names that it refuses to follow: initializers, the context, the log, "
    "hooks, state dicts and `assign_value`. A deprecated function that logs a warning, such as `dtype_to_nptype`, "
    "fails for the same reason.",
    symptom="Failed to compile in GRAPH_MODE because the method or function '...' is not supported in 'construct'",
    patterns=(barred_name.PATTERN, assign_value.PATTERN),
)
