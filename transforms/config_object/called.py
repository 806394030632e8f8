"""A plain object, or a method of one, is called."""

import ast
from collections.abc import Iterator

from msfix.analysis.interpreter import is_computed
from msfix.analysis.survey import Survey
from msfix.compilers import Compiler
from msfix.graph.calls import passed_values
from msfix.graph.compiled import PLAIN_CALLS
from msfix.graph.referents import Instance
from msfix.rule import Pattern, Problem

from .plain import is_from_outside, is_plain_object


def check(call: ast.Call, code: Survey) -> Iterator[Problem]:
    callee = call.func
    if any(objects := _plain_objects(code, callee)):
        takes_tensor = any(is_computed(code, each) for each in passed_values(call))
        message = f"Python calls the plain object {code.quote(callee)}, which fails, or silently zeroes gradients."
        yield Problem(call, message, certain=all(objects), warns=PATTERN.warns if takes_tensor else Compiler.V2_0)
    elif isinstance(callee, ast.Attribute) and any(objects := _plain_objects(code, callee.value)):
        message = f"This version cannot compile a method of the plain object {code.quote(callee.value)}."
        yield Problem(call, message, certain=all(objects), warns=Compiler.V2_0)


def _plain_objects(code: Survey, node: ast.expr) -> list[bool]:
    """For each thing that an expression may be, whether it is a plain object."""
    origins = code.graph.tracer.traced(code.resolve(node)) if is_from_outside(code, node) else []
    return [isinstance(each, Instance) and is_plain_object(code, each) for each, _ in origins]


PATTERN = Pattern(
    triggers=(ast.Call,),
    check=check,
    advice="Put `@mindspore.jit_class` (`ms_class` before 2.0) on the object's class, or make it a Cell.",
    fails=Compiler.V1_9,
    warns=~(PLAIN_CALLS | Compiler.STRICT),
    messages=("it can't be a operator", "Nested execution during JIT", "Do not support to get attribute"),
)
