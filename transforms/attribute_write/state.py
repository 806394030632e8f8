"""An attribute that carries a value to the next call, or to another method."""

import ast
from collections.abc import Iterator

from msfix.analysis import interpreter
from msfix.analysis.control import conditions_around, within
from msfix.analysis.survey import Survey
from msfix.compilers import Compiler
from msfix.graph.scopes import Function
from msfix.rule import Pattern, Problem

from .attributes import MESSAGES, Written, is_scratch, reads_elsewhere, written

_RETURN_IT = "Return the value beside the result, and pass it on from there."
_FILL_EARLY = "Compute the value in `__init__`. If it must change, make it a Parameter and update that with ops.assign."


def check(_: Function, code: Survey) -> Iterator[Problem]:
    for attribute in written(code):
        store, quoted = attribute.stores[0], code.quote(attribute.stores[0])
        if _is_cache(code, attribute):
            message = f"{quoted} is both tested and assigned here, and the graph cannot keep track of that."
            yield Problem(store, message, advice=_FILL_EARLY)
        elif reader := _losing_reader(code, attribute):
            message = f"`{reader}` gets {quoted} through Python, which fails, or silently zeroes gradients."
            yield Problem(attribute.stores[-1], message, advice=_RETURN_IT)
        elif not is_scratch(code, attribute):
            message = f"{quoted} carries state from call to call, which a graph can keep only in a Parameter."
            loses = any(interpreter.loses_gradient(code, read) for read in attribute.reads)
            if loses:
                message += " Read through Python, it silently zeroes gradients."
            yield Problem(store, message, fails=PATTERN.fails, warns=Compiler.ALL if loses else Compiler(0))


def _is_cache(code: Survey, attribute: Written) -> bool:
    tests = list(conditions_around(code.scope, attribute.stores[0]))
    return any(each in attribute.reads for each in within(tests, ast.Attribute)) and not is_scratch(code, attribute)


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
