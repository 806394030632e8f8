"""A new list or dict in place of one that the author's code changes."""

import ast
from typing import NamedTuple

from ..analysis.aliases import access_path, origins
from ..analysis.code import Code
from ..analysis.control import loops_around, within
from ..analysis.proof import Proof
from ..analysis.values import Kind
from ..errors import Refusal
from ..graph.scopes import COMPREHENSIONS
from .editor import Rewrite
from .pieces import Block, Expression

_COMPREHENSION = "$mapping = {$key: $value for $key, $value in $mapping.items() if $key != $deleted}"
# Old versions have no dict comprehension.
_WITHOUT_KEY = """
    $kept = {}
    for $key, $value in $mapping.items():
        if $key != $deleted:
            $kept[$key] = $value
    $mapping = $kept
"""


def require_replaceable(code: Proof, container: ast.expr) -> None:
    """Refuse unless a shorter copy may be assigned in a container's place."""
    code.require_unshared(container)
    code.require_pure(container)
    require_fixed_length(code, container)
    code.require_uncaught("the error of a missing item", KeyError, IndexError)


def require_fixed_length(code: Proof, change: ast.expr) -> None:
    if any(code.tensor_tests_around(change)):
        raise Refusal("the container's length would depend on a Tensor")


def require_filled(code: Proof, items: ast.expr) -> None:
    """Make a fix that slices a sequence unsafe where that may be empty."""
    is_shape = isinstance(items, ast.Attribute) and items.attr == "shape" and code.proved(items.value).rank
    if not is_shape and not code.proved(items).length:
        code.assume(f"This assumes that {code.quote(items)} is not empty, since graph mode could not slice it then.")


def without_item(rewrite: Rewrite, items: ast.expr, place: int) -> Expression:
    """A list's other items. They are sliced, since `pop(0)` silently does nothing on 1.9."""
    template = {0: "$items[1:]", -1: "$items[:-1]"}.get(place, "$items[:$place] + $items[$after:]")
    return rewrite.expression(template, items=items, place=place, after=place + 1)


class Index(NamedTuple):
    """A key or a bound that the new code reads several times: the author's, and what stands for it after `setup`."""

    node: ast.expr
    setup: Block
    value: ast.expr | str


def computed_once(rewrite: Rewrite, node: ast.expr, hint: str) -> Index:
    calls = within(node, ast.Call, *COMPREHENSIONS)
    if all(rewrite.code.builtin(each) == "len" for each in calls):
        return Index(node, [], node)
    name = rewrite.fresh(hint)
    return Index(node, rewrite.assignment([name], node), name)


def without_key(
    rewrite: Rewrite, mapping: ast.expr, deleted: Index, *, alone: bool = True, in_one_line: bool = False
) -> Block:
    """A display of the other keys where they are known, or else a loop. `alone` says that no other key goes too."""
    rewrite.code.rely_on_plain_dict(mapping)
    keys = _known_keys(rewrite.code, mapping) if alone else None
    if keys is not None and isinstance(deleted.node, ast.Constant):
        kept = (key for key in keys if key.value != deleted.node.value)
        pairs = ((key, rewrite.expression("$mapping[$key]", mapping=mapping, key=key)) for key in kept)
        return rewrite.assignment([mapping], rewrite.mapping(pairs))
    _require_plain_key(rewrite.code, mapping, deleted.node)
    if _outlasts_a_round(rewrite.code, mapping):
        rewrite.code.assume(f"This assumes that {rewrite.code.quote(mapping)} is small, since each round copies it.")
    names = {name: rewrite.fresh(name) for name in ("kept", "key", "value")}
    return rewrite.statements(
        _COMPREHENSION if in_one_line else _WITHOUT_KEY, mapping=mapping, deleted=deleted.value, **names
    )


def _outlasts_a_round(code: Code, mapping: ast.expr) -> bool:
    loops, made = loops_around(code.scope, mapping), origins(code, access_path(mapping)[0])
    return any(not code.scope.contains(loop, each.node) for loop in loops for each in made)


def _require_plain_key(code: Proof, mapping: ast.expr, key: ast.expr) -> None:
    """A dict finds a Tensor by its identity, and `!=` compares its values."""
    if code.proved(key).may_be(Kind.TENSOR) and code.proved(mapping).items.may_be(Kind.TENSOR):
        if code.likely(key).is_surely_tensor:
            raise Refusal(f"{code.quote(key)} is a Tensor, which `!=` cannot tell from an equal key")
        code.assume(f"This assumes that {code.quote(key)} is not a Tensor, which `!=` cannot tell from an equal key.")


def key_of(code: Code, use: ast.Name) -> ast.Constant | None:
    """The one key that a use of a dict concerns, as in `options["a"]` and `options.get("a")`."""
    match parent := code.parent(use):
        case ast.Subscript(_, ast.Constant() as key):
            return key
        case ast.Attribute(_, "get" | "pop"):
            match code.call_of(parent):
                case ast.Call(_, [ast.Constant() as key, *_]):
                    return key
    return None


def _known_keys(code: Proof, mapping: ast.expr) -> list[ast.Constant] | None:
    """The keys of a dict that comes from one display, and whose items are otherwise only read."""
    bindings = code.flow.reaching(mapping) if isinstance(mapping, ast.Name) else []
    if len(bindings) != 1 or not isinstance(display := bindings[0].value, ast.Dict):
        return None
    is_changed = not all(_is_read(code, use) for use in code.flow.uses(bindings[0]) if use is not mapping)
    keys = [key for key in display.keys if isinstance(key, ast.Constant)]
    repeats = loops_around(code.scope, mapping) != loops_around(code.scope, bindings[0].node)
    return keys if len(keys) == len(display.keys) and not is_changed and not repeats else None


def _is_read(code: Proof, use: ast.Name) -> bool:
    match parent := code.parent(use):
        case ast.Subscript(ctx=context):
            return isinstance(context, ast.Load)
        case ast.Attribute(_, method):
            return method in ("get", "keys", "values", "items", "copy")
        case ast.Call():
            return bool(code.builtin(parent))
        case ast.keyword(name):
            return name is None
    return not isinstance(parent, ast.AugAssign)
