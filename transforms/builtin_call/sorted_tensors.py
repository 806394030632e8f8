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
    items = call.args[0]
    if isinstance(items, ast.Call) and calls(code, items, "list", "tuple"):
        items = items.args[0]
    match items:
        case ast.Call(ast.Attribute(holder, "keys" | "items" | "values")) | holder:
            found = code.likely(holder)
    if (found.are(Kind.DICT) or (call.keywords and found.items.is_tensor)) and is_computed(code, holder):
        message = "Python runs this `sorted` as the graph runs, which fails, or silently spoils values or gradients."
        yield Problem(call, message, certain=found.items.is_surely_tensor)


PATTERN = Pattern(
    triggers=(ast.Call,),
    check=check,
    advice="Sort the keys in `__init__`, and look them up. After 2.0, `names = list(d.keys())` can be sorted too.",
    fails=Compiler.V1_9 | Compiler.STRICT,
    warns=Compiler.ALL,
    messages=(r"\bsorted\(",),
)
