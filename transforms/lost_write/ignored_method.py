"""`remove`, `sort`, `setdefault` and `popitem`, which graph mode runs on a copy or not at all."""

import ast
from collections.abc import Iterator
from functools import partial

from msfix.analysis.aliases import access_path
from msfix.analysis.control import is_conditional, names_read
from msfix.analysis.survey import Survey
from msfix.analysis.values import NUMBERS, Kind
from msfix.compilers import Compiler
from msfix.errors import Refusal
from msfix.rewrite import containers
from msfix.rewrite.editor import Rewrite
from msfix.rewrite.hoisting import hoist
from msfix.rule import Pattern, Problem

_OWNERS = {"remove": Kind.SEQUENCE, "sort": Kind.SEQUENCE, "setdefault": Kind.DICT, "popitem": Kind.DICT}
_PLAIN = (*NUMBERS, Kind.BOOL, Kind.STRING)
_WITHOUT_FIRST = """
    $place = $search
    $items = $items[:$place] + $items[$place + 1:]
"""


def check(call: ast.Call, code: Survey) -> Iterator[Problem]:
    match call.func:
        case ast.Attribute(owner, method) if method in _OWNERS and _is_variable(code, owner):
            found = code.likely(owner)
            if not found.may_be(_OWNERS[method]):
                return
            message = f"In graph mode `{method}` fails, or silently leaves {code.quote(owner)} as it was."
            problem = partial(Problem, call, message, advice=_ADVICE[method], certain=found.are(_OWNERS[method]))
            if method == "remove":
                yield problem(partial(remove, call, owner, has_index=False), fails=Compiler.V1_9)
                yield problem(partial(remove, call, owner, has_index=True))
            else:
                yield problem(partial(_FIXES[method], call, owner) if method in _FIXES else None)


def _is_variable(code: Survey, owner: ast.expr) -> bool:
    root = access_path(owner)[0]
    return isinstance(root, ast.Name) and code.flow.is_local(root)


def remove(call: ast.Call, items: ast.expr, rewrite: Rewrite, *, has_index: bool) -> None:
    statement = _statement(call, items, rewrite)
    if len(call.args) != 1:
        raise Refusal("it is not given one item")
    rewrite.code.require(call.args[0], *_PLAIN)
    rewrite.code.require_pure(call.args[0])
    build = partial(rewrite.expression, items=items, item=call.args[0])
    if has_index:
        search = build("$items.index($item)")
    else:
        rewrite.code.require_uncaught("the ValueError", ValueError)
        search = build("[$i for $i in range(len($items)) if $items[$i] == $item][0]", i=rewrite.fresh("i", "index"))
    rewrite.replace(statement, _WITHOUT_FIRST, items=items, search=search, place=rewrite.fresh("place"))


def sort(call: ast.Call, items: ast.expr, rewrite: Rewrite) -> None:
    statement = _statement(call, items, rewrite)
    rewrite.code.require_pure(*call.keywords)
    if any(each.arg != "reverse" and not isinstance(each.value, ast.Lambda) for each in call.keywords):
        raise Refusal("the compiler may not take its key")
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
    # The key, and a condition that guards the call, are evaluated again after the store.
    if is_conditional(code.scope, call) or not code.is_stable(call.args[0]):
        code.require_unshared(mapping)
    if names_read(access_path(mapping)[0]) & names_read(call.args[0]):
        raise Refusal("its key depends on the dict")
    holes = {"mapping": mapping, "key": call.args[0]}
    default = call.args[1] if call.args[1:] else None
    store = rewrite.statements("if $key not in $mapping:\n    $mapping[$key] = $default", default=default, **holes)
    item = None if isinstance(code.parent(call), ast.Expr) else rewrite.expression("$mapping[$key]", **holes)
    hoist(rewrite, call, store, item, pure=False, rebinds=names_read(access_path(mapping)[0]))


_FIXES = {"sort": sort, "setdefault": setdefault}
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
