"""A documented keyword or default that graph mode lacks. `x.amax(1, keepdims=True)` becomes `x.amax(1, True)`."""

import ast
from collections.abc import Iterator

from msfix.analysis.methods import suspect_call
from msfix.analysis.survey import Survey
from msfix.compilers import Compiler
from msfix.rule import Pattern, Problem

from .problems import problems


def check(node: ast.Call, code: Survey) -> Iterator[Problem]:
    if call := suspect_call(code, node):
        yield from problems(call, call.by_keywords("keyword"), f"In graph mode `{call.name}` has other keywords.")
        message = f"In graph mode `{call.name}` does not take these arguments."
        # Where arguments go by position, any other failure may be the doing of the measured operands.
        others = call.outcome.fails if call.keywords or not node.args else Compiler(0)
        yield from problems(call, call.outcome.arguments | others, message, certain=False)


PATTERN = Pattern(
    triggers=(ast.Call,),
    check=check,
    advice="Pass all arguments by position, or call the function from mindspore.ops.",
    messages=(r"Got an unexpected keyword argument '(?P<name>\w+)'", "Miss argument input for parameter"),
)
