"""A table that is kept on `self` when it is first needed, or has become too small, is made in a local variable.

The compiler folds it into a constant, so a graph has no use for the cache.
"""

import ast
from collections.abc import Iterator
from functools import partial

from msfix.analysis import interpreter
from msfix.analysis.control import loops_around, names_bound, position, within
from msfix.analysis.proof import Proof
from msfix.analysis.survey import Survey
from msfix.analysis.values import Kind
from msfix.compilers import Compiler
from msfix.errors import Refusal
from msfix.graph.scopes import Function
from msfix.rewrite.editor import Rewrite
from msfix.rule import Pattern, Problem

from .attributes import MESSAGES, Written, refill_of, written
from .variables import require_no_other_reader, use_variable


def check(_: Function, code: Survey) -> Iterator[Problem]:
    caches: dict[ast.If, list[Written]] = {}
    for attribute in written(code):
        if refill := refill_of(code, attribute):
            caches.setdefault(refill, []).append(attribute)
    for refill, attributes in caches.items():
        store = attributes[0].stores[0]
        message = f"{code.quote(store)} is both tested and assigned here, which fails, or silently zeroes gradients."
        yield Problem(store, message, partial(fix, refill, attributes))


def fix(refill: ast.If, attributes: list[Written], rewrite: Rewrite) -> None:
    code = rewrite.code
    _require_only_cache(code, refill, attributes)
    code.assume("Nothing is kept on `self` any more, so PyNative mode makes the table anew whenever the test holds.")
    for attribute in attributes:
        require_no_other_reader(code, attribute)
        first = min(attribute.stores + attribute.reads, key=position)
        outermost = next(each for each in code.scope.body if code.scope.contains(each, first))
        kept = rewrite.copy(first)
        rewrite.insert_before(outermost, "$name = $kept", name=use_variable(attribute, rewrite), kept=kept)


def _require_only_cache(code: Proof, refill: ast.If, attributes: list[Written]) -> None:
    """Doing the work of the `if` in every call must give what doing it once gave."""
    fills = [each for each in refill.body if isinstance(each, ast.Assign)]
    has_outliving_name = any(code.flow.is_read_after(refill, name) for name in names_bound(fills))
    if refill.orelse or len(fills) < len(refill.body) or has_outliving_name or loops_around(code.scope, refill):
        raise Refusal("the `if` does more than fill a cache")
    values = [each.value for each in fills]
    if not all(code.scope.contains(refill, store) for each in attributes for store in each.stores):
        raise Refusal("it is assigned elsewhere too, and so carries state")
    if any(interpreter.is_computed(code, value) for value in values):
        raise Refusal("its value depends on the data of the call that fills it")
    if not any(code.likely(value).may_be(Kind.TENSOR) for value in values):
        raise Refusal("it holds no Tensor, and may be a flag or a count")
    for attribute in attributes:
        own = set(within(code.scope.statement_of(attribute.stores[0]) or [], ast.Attribute)).intersection(
            attribute.reads
        )
        if any(getattr(code.parent(read), "attr", "") not in interpreter.METADATA for read in own):
            raise Refusal("its new value is made from its old one")
        if not any(store.scope.name == "__init__" for store in code.names.stores(attribute.cell, attribute.name)):
            raise Refusal(f"`__init__` does not set `{attribute.name}`")
    code.require_pure(*values)


PATTERN = Pattern(
    triggers=(Function,),
    check=check,
    advice="Compute the value in `__init__`. If it must change, make it a Parameter and update that with ops.assign.",
    fails=Compiler.NO_INTERPRETER,
    warns=Compiler.ALL,
    messages=MESSAGES,
)
