"""A method calls an outer function of its own name, which graph mode takes for the method itself."""

import ast
from collections.abc import Iterator
from functools import partial

from msfix.analysis.survey import Survey
from msfix.errors import Refusal
from msfix.graph.scopes import Class, Function
from msfix.rewrite.editor import Rewrite
from msfix.rule import Pattern, Problem

from .calls import MESSAGES

# Unlike a second name for the function, this finds whatever the name means at the time of the call.
_HELPER = """
    def $name(*args, **kwargs):
        return $outer(*args, **kwargs)
"""


def check(function: Function, code: Survey) -> Iterator[Problem]:
    if not isinstance(function.parent, Class) or function.name in function.bindings:
        return
    for callee in (call.func for call in code.nodes(ast.Call)):
        if isinstance(callee, ast.Name) and callee.id == function.name and not code.scope.clause_binding(callee):
            message = f"In graph mode `{function.name}` means this method here, and not the outer function."
            yield Problem(callee, message, partial(fix, callee))


def fix(outer: ast.Name, rewrite: Rewrite) -> None:
    if rewrite.code.scope.home_of(outer.id) is not rewrite.code.scope.module:
        raise Refusal(f"`{outer.id}` is not defined at the top of the file")
    rewrite.replace(outer, rewrite.copy(rewrite.function(f"call_{outer.id}", _HELPER, outer=outer.id)))


PATTERN = Pattern(
    triggers=(Function,),
    check=check,
    advice="Give the method or the function another name.",
    messages=(*MESSAGES, "For 'extract_keyword_arg'", "The parameters number of the function is"),
)
