"""Where no loop exists, the recursion moves into an inner function. Graph mode compiles that, unlike a method's."""

import ast

from msfix.analysis.control import names_bound, without_docstring
from msfix.errors import Refusal
from msfix.rewrite.editor import Rewrite
from msfix.rewrite.pieces import Hole
from msfix.rewrite.tail_calls import moves

BODY = """
    def $name($parameters):
        $body
    $gap
    return $name($parameters)
"""


def write(rewrite: Rewrite, calls: list[ast.Call]) -> None:
    code, function = rewrite.code, rewrite.code.function
    if function.node.args.vararg or function.node.args.kwarg:
        raise Refusal("it takes * or ** arguments")
    if any(name.id == "super" for name in code.nodes(ast.Name)):
        raise Refusal("no loop can replace it, and `super` keeps it from moving into an inner function")
    body = without_docstring(function.body)
    passed = {call: moves(code, call) for call in calls}
    varying = names_bound(body).union(*passed.values())
    parameters = [each.arg for each in function.parameters if each.arg in varying]
    name = rewrite.fresh("recurse", "descend")
    changes: dict[ast.AST, Hole] = {}
    for call in sorted(calls, key=lambda each: -len(list(function.ancestors(each)))):
        if [each for each in parameters if each in passed[call]] != list(passed[call]):
            code.require_pure(*passed[call].values())
        values = [rewrite.copy(passed[call].get(each, each), changes) for each in parameters]
        changes[call] = rewrite.expression("$name($values)", name=name, values=values)
    rewrite.replace(
        body, BODY, name=name, parameters=parameters, gap=rewrite.blank_lines(1), body=rewrite.block(body, changes)
    )
