"""What is known of a value before the code runs, and how operators combine that knowledge."""

import ast
import operator
from collections import Counter
from collections.abc import Callable, Iterable
from enum import Enum, auto
from typing import Any, NamedTuple

from ..graph.framework import FLOAT_DTYPES

MAX_CONSTANTS = 6
ARITHMETIC: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
}
COMPARISONS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
}


class Kind(Enum):
    TENSOR = auto()
    INT = auto()
    FLOAT = auto()
    BOOL = auto()
    STRING = auto()
    NONE = auto()
    SEQUENCE = auto()
    DICT = auto()
    OBJECT = auto()
    UNKNOWN = auto()


NUMBERS = (Kind.INT, Kind.FLOAT)


class Value(NamedTuple):
    """One possibility. `assumed` marks a Tensor that is one only because it is a network's parameter."""

    kind: Kind
    constant: int | float | None = None
    dtype: str = ""
    assumed: bool = False
    items: frozenset["Value"] = frozenset()


class Values(frozenset[Value]):
    """All that an expression may be."""

    def are(self, *kinds: Kind) -> bool:
        return bool(self) and all(value.kind in kinds for value in self)

    def may_be(self, *kinds: Kind) -> bool:
        return any(value.kind in kinds for value in self)

    @property
    def is_tensor(self) -> bool:
        return self.are(Kind.TENSOR)

    @property
    def is_surely_tensor(self) -> bool:
        return self.is_tensor and not self.assumed

    @property
    def is_number(self) -> bool:
        return self.are(*NUMBERS)

    @property
    def assumed(self) -> bool:
        """Whether only the assumption about parameters makes this a Tensor."""
        return self.may_be(Kind.TENSOR) and all(value.assumed for value in self if value.kind is Kind.TENSOR)

    @property
    def constants(self) -> list[int | float]:
        return sorted(value.constant for value in self if value.constant is not None)

    @property
    def constant(self) -> int | float | None:
        return next(iter(self)).constant if len(self) == 1 else None

    @property
    def dtype(self) -> str:
        dtypes = {value.dtype for value in self if value.kind is Kind.TENSOR}
        return dtypes.pop() if len(dtypes) == 1 else ""

    @property
    def indexed(self) -> "Values":
        """What indexing gives."""
        return union(each.items or ([each] if each.kind is Kind.TENSOR else UNKNOWN) for each in self)

    @property
    def items(self) -> "Values":
        """What iterating gives."""
        return UNKNOWN if self.may_be(Kind.DICT) else self.indexed


def of(kind: Kind, constant: int | float | None = None, dtype: str = "", assumed: bool = False) -> Values:
    return Values([Value(kind, constant, dtype, assumed)])


UNKNOWN = of(Kind.UNKNOWN)
TENSOR = of(Kind.TENSOR)


def sequence(items: Iterable[Value], kind: Kind = Kind.SEQUENCE) -> Values:
    return Values([Value(kind, items=frozenset(Value(item.kind, None, item.dtype, item.assumed) for item in items))])


def extended(container: Value, added: Values) -> Values:
    """A list or dict with further items. Once it mixes kinds, what a given index holds is unknown."""
    if not container.items:
        return Values([container])
    is_mixed = not {each.kind for each in added} <= {each.kind for each in container.items}
    return sequence(UNKNOWN if is_mixed else container.items | added, container.kind)


def union(groups: Iterable[Iterable[Value]]) -> Values:
    """All possibilities. Many constants of one kind merge into "any", so that loops reach a fixed point."""
    found = {value for group in groups for value in group}
    if len(found) > 1:
        counts = Counter(value.kind for value in found)
        wide = {kind for kind in NUMBERS if counts[kind] > MAX_CONSTANTS or Value(kind) in found}
        found = {Value(value.kind) if value.kind in wide else value for value in found}
    return Values(found)


def literal(value: object) -> Values:
    if isinstance(value, int | float) and not isinstance(value, bool):
        return of(Kind.INT if isinstance(value, int) else Kind.FLOAT, value if abs(value) < 2**64 else None)
    return of({bool: Kind.BOOL, str: Kind.STRING, type(None): Kind.NONE}.get(type(value), Kind.OBJECT))


def arithmetic(op: ast.operator, left: Values, right: Values) -> Values:
    return union(_arithmetic(op, first, second) for first in left for second in right)


def _arithmetic(op: ast.operator, left: Value, right: Value) -> Values:
    kinds = {left.kind, right.kind}
    if Kind.SEQUENCE in kinds:
        return sequence(left.items | right.items)
    if Kind.STRING in kinds:
        return of(Kind.STRING)
    if tensors := [side for side in (left, right) if side.kind is Kind.TENSOR]:
        dtype = tensors[0].dtype if tensors[0].dtype == tensors[-1].dtype and Kind.UNKNOWN not in kinds else ""
        promotes = Kind.FLOAT in kinds or isinstance(op, ast.Div) or dtype == "bool_"
        dtype = "" if promotes and dtype not in FLOAT_DTYPES else dtype
        return of(Kind.TENSOR, dtype=dtype, assumed=all(side.assumed for side in tensors))
    if not kinds <= {*NUMBERS, Kind.BOOL}:
        return UNKNOWN
    if left.constant is not None and right.constant is not None and type(op) in ARITHMETIC:
        divides_by_zero = right.constant == 0 and not isinstance(op, ast.Add | ast.Sub | ast.Mult)
        return UNKNOWN if divides_by_zero else literal(ARITHMETIC[type(op)](left.constant, right.constant))
    negative_power = isinstance(op, ast.Pow) and (right.constant or 0) < 0
    return of(Kind.FLOAT if Kind.FLOAT in kinds or isinstance(op, ast.Div) or negative_power else Kind.INT)


def comparison(sides: list[Values]) -> Values:
    """What comparing some values by size gives."""
    tensors = [side for side in sides if side.may_be(Kind.TENSOR)]
    if not tensors or any(side.are(Kind.STRING, Kind.NONE, Kind.SEQUENCE, Kind.OBJECT) for side in sides):
        return UNKNOWN if any(side.may_be(Kind.UNKNOWN) for side in sides) else of(Kind.BOOL)
    result = of(Kind.TENSOR, dtype="bool_", assumed=all(side.assumed for side in tensors))
    return result if any(not side.may_be(*NUMBERS) for side in tensors) else union([result, of(Kind.BOOL)])


def evaluate(node: ast.expr, known: Callable[[ast.expr], Any]) -> Any:
    """Compute arithmetic and tests on numbers. `known` gives the value of any other part; None stands for unknown."""
    match node:
        case ast.Constant(int() | float() as value):
            return value
        case ast.BinOp(left, op, right) | ast.Compare(left, [op], [right]) if type(op) in ARITHMETIC | COMPARISONS:
            first, second = evaluate(left, known), evaluate(right, known)
            if first is None or second is None or (second == 0 and isinstance(op, ast.Div | ast.FloorDiv | ast.Mod)):
                return None
            result = (ARITHMETIC | COMPARISONS)[type(op)](first, second)
            return result if abs(result) < 2**64 else None
        case ast.UnaryOp(ast.USub() | ast.Not() as sign, operand):
            inner = evaluate(operand, known)
            return None if inner is None else -inner if isinstance(sign, ast.USub) else not inner
        case ast.BoolOp(connective, parts):
            truths = [evaluate(part, known) for part in parts]
            return None if None in truths else (all if isinstance(connective, ast.And) else any)(truths)
    return known(node)
