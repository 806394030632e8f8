"""`construct` and another method call each other until a Tensor says stop."""

import ast
from collections.abc import Iterator

from msfix.analysis.survey import Survey
from msfix.graph.scopes import Function
from msfix.rule import Pattern, Problem

from .calls import MESSAGES


def check(function: Function, code: Survey) -> Iterator[Problem]:
    if function.name != "construct" or not function.receiver:
        return
    callees = {callee for _, callee in code.graph.uses[function] if callee.name != "construct"}
    for node, caller in code.graph.references[function]:
        if caller in callees and code.at(caller).own_attribute(node) == "construct":
            views = (code, code.at(caller))
            if any(any(view.tensor_tests_around(each)) for view in views for each in view.nodes(ast.Return, ast.Call)):
                message = f"`construct` and `{caller.name}` call each other, which exceeds the call depth limit."
                yield Problem(node, message, scope=caller)


PATTERN = Pattern(
    triggers=(Function,),
    check=check,
    advice="Merge the two methods into one `while` loop, whose variables keep a fixed shape.",
    messages=MESSAGES,
)
