"""`[a for b in c for a in b]` becomes two loops that append to a list."""

import ast
from collections.abc import Iterator
from functools import partial

from msfix.analysis.survey import Survey
from msfix.errors import Refusal
from msfix.rewrite.editor import Rewrite
from msfix.rewrite.hoisting import clause_loops, hoist, loop_names, result_name
from msfix.rule import Pattern, Problem

MESSAGE = "Graph mode supports only one `for` in a comprehension."


def check(node: ast.ListComp | ast.GeneratorExp, code: Survey) -> Iterator[Problem]:
    consumer = code.builtin(code.parent(node))
    if len(node.generators) > 1 and consumer not in ("any", "all"):
        yield Problem(node, MESSAGE, partial(fix, node))


def fix(node: ast.ListComp | ast.GeneratorExp, rewrite: Rewrite) -> None:
    code, consumer = rewrite.code, rewrite.code.parent(node)
    if isinstance(node, ast.ListComp):
        return _collect(rewrite, node, node)
    if not isinstance(consumer, ast.Call) or node is not consumer.args[0]:
        raise Refusal("its values are taken one by one")
    match code.builtin(consumer), len(consumer.args) + len(consumer.keywords):
        case "list", 1:
            _collect(rewrite, node, consumer)
        case "tuple", 1:
            _collect(rewrite, node, node)
        case "sum", 1:
            _add_up(rewrite, node, consumer)
        case "sum" | "min" | "max" | "sorted", _:
            code.require_pure(consumer)
            _collect(rewrite, node, node)
        case _:
            raise Refusal("its values are taken one by one")


def _collect(rewrite: Rewrite, node: ast.ListComp | ast.GeneratorExp, whole: ast.expr) -> None:
    changes, items = loop_names(rewrite, node), result_name(rewrite, whole, "items")
    append = rewrite.statements("$items.append($item)", items=items, item=rewrite.copy(node.elt, changes))
    loops = clause_loops(rewrite, node.generators, append, changes)
    hoist(rewrite, whole, rewrite.statements("$items = []\n$loops", items=items, loops=loops), items)


def _add_up(rewrite: Rewrite, node: ast.GeneratorExp, call: ast.Call) -> None:
    rewrite.code.rely_on_plain_sum(node)
    changes, total = loop_names(rewrite, node), result_name(rewrite, call, "total", "summed")
    add = rewrite.statements("$total = $total + $term", total=total, term=rewrite.copy(node.elt, changes))
    loops = clause_loops(rewrite, node.generators, add, changes)
    hoist(rewrite, call, rewrite.statements("$total = 0\n$loops", total=total, loops=loops), total)


PATTERN = Pattern(
    triggers=(ast.ListComp, ast.GeneratorExp),
    check=check,
    advice="Write the loops out, and append to a list.",
    messages=("supports 1 'comprehension'",),
)
