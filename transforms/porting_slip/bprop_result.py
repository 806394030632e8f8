"""`bprop` returns fewer gradients than `construct` has inputs."""

import ast
from collections.abc import Iterator

from msfix.analysis.survey import Survey
from msfix.compilers import Compiler
from msfix.graph.scopes import Class
from msfix.rule import Pattern, Problem

from .bprops import input_counts, pairs


def check(cls: Class, code: Survey) -> Iterator[Problem]:
    for pair in pairs(code, cls):
        inputs = input_counts(pair.construct).start
        for statement in pair.bprop.nodes(ast.Return):
            gradients = statement.value.elts if isinstance(statement.value, ast.Tuple) else []
            # A Cell with Parameters may return a pair: the inputs' gradients, and those of the Parameters.
            is_flat = all(code.at(pair.bprop).likely(each).is_tensor for each in gradients[:1])
            if 0 < len(gradients) < inputs and is_flat and not any(isinstance(g, ast.Starred) for g in gradients):
                message = f"`construct` has {inputs} inputs, but `bprop` returns a gradient for only {len(gradients)}."
                yield Problem(statement, message, certain=pair.is_differentiated(code), scope=pair.bprop)


PATTERN = Pattern(
    triggers=(Class,),
    check=check,
    advice="Return one gradient for each input, and `ops.zeros_like(input)` for an input that has none.",
    fails=Compiler.V2_10,
    warns=Compiler.ALL,
    messages=("output size of the 'bprop' must match", "Grad size should lager than forward inputs"),
)
