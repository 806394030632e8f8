"""`bprop` returns its one gradient bare, as PyTorch's `backward` may. `return g` becomes `return (g,)`."""

import ast
from collections.abc import Iterator
from functools import partial

from msfix.analysis.survey import Survey
from msfix.analysis.values import Kind
from msfix.graph.scopes import Class
from msfix.rewrite.editor import Rewrite
from msfix.rule import Pattern, Problem

from .bprops import pairs


def check(cls: Class, code: Survey) -> Iterator[Problem]:
    for pair in pairs(code, cls):
        for result in (each.value for each in pair.bprop.nodes(ast.Return) if each.value):
            if len(pair.construct.positional) == 2 and code.at(pair.bprop).likely(result).is_tensor:
                message = "In graph mode `bprop` must return a tuple, even of one gradient."
                is_certain = pair.is_differentiated(code)
                yield Problem(result, message, partial(fix, result), certain=is_certain, scope=pair.bprop)


def fix(result: ast.expr, rewrite: Rewrite) -> None:
    code = rewrite.code
    code.require(result, Kind.TENSOR)
    own = (node for node, _ in code.scope.module.mentions("bprop") if isinstance(node, ast.Attribute))
    if code.names.project.reads("bprop") or any(own):
        code.assume("This assumes that no code calls this `bprop` itself, and expects the bare gradient.")
    rewrite.replace(result, "($gradient,)", gradient=result)


PATTERN = Pattern(
    triggers=(Class,),
    check=check,
    advice="Return `(gradient,)`.",
    messages=("For bprop function, output should be a tuple", "argument in TupleAdd operator should be tuple"),
)
