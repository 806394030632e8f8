"""`remove`, `sort`, `setdefault` and `popitem`, which graph mode runs on a copy or not at all."""

import ast
from collections.abc import Iterator
from functools import partial

from msfix.analysis.aliases import access_path
from msfix.analysis.control import names_read
from msfix.analysis.survey import Survey
from msfix.analysis.values import NUMBERS, Kind
from msfix.errors import Refusal
from msfix.rewrite import containers
from msfix.rewrite.editor import Rewrite
from msfix.rewrite.hoisting import hoist
from msfix.rule import Pattern, Problem

_OWNERS = {"remove": Kind.SEQUENCE, "sort": Kind.SEQUENCE, "setdefault": Kind.DICT, "popitem": Kind.DICT}
_PLAIN = (*NUMBERS, Kind.BOOL, Kind.STRING)
# 1.9 has no `list.index`.
_WITHOUT_FIRST = """
    $place = [$index for $index in range(len($items)) if $items[$index] == $item][0]
    $items = $items[:$place] + $items[$place + 1:]
"""


def check(call: ast.Call, code: Survey) -> Iterator[Problem]:
    match call.func:
        case ast.Attribute(owner, method) if method in _OWNERS and isinstance(access_path(owner)[0], ast.Name):
            found = code.likely(owner)
            if found.may_be(_OWNERS[method]):
                message = f"In graph mode `{method}` fails, or silently leaves {code.quote(owner)} as it was."
                fix = partial(_FIXES[method], call, owner) if method in _FIXES else None
                yield Problem(call, message, fix, advice=_ADVICE[method], certain=found.are(_OWNERS[method]))


def remove(call: ast.Call, items: ast.expr, rewrite: Rewrite) -> None:
    statement = _statement(call, items, rewrite)
    if len(call.args) != 1:
        raise Refusal("it is not given one item")
    rewrite.code.require(call.args[0], *_PLAIN)
    rewrite.code.require_pure(call.args[0])
    names = {"place": rewrite.fresh("place"), "index": rewrite.fresh("i", "index")}
    rewrite.replace(statement, _WITHOUT_FIRST, items=items, item=call.args[0], **names)


def sort(call: ast.Call, items: ast.expr, rewrite: Rewrite) -> None:
    statement = _statement(call, items, rewrite)
    rewrite.code.require_pure(*call.keywords)
    rewrite.replace(statement, "$items = sorted($arguments)", items=items, arguments=[items, *call.keywords])


def _statement(call: ast.Call, items: ast.expr, rewrite: Rewrite) -> ast.stmt:
    """The statement in whose place a new list can be assigned."""
    statement = rewrite.code.parent(call)
    if not isinstance(statement, ast.Expr):
        raise Refusal("it stands inside an expression")
    containers.require_replaceable(rewrite.code, items)
    if rewrite.code.require(items, Kind.SEQUENCE).items.are(*_PLAIN):
        return statement
    raise Refusal("the compiler compares only plain numbers and strings, and the list may hold others")


def setdefault(call: ast.Call, mapping: ast.expr, rewrite: Rewrite) -> None:
    code = rewrite.code
    if len(call.args) not in (1, 2) or any(isinstance(each, ast.Starred) for each in call.args):
        raise Refusal("it is not given a key and a default")
    code.require(mapping, Kind.DICT)
    code.require_pure(mapping, *call.args)
    containers.require_fixed_length(code, call)
    holes = {"mapping": mapping, "key": call.args[0]}
    default = call.args[1] if call.args[1:] else None
    store = rewrite.statements("if $key not in $mapping:\n    $mapping[$key] = $default", default=default, **holes)
    item = None if isinstance(code.parent(call), ast.Expr) else rewrite.expression("$mapping[$key]", **holes)
    hoist(rewrite, call, store, item, pure=False, rebinds=names_read(access_path(mapping)[0]))


_FIXES = {"remove": remove, "sort": sort, "setdefault": setdefault}
_ADVICE = {
    "remove": "Build a new list without the item.",
    "sort": "Assign the result of `sorted`, or use `ops.sort` for Tensors.",
    "setdefault": "Test for the key with `in`, and assign the item.",
    "popitem": "Read the item by its key, and build a new dict without it.",
}
PATTERN = Pattern(
    triggers=(ast.Call,),
    check=check,
    advice="Build a new list or dict instead of changing this one.",
    messages=("attribute:? '?(remove|sort|setdefault|popitem)",),
)
