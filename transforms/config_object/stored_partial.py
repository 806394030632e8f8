"""A `partial` that was made outside the graph is called."""

import ast
from collections.abc import Iterator

from msfix.analysis.interpreter import is_computed, loses_gradient
from msfix.analysis.survey import Survey
from msfix.compilers import Compiler
from msfix.graph.calls import passed_values
from msfix.graph.referents import Instance, Referent, made_by
from msfix.graph.tracing import Origin
from msfix.rule import Pattern, Problem

from .plain import is_from_outside


def check(call: ast.Call, code: Survey) -> Iterator[Problem]:
    callees = code.resolve(call.func)
    origins = code.graph.tracer.traced(callees) if is_from_outside(code, call.func) else list(map(Origin, callees))
    partials = [_is_hosts_partial(code, each.referent) for each in origins]
    if any(partials) and any(is_computed(code, each) for each in passed_values(call)):
        message = f"Python calls the partial {code.quote(call.func)}, which fails, or silently zeroes gradients."
        warns = Compiler.ALL if loses_gradient(code, call) else Compiler.V2_0
        is_certain = all(partials) and all(is_sure for _, is_sure in origins)
        yield Problem(call, message, fails=PATTERN.fails, warns=warns, certain=is_certain)


def _is_hosts_partial(code: Survey, value: Referent) -> bool:
    is_partial = made_by(value) in ("functools.partial", "mindspore.ops.partial")
    return is_partial and isinstance(value, Instance) and value.scope not in code.graph


PATTERN = Pattern(
    triggers=(ast.Call,),
    check=check,
    advice="Define a function that makes the call, in place of the partial. Or make the partial inside the graph.",
    fails=Compiler.V1_9 | Compiler.STRICT,
    warns=Compiler.ALL,
    messages=("it can't be a operator", "When handling script '__call_func_str__", "zeros_like_leaf"),
)
