"""`{**a, **b}` becomes loops that fill a dict."""

import ast
from collections.abc import Iterator
from functools import partial

from msfix.analysis.interpreter import is_computed
from msfix.analysis.proof import Proof
from msfix.analysis.survey import Survey
from msfix.analysis.values import Kind
from msfix.compilers import Compiler, until
from msfix.errors import Refusal
from msfix.rewrite.editor import Rewrite
from msfix.rewrite.hoisting import hoist, result_name, store_item
from msfix.rule import Pattern, Problem

_ADD_ALL = """
    for $key, $value in $other.items():
        $merged[$key] = $value
"""


def check(display: ast.Dict, code: Survey) -> Iterator[Problem]:
    if None in display.keys:
        # From 2.3 on the compiler can merge constants.
        fails = Compiler.ALL if is_computed(code, display) else until("2.2")
        yield Problem(display, "Graph mode mistranslates `**` in a dict display.", partial(fix, display), fails=fails)


def fix(display: ast.Dict, rewrite: Rewrite) -> None:
    merged, key, value = result_name(rewrite, display, "merged"), rewrite.fresh("key"), rewrite.fresh("value")
    pairs, first = list(zip(display.keys, display.values, strict=True)), display.keys.index(None)
    block = rewrite.assignment([merged], rewrite.mapping(pairs[:first]))
    for own_key, item in pairs[first:]:
        if own_key:
            block += store_item(rewrite, merged, own_key, item)
        else:
            _require_items(rewrite.code, item)
            block += rewrite.statements(_ADD_ALL, key=key, value=value, other=item, merged=merged)
    hoist(rewrite, display, block, merged)


def _require_items(code: Proof, mapping: ast.expr) -> None:
    """`**` asks for `keys` and each item, which only a dict is known to answer as its `items` does."""
    if code.may_define(mapping, "keys") and not code.may_define(mapping, "items"):
        raise Refusal(f"{code.quote(mapping)} has `keys`, and may have no `items`")
    if not code.proved(mapping).are(Kind.DICT):
        code.assume(f"This assumes that {code.quote(mapping)} has the `items` of a dict.")


PATTERN = Pattern(
    triggers=(ast.Dict,),
    check=check,
    advice="Start with `{}`, and copy the other dict's items in a loop.",
    messages=("make_dictkey",),
)
