"""Where a value lies inside lists, tuples and dicts, and one step back to where it came from."""

import ast
import sys
from collections.abc import Iterator, Sequence
from types import EllipsisType

from .code import Code
from .control import choices, number
from .values import Kind

# A range stands for any of its indices. A path that ends in `...` leads to a value and to all that lies inside it.
Key = int | float | str | range
Path = tuple[Key | EllipsisType, ...]
Part = tuple[ast.expr, Path]

ANY = range(sys.maxsize)
WITHIN: Path = (...,)


def key_of(code: Code, index: ast.expr) -> Key:
    known = code.likely(index).literal
    return known if isinstance(known, int | float | str) else ANY


def may_coincide(first: Path, second: Path) -> bool:
    """Whether two paths into the same value may lead to the same thing."""
    if WITHIN in (first, second) or not (first and second):
        return first == second or WITHIN in (first, second)
    return _may_equal(first[0], second[0]) and may_coincide(first[1:], second[1:])


def _may_equal(first: Key | EllipsisType, second: Key | EllipsisType) -> bool:
    for one, other in (first, second), (second, first):
        if isinstance(one, range):
            return not isinstance(other, int) or other < 0 or other in one
    return first == second


def _split(path: Path) -> tuple[Key, Path]:
    key = path[0]
    return (ANY, WITHIN) if isinstance(key, EllipsisType) else (key, path[1:])


def _shifted(path: Path, count: int) -> list[Path]:
    """The path to the same item when `count` more stand before it. There is none if it falls off the front."""
    key, rest = _split(path)
    if isinstance(key, range):
        return [(range(max(key.start + count, 0), ANY.stop), *rest)]
    if isinstance(key, int) and key >= 0:
        return [(key + count, *rest)] if key + count >= 0 else []
    return [path]


def among(items: Sequence[ast.expr], path: Path) -> Iterator[Part]:
    """The items of a list or tuple display that a path may lead to."""
    key, rest = _split(path)
    is_counted = not any(isinstance(each, ast.Starred) for each in items)
    if is_counted and isinstance(key, int) and key < 0:
        key += len(items)
    for index, item in enumerate(items):
        if isinstance(item, ast.Starred):
            yield item.value, (ANY, *rest)
        elif not is_counted or _may_equal(key, index):
            yield item, rest


def under(key: Key, value: ast.expr, path: Path) -> Iterator[Part]:
    """A value that is stored under a key, if a path may lead to it."""
    wanted, rest = _split(path)
    if _may_equal(key, wanted):
        yield value, rest


def parts(code: Code, value: ast.expr, path: Path) -> Iterator[Part]:
    """Where the operands of an expression hold what it has at a path."""
    match value:
        case ast.IfExp():
            yield from ((each, path) for each in choices(value))
        case ast.Subscript(whole, key) if not isinstance(key, ast.Slice):
            yield whole, (key_of(code, key), *path)
        case ast.Call(ast.Attribute(whole, "get"), [key, *default]) if code.likely(whole).are(Kind.DICT):
            yield whole, (key_of(code, key), *path)
            yield from ((each, path) for each in default)
        case ast.Call() as call if path:
            yield from _passed_through(code, call, path)
        case _ if path:
            yield from _items(code, value, path)


def _items(code: Code, container: ast.expr, path: Path) -> Iterator[Part]:
    match container:
        case ast.List(items) | ast.Tuple(items):
            yield from among(items, path)
        case ast.Dict(keys, values):
            for name, value in zip(keys, values, strict=True):
                yield from under(key_of(code, name), value, path) if name else [(value, path)]
        case ast.ListComp(ast.Name() as item) | ast.DictComp(_, ast.Name() as item):
            yield from under(ANY, item, path)
        case ast.Subscript(whole, ast.Slice(lower, upper, step)) if code.likely(whole).are(Kind.SEQUENCE):
            start = number(lower) if lower else 0
            key, rest = _split(path)
            if step or not isinstance(start, int) or start < 0 or (upper and not isinstance(key, int)):
                yield whole, (ANY, *rest)
            else:
                yield from ((whole, each) for each in _shifted(path, start))
        case ast.BinOp(ast.List() | ast.Tuple() as items, ast.Mult()):
            yield items, (ANY, *_split(path)[1])
        case ast.BinOp(left, ast.Add(), right):
            yield from joined(code, left, right, path)


def joined(code: Code, left: ast.expr, right: ast.expr, path: Path) -> Iterator[Part]:
    """Like `parts`, for the sum of two sequences. One of unknown length is taken to have an item."""
    if path and (found := code.likely(left)).are(Kind.SEQUENCE):
        yield left, path
        if found.length is not None:
            yield from ((right, each) for each in _shifted(path, -found.length))
        elif path[0] != 0:
            yield right, (ANY, *_split(path)[1])


def _passed_through(code: Code, call: ast.Call, path: Path) -> Iterator[Part]:
    """For the builtins and methods that give a container's own items in a new one."""
    key, rest = _split(path)
    match code.builtin(call), call:
        case "list" | "tuple" | "dict", ast.Call(_, originals, named):
            yield from ((each, path) for each in originals)
            yield from (part for each in named for part in under(each.arg or ANY, each.value, path))
        case "reversed", ast.Call(_, [original]):
            yield original, (ANY, *rest)
        case "zip", ast.Call(_, columns) if rest:
            yield from ((column, (key, *inner)) for column, inner in among(columns, rest))
        case "enumerate", ast.Call(_, [items, *_]) if rest:
            yield from ((items, (key, *inner)) for _, inner in under(1, items, rest))
        case _, ast.Call(ast.Attribute(owner, "copy"), []) if code.likely(owner).are(Kind.SEQUENCE, Kind.DICT):
            yield owner, path
        case _, ast.Call(ast.Attribute(owner, "values"), []):
            yield owner, (ANY, *rest)
        case _, ast.Call(ast.Attribute(owner, "items"), []) if rest:
            yield from ((owner, (ANY, *inner)) for _, inner in under(1, owner, rest))


def put_in(code: Code, container: ast.Name, path: Path) -> Iterator[Part]:
    """What a use such as `a.append(b)` or `a[i] = b` leaves at a path."""
    match user := code.parent(container):
        case ast.Attribute(_, "append" | "insert") if call := code.call_of(user):
            yield from (part for item in call.args[-1:] for part in under(ANY, item, path))
        case ast.Attribute(_, "extend" | "update") if call := code.call_of(user):
            yield from ((each, (ANY, *_split(path)[1])) for each in call.args)
        case ast.Subscript(whole, key, ast.Store()) if whole is container:
            if isinstance(store := code.parent(user), ast.Assign):
                yield from under(key_of(code, key), store.value, path)


def unpacked(target: ast.expr, name: ast.AST, path: Path) -> Iterator[Path]:
    """The path into an unpacked value that leads to what one of the target's names has at `path`."""
    if target is name:
        yield path
    elif isinstance(target, ast.Tuple | ast.List):
        is_after_star = False
        for index, each in enumerate(target.elts):
            if isinstance(each, ast.Starred):
                is_after_star = True
                yield from _shifted(path, index) if path and each.value is name else []
            key = index - len(target.elts) if is_after_star else index
            yield from ((key, *inner) for inner in unpacked(each, name, path))
