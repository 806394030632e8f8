"""Parameters that move by a fixed amount, and whether that move can be undone without rounding."""

import ast
from enum import Enum, auto
from typing import NamedTuple

from msfix.analysis.control import names_bound, names_read, number
from msfix.analysis.proof import Proof
from msfix.analysis.shapes import shapes
from msfix.errors import Refusal
from msfix.graph.referents import Instance, made_by
from msfix.rewrite.outline import is_integer

from .shape import BaseCase, Recursion

_MIRRORED: dict[type, type] = {ast.Lt: ast.Gt, ast.Gt: ast.Lt, ast.LtE: ast.GtE, ast.GtE: ast.LtE}
_NEGATED: dict[type, type] = {ast.Gt: ast.LtE, ast.GtE: ast.Lt, ast.NotEq: ast.Eq}


class Floor(NamedTuple):
    """A base case that holds where a counter is `<`, `<=` or `==` a whole number."""

    comparison: type[ast.cmpop]
    bound: int


class Exactness(Enum):
    """Which of a counter's moves give back the very same number when they are undone."""

    EVERY_MOVE = auto()
    ALL_BUT_THE_LAST = auto()
    UNKNOWN = auto()


def counter_moves(recursion: Recursion, call: ast.Call) -> dict[str, ast.BinOp]:
    """The arguments of the form `name + k` or `name - k`, with the same `k` on every level."""
    varying = recursion.changing | names_bound(recursion.decision)
    found = {}
    for name, value in recursion.moves[call].items():
        match value:
            case ast.BinOp(ast.Name(left), ast.Add() | ast.Sub(), ast.Name() | ast.Attribute() | ast.Constant() as by):
                if left == name and not names_read(by) & varying:
                    found[name] = value
    return found


def whole_number(code: Proof, node: ast.expr) -> int | None:
    """The value of an int, or of a constant Tensor such as `Tensor(np.array(1), int32)`."""
    value = code.proved(node).constant
    match code.resolve(node) if isinstance(node, ast.Name | ast.Attribute) and code.proved(node).is_tensor else []:
        case [Instance(call=ast.Call(args=[content, *_]), scope=scope) as made] if made_by(made) == "mindspore.Tensor":
            if (
                isinstance(content, ast.Call)
                and content.args
                and code.at(scope).external(content.func) == "numpy.array"
            ):
                content = content.args[0]
            value = number(content) if code.is_stable(node) else None
    return value if isinstance(value, int) else None


def shift(code: Proof, move: ast.BinOp) -> int | None:
    """What a move adds to its counter."""
    amount = whole_number(code, move.right)
    return -amount if amount and isinstance(move.op, ast.Sub) else amount


def require_same_type(code: Proof, move: ast.BinOp) -> None:
    """Undoing a move does not undo what it does to the counter's kind, shape and dtype."""
    if not code.proved(move.right).is_number and not shapes(code).of(move.right) <= shapes(code).of(move.left):
        raise Refusal(f"{code.quote(move)} may differ in type or shape from {code.quote(move.left)}")


def floor(code: Proof, base: BaseCase, counter: str) -> Floor | None:
    test, holds = base.test, base.holds
    while isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
        test, holds = test.operand, not holds
    comparison: type | None
    bound: int | None
    match test:
        case ast.Name(name) if name == counter:
            comparison, bound = ast.NotEq, 0
        case ast.Compare(ast.Name(name), [operator], [other]) if name == counter:
            comparison, bound = type(operator), whole_number(code, other)
        case ast.Compare(other, [operator], [ast.Name(name)]) if name == counter:
            comparison, bound = _MIRRORED.get(type(operator), type(operator)), whole_number(code, other)
        case _:
            return None
    comparison = comparison if holds else _NEGATED.get(comparison)
    return Floor(comparison, bound) if comparison in (ast.Lt, ast.LtE, ast.Eq) and bound is not None else None


def floors(code: Proof, recursion: Recursion, counter: str) -> list[Floor]:
    """The floors of those base cases that have one."""
    return [each for base in recursion.bases if (each := floor(code, base, counter))]


def ends_on_equality(code: Proof, recursion: Recursion, counter: str) -> bool:
    """Whether each base case holds at one value of the counter only."""
    return sum(each.comparison is ast.Eq for each in floors(code, recursion, counter)) == len(recursion.bases)


def exactness(code: Proof, recursion: Recursion, counter: str, move: ast.BinOp) -> Exactness:
    """Taking a whole number from a float is exact as long as the result is not negative: 0.0001 - 1 + 1 is not."""
    if is_integer(code, move.left) and is_integer(code, move.right):
        return Exactness.EVERY_MOVE
    step = shift(code, move)
    ends = floors(code, recursion, counter)
    if not step or step > 0:
        return Exactness.UNKNOWN
    if ends_on_equality(code, recursion, counter) and all(each.bound >= 0 for each in ends):
        return Exactness.EVERY_MOVE
    highest = max((each.bound for each in ends if each.comparison is not ast.Eq), default=-1)
    if highest + step >= 0:
        return Exactness.EVERY_MOVE
    return Exactness.ALL_BUT_THE_LAST if highest >= 0 else Exactness.UNKNOWN
