"""`get_context` moves into a function that the compiler runs as ordinary Python."""

import ast
from collections.abc import Iterator
from functools import partial

from msfix.analysis.survey import Survey
from msfix.analysis.values import Kind
from msfix.errors import Refusal
from msfix.graph.scopes import last_name
from msfix.rewrite.editor import Rewrite
from msfix.rule import Pattern, Problem

_HELPER = """
    @mindspore.ops.constexpr(reuse_result=False)
    def $name(key):
        return mindspore.get_context(key)
"""


def check(call: ast.Call, code: Survey) -> Iterator[Problem]:
    if last_name(call.func) == "get_context" and code.external(call.func) == "mindspore.get_context":
        yield Problem(call, "Graph mode does not support `get_context`.", partial(fix, call))


def fix(call: ast.Call, rewrite: Rewrite) -> None:
    if len(call.args) != 1:
        raise Refusal("its key is not given by position")
    rewrite.code.require(call.args[0], Kind.STRING)
    rewrite.replace(call.func, rewrite.copy(rewrite.function("const_context", _HELPER)))


PATTERN = Pattern(
    triggers=(ast.Call,),
    check=check,
    advice="Ask for the setting in `__init__`, or in an `@ops.constexpr` function.",
    messages=("get_context' is not supported",),
)
