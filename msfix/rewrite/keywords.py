"""Passing a call's keyword arguments by position."""

import ast
from collections.abc import Iterable, Sequence

from ..errors import Refusal
from .editor import Rewrite


def by_position(call: ast.Call, signatures: Iterable[Sequence[str]]) -> list[ast.expr] | None:
    """All arguments in their order, where each signature that has the keywords puts them next, in the same way."""
    named = {keyword.arg: keyword.value for keyword in call.keywords}
    start, end = len(call.args), len(call.args) + len(named)
    orders = {tuple(signature[start:end]) for signature in signatures if named.keys() <= set(signature)}
    if len(orders) != 1 or set(order := orders.pop()) != named.keys():
        return None
    return (
        None
        if any(isinstance(each, ast.Starred) for each in call.args)
        else [*call.args, *map(named.__getitem__, order)]
    )


def in_order(rewrite: Rewrite, call: ast.Call, signatures: Iterable[Sequence[str]]) -> list[ast.expr]:
    """Like `by_position`, but refuse where there is no such order, or where evaluating in it would show."""
    arguments = by_position(call, signatures)
    if arguments is None:
        raise Refusal("msfix cannot tell the position of each keyword, or one before it is left out")
    if arguments[len(call.args) :] != [keyword.value for keyword in call.keywords]:
        rewrite.code.require_pure(*call.keywords)
    return arguments


def pass_by_position(rewrite: Rewrite, call: ast.Call, signatures: Iterable[Sequence[str]]) -> None:
    """Take the keywords off a call, and leave its layout as it is."""
    for keyword, value in zip(call.keywords, in_order(rewrite, call, signatures)[len(call.args) :], strict=True):
        rewrite.replace(keyword, value)
