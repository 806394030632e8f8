"""`next(iter(items))` becomes `items[0]`."""

import ast
from collections.abc import Iterator
from functools import partial

from msfix.analysis.survey import Survey
from msfix.analysis.values import Kind
from msfix.errors import Refusal
from msfix.rewrite.editor import Rewrite
from msfix.rule import Pattern, Problem

from .measured import calls


def check(call: ast.Call, code: Survey) -> Iterator[Problem]:
    match call.args:
        case [ast.Call(_, [items]) as inner, *_] if calls(code, call, "next") and calls(code, inner, "iter"):
            yield Problem(call, "`next(iter(...))` silently gives a pair in graph mode.", partial(fix, call, items))


def fix(call: ast.Call, items: ast.expr, rewrite: Rewrite) -> None:
    if len(call.args) > 1:
        raise Refusal("it has a default for when there is no item")
    rewrite.code.require_uncaught("the StopIteration", StopIteration)
    match items:
        case ast.Call(ast.Attribute(mapping, "keys" | "values" | "items"), []):
            rewrite.code.require(mapping, Kind.DICT)
            return rewrite.replace(call, "list($items)[0]", items=items)
    found = rewrite.code.require(items, Kind.SEQUENCE, Kind.TENSOR)
    if not found.is_tensor and not found.is_a("list", "tuple", "range"):
        raise Refusal(f"{rewrite.code.quote(items)} may not take an index")
    rewrite.replace(call, "$items[0]", items=items)


PATTERN = Pattern(triggers=(ast.Call,), check=check, advice="Take the first item by its index.")
