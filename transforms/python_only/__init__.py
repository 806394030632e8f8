"""Python that has no counterpart in a graph."""

from msfix.rule import Rule

from . import class_definition, class_method, context_manager, coroutine, positional_only

RULE = Rule(
    name="python-only",
    summary="`async`, `await`, `class`, `with`, `/` or a classmethod in graph code",
    explanation="A graph is a computation on Tensors. It has no coroutines, classes or context managers.",
    symptom="Unsupported statement 'ClassDef'.",
    patterns=(
        class_definition.PATTERN,
        class_method.PATTERN,
        context_manager.PATTERN,
        coroutine.PATTERN,
        positional_only.PATTERN,
    ),
)
