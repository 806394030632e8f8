"""What `sorted` gives for constants stays Python's on old compilers, and cannot meet a Tensor."""

import ast
from collections.abc import Iterator

from msfix.analysis.code import Code
from msfix.analysis.control import within
from msfix.analysis.interpreter import detour_of_constant, is_computed
from msfix.analysis.survey import Survey
from msfix.compilers import Compiler
from msfix.rule import Pattern, Problem

from .measured import calls


def check(call: ast.Call, code: Survey) -> Iterator[Problem]:
    if calls(code, call, "sorted") and not is_computed(code, call.args[0]):
        partners = (_partner(code, item) for item in _items(code, call))
        if partner := next((each for each in partners if each and is_computed(code, each)), None):
            message = f"Python runs this `sorted`, so its use with {code.quote(partner)} fails, or zeroes gradients."
            yield Problem(call, message)


def _items(code: Code, call: ast.Call) -> Iterator[ast.expr]:
    """The expressions that read the sorted list, by an index or through a loop."""
    for end in detour_of_constant(code, call).ends(code):
        if isinstance(loop := code.parent(end), ast.For):
            names = (name for statement in loop.body for name in within(statement, ast.Name))
            yield from (name for name in names if any(each.statement is loop for each in code.flow.reaching(name)))
        else:
            yield end


def _partner(code: Code, item: ast.expr) -> ast.expr | None:
    match code.parent(item):
        case ast.BinOp(left, _, right) | ast.AugAssign(left, _, right) | ast.Subscript(left, right):
            return right if left is item else left
    return None


PATTERN = Pattern(
    triggers=(ast.Call,),
    check=check,
    advice="Sort the values in `__init__`, or in an `@ops.constexpr` function.",
    fails=Compiler.V1_9,
    warns=Compiler.V2_0,
    messages=("the inputs should be constant", "zeros_like_leaf"),
)
