"""An attribute that carries a value to the next call, or to another method."""

import ast
from collections.abc import Iterator

from msfix.analysis import interpreter
from msfix.analysis.survey import Survey
from msfix.compilers import Compiler
from msfix.graph.scopes import Function
from msfix.rule import Pattern, Problem

from .attributes import MESSAGES, Written, is_scratch, reads_elsewhere, refill_of, written

_RETURN_IT = "Return the value beside the result, and pass it on from there."


def check(_: Function, code: Survey) -> Iterator[Problem]:
    for attribute in written(code):
        if refill_of(code, attribute):
            continue
        store, quoted = attribute.stores[0], code.quote(attribute.stores[0])
        if reader := _losing_reader(code, attribute):
            message = f"`{reader}` gets {quoted} through Python, which fails, or silently zeroes gradients."
            yield Problem(attribute.stores[-1], message, advice=_RETURN_IT)
        elif not is_scratch(code, attribute):
            message = f"{quoted} carries state from call to call, which a graph can keep only in a Parameter."
            loses = any(interpreter.loses_gradient(code, read) for read in attribute.reads)
            if loses:
                message += " Read through Python, it silently zeroes gradients."
            yield Problem(store, message, fails=PATTERN.fails, warns=Compiler.ALL if loses else Compiler(0))


def _losing_reader(code: Survey, attribute: Written) -> str:
    """Another function that calculates with a Tensor which this one has stored."""
    stores = code.scope.attribute_stores[attribute.name]
    if any(each.value is None or interpreter.is_computed(code, each.value) for each in stores):
        for read, scope in reads_elsewhere(code, attribute):
            if isinstance(read, ast.expr) and interpreter.loses_gradient(code.at(scope), read):
                return scope.qualified_name
    return ""


PATTERN = Pattern(
    triggers=(Function,),
    check=check,
    advice="Make it a Parameter with requires_grad=False and update it with ops.assign, which adds an entry to "
    "checkpoints; or return the value.",
    fails=Compiler.NO_INTERPRETER,
    warns=Compiler.ALL,
    messages=MESSAGES,
)
