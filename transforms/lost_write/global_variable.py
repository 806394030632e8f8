"""An assignment to a global, which graph mode skips."""

import ast
from collections.abc import Iterator

from msfix.analysis.survey import Survey
from msfix.rule import Pattern, Problem


def check(declaration: ast.Global, code: Survey) -> Iterator[Problem]:
    for name in declaration.names:
        for binding in code.scope.bindings.get(name, ()):
            yield Problem(binding.node, f"Graph mode never assigns the global `{name}`.")


PATTERN = Pattern(
    triggers=(ast.Global,),
    check=check,
    advice="Keep the state in a Parameter with `requires_grad=False`, and change it with `ops.assign`.",
)
