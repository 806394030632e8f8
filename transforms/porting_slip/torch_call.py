"""Graph code still calls PyTorch."""

import ast
from collections.abc import Iterator

from msfix.analysis.survey import Survey
from msfix.rule import Pattern, Problem


def check(call: ast.Call, code: Survey) -> Iterator[Problem]:
    if (name := code.external(call.func)).startswith("torch.") and "torch" in code.source.text:
        yield Problem(call, f"`{name}` is PyTorch's.")


PATTERN = Pattern(
    triggers=(ast.Call,),
    check=check,
    advice="Call its counterpart in mindspore.ops.",
    messages=(r"name '(?P<name>\w+)' is not defined", r"\btorch\.\w"),
)
