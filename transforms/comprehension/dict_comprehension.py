"""`{k: v for k, v in pairs}` becomes a loop that fills a dict."""

import ast
from collections.abc import Iterator
from functools import partial

from msfix.analysis.survey import Survey
from msfix.compilers import until
from msfix.rewrite.editor import Rewrite
from msfix.rewrite.hoisting import clause_loops, hoist, loop_names, result_name, store_item
from msfix.rule import Pattern, Problem

from .several_clauses import MESSAGE


def check(node: ast.DictComp, code: Survey) -> Iterator[Problem]:
    if len(node.generators) > 1:
        yield Problem(node, MESSAGE, partial(fix, node))
    else:
        message = "This version does not support a dict comprehension."
        yield Problem(node, message, partial(fix, node), fails=until("2.1"))


def fix(node: ast.DictComp, rewrite: Rewrite) -> None:
    changes, mapping = loop_names(rewrite, node), result_name(rewrite, node, "mapping")
    loops = clause_loops(rewrite, node.generators, store_item(rewrite, mapping, node.key, node.value, changes), changes)
    hoist(rewrite, node, rewrite.statements("$mapping = {}\n$loops", mapping=mapping, loops=loops), mapping)


PATTERN = Pattern(
    triggers=(ast.DictComp,),
    check=check,
    advice="Start with `{}`, and store each item in a loop.",
    messages=("Unsupported expression 'DictComp'", "supports 1 'comprehension'"),
)
