"""`sorted` of a dict that holds Tensors, or of Tensors by a key."""

import ast
from collections.abc import Iterator

from msfix.analysis.interpreter import is_computed
from msfix.analysis.survey import Survey
from msfix.analysis.values import Kind
from msfix.compilers import Compiler
from msfix.rule import Pattern, Problem

from .measured import calls


def check(call: ast.Call, code: Survey) -> Iterator[Problem]:
    if not calls(code, call, "sorted"):
        return
    match call.args[0]:
        case ast.Call(ast.Attribute(holder, "keys" | "items" | "values")) | holder:
            found = code.likely(holder)
    if (found.are(Kind.DICT) or (call.keywords and found.items.is_tensor)) and is_computed(code, holder):
        message = "Python runs this `sorted` as the graph runs, which fails, or silently spoils values or gradients."
        yield Problem(call, message, certain=found.items.is_surely_tensor)


PATTERN = Pattern(
    triggers=(ast.Call,),
    check=check,
    advice="Sort a list of the keys alone, as in `names = list(d.keys())` and then `sorted(names)`, and look them up.",
    fails=Compiler.V1_9 | Compiler.STRICT,
    warns=Compiler.ALL,
    messages=(r"\bsorted\(",),
)
