"""What is known of a value before the code runs."""

import ast
import operator
from collections import Counter
from collections.abc import Callable, Iterable
from enum import Enum, auto
from functools import lru_cache
from typing import Any, NamedTuple, TypeVar

from .evidence import PROVED, Basis, Evidence

# Beyond these a description loses detail, never truth. They let every loop reach a fixed point.
MAX_CONSTANTS = 6
MAX_NESTING = 3
MAX_PARTS = 16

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

    # Enum's own hash is written in Python, and values are hashed all the time.
    __hash__ = object.__hash__

    @property
    def noun(self) -> str:
        special = {"TENSOR": "a Tensor", "INT": "an int", "NONE": "None", "SEQUENCE": "a list or tuple"}
        return special.get(self.name, "another object" if self is Kind.OBJECT else f"a {self.name.lower()}")


NUMBERS = (Kind.INT, Kind.FLOAT)
Constant = int | float | str
Shape = tuple[int | None, ...]
T = TypeVar("T")


class Value(NamedTuple):
    """One possibility. Any field but the kind may be empty, which means that it is not known."""

    kind: Kind
    constant: Constant | None = None
    # A Tensor's dtype, or the one that a dtype object stands for.
    dtype: str = ""
    shape: Shape | None = None
    # Narrower than the kind: "list", "tuple", "range", "iterator", "Parameter", "ndarray", "dtype".
    type: str = ""
    # All that a sequence or dict may hold; and each item by itself, with a dict's keys, where those never change.
    items: "Values | None" = None
    parts: "tuple[Values, ...] | None" = None
    keys: tuple[Constant, ...] = ()
    # What the kind rests on, and what all the rest does.
    basis: Basis = PROVED
    detail_basis: Basis = PROVED

    @property
    def assumed(self) -> bool:
        return self.basis.evidence is Evidence.ASSUMED

    @property
    def is_mutable(self) -> bool:
        return self.kind is Kind.DICT or (self.kind is Kind.SEQUENCE and self.type in ("list", ""))

    def resting_on(self, basis: Basis) -> "Value":
        if basis is PROVED:
            return self
        return self._replace(basis=min(self.basis, basis), detail_basis=min(self.detail_basis, basis))

    def without_details(self) -> "Value":
        return Value(self.kind, type=self.type, items=self.items, basis=self.basis, detail_basis=self.basis)

    def item(self, key: Constant | None = None) -> "Values":
        """What indexing gives, with a known key or with any."""
        if self.kind is Kind.TENSOR:
            row = self._replace(type="", shape=self.shape[1:] if self.shape else None)
            return Values([row])
        if self.kind is Kind.STRING:
            return Values([Value(Kind.STRING).resting_on(self.basis)])
        if self.kind is Kind.NONE:
            return NOTHING
        if self.parts and key in self.keys:
            return self.parts[self.keys.index(key)].resting_on(self.detail_basis)
        if self.parts and self.kind is Kind.SEQUENCE and isinstance(key, int) and key in _indices(len(self.parts)):
            return self.parts[key].resting_on(self.detail_basis)
        return UNKNOWN if self.items is None else self.items.resting_on(self.basis)


class Values(frozenset[Value]):
    """All that an expression may be. Where one possibility is unknown, nothing holds of them all."""

    def are(self, *kinds: Kind) -> bool:
        return bool(self) and all(value.kind in kinds for value in self)

    def may_be(self, *kinds: Kind) -> bool:
        """Whether the code shows one of these kinds. An unknown value shows none: see Fact for the opposite."""
        return any(value.kind in kinds for value in self)

    def is_a(self, *types: str) -> bool:
        return bool(self) and all(value.type in types for value in self)

    @property
    def is_known(self) -> bool:
        return bool(self) and all(value.kind is not Kind.UNKNOWN for value in self)

    @property
    def is_tensor(self) -> bool:
        return self.are(Kind.TENSOR)

    @property
    def is_surely_tensor(self) -> bool:
        return self.is_tensor and not any(value.assumed for value in self)

    @property
    def is_number(self) -> bool:
        return self.are(*NUMBERS)

    @property
    def assumed(self) -> bool:
        """Whether only an assumption makes this a Tensor."""
        tensors = [value for value in self if value.kind is Kind.TENSOR]
        return bool(tensors) and all(value.assumed for value in tensors)

    @property
    def basis(self) -> Basis:
        """The weakest evidence for the kinds."""
        return min((value.basis for value in self), default=PROVED)

    @property
    def detail_basis(self) -> Basis:
        """The weakest evidence for the constant, dtype, shape and length."""
        return min((value.detail_basis for value in self), default=PROVED)

    @property
    def constants(self) -> list[int | float]:
        """The numbers that it is seen to be."""
        numbers = (value.constant for value in self if value.kind in NUMBERS)
        return sorted(number for number in numbers if isinstance(number, int | float))

    @property
    def constant(self) -> int | float | None:
        """The one number that it is."""
        return next(iter(self.constants), None) if len(self) == 1 else None

    @property
    def literal(self) -> Constant | None:
        """The one number, bool or string that it is."""
        return _shared(value.constant for value in self)

    @property
    def truth(self) -> bool | None:
        """What `bool` gives."""
        return _shared(map(_truth, self))

    @property
    def dtype(self) -> str:
        """The one dtype that it has wherever it is a Tensor."""
        return _shared(value.dtype for value in self if value.kind in (Kind.TENSOR, Kind.UNKNOWN)) or ""

    @property
    def shape(self) -> Shape | None:
        return _shared(value.shape for value in self)

    @property
    def rank(self) -> int | None:
        return _shared(None if value.shape is None else len(value.shape) for value in self)

    @property
    def length(self) -> int | None:
        """The number of items of a sequence or dict."""
        return _shared(None if value.parts is None else len(value.parts) for value in self)

    def item(self, key: Constant | None = None) -> "Values":
        return join(value.item(key) for value in self)

    @property
    def indexed(self) -> "Values":
        """What indexing gives."""
        return self.item()

    @property
    def items(self) -> "Values":
        """What iterating gives."""
        return join(_keys(value) if value.kind is Kind.DICT else value.item() for value in self)

    def resting_on(self, basis: Basis) -> "Values":
        return self if basis is PROVED else Values(value.resting_on(basis) for value in self)


class Fact(Values):
    """What a fix is told. Unknown has absorbed all else, and may be anything."""

    def may_be(self, *kinds: Kind) -> bool:
        return not self.is_known or super().may_be(*kinds)

    def item(self, key: Constant | None = None) -> "Fact":
        return fact(super().item(key), self.basis.evidence)

    @property
    def items(self) -> "Fact":
        return fact(super().items, self.basis.evidence)


def fact(values: Values, least: Evidence) -> Fact:
    """As much of some values as rests on evidence of a given strength."""
    if not values.is_known or values.basis.evidence < least:
        return Fact(UNKNOWN)
    if values.detail_basis.evidence < max(least, Evidence.OBSERVED):
        return Fact(join([value.without_details()] for value in values))
    return Fact(values)


def of_kind(kind: Kind, constant: Constant | None = None, dtype: str = "", type: str = "") -> Values:
    return Values([Value(kind, constant, dtype, type=type)])


# Code that never gives a value, because it raises or never ends. Each worklist starts from this, too.
NOTHING = Values()
UNKNOWN = of_kind(Kind.UNKNOWN)
TENSOR = of_kind(Kind.TENSOR)
NONE = of_kind(Kind.NONE)
_LITERALS = {bool: Kind.BOOL, int: Kind.INT, float: Kind.FLOAT, str: Kind.STRING, type(None): Kind.NONE}


def literal(value: object) -> Values:
    kind = _LITERALS.get(type(value), Kind.OBJECT)
    if isinstance(value, str) or (isinstance(value, int | float) and abs(value) < 2**128):
        return of_kind(kind, value)
    return of_kind(kind)


def sequence(items: Values, type: str = "tuple") -> Values:
    """A sequence of any length."""
    return Values([Value(Kind.SEQUENCE, type=type, items=_nested(items, MAX_NESTING))])


def mapping(items: Values) -> Values:
    """A dict with any keys."""
    return Values([Value(Kind.DICT, type="dict", items=_nested(items, MAX_NESTING))])


def display(parts: list[Values], type: str = "tuple", keys: tuple[Constant, ...] = ()) -> Values:
    """A tuple, list or dict with just these items."""
    [container] = mapping(join(parts)) if type == "dict" else sequence(join(parts), type)
    if len(parts) <= MAX_PARTS:
        container = container._replace(parts=tuple(_nested(part, MAX_NESTING) for part in parts), keys=keys)
    return Values([container])


def join(groups: Iterable[Iterable[Value]]) -> Values:
    """All possibilities, with those that differ only in detail merged into one."""
    given = tuple(groups)
    found = given[0] if len(given) == 1 and type(given[0]) is Values else Values(NOTHING.union(*given))
    return found if len(found) < 2 else _joined(found)


@lru_cache(maxsize=4096)
def _joined(found: Values) -> Values:
    counts = Counter(kind for kind, _ in {(value.kind, value.constant) for value in found})
    wide = {value.kind for value in found if value.constant is None or counts[value.kind] > MAX_CONSTANTS}
    alike: dict[object, list[Value]] = {}
    for value in found:
        constant = None if value.kind in wide else value.constant
        alike.setdefault((value.kind, constant, value.dtype, value.type), []).append(value)
    return Values(map(_merged, alike.values()))


def _merged(values: list[Value]) -> Value:
    if len(values) == 1:
        return values[0]
    shapes = [value.shape for value in values if value.shape is not None]
    has_one_rank = len(shapes) == len(values) and len(set(map(len, shapes))) == 1
    rows = [value.parts for value in values if value.parts is not None and value.keys == values[0].keys]
    has_one_layout = len(rows) == len(values) and len(set(map(len, rows))) == 1
    has_items = any(value.items is not None for value in values)
    return values[0]._replace(
        constant=_shared(value.constant for value in values),
        shape=tuple(map(_shared, zip(*shapes, strict=True))) if has_one_rank else None,
        items=join(UNKNOWN if value.items is None else value.items for value in values) if has_items else None,
        parts=tuple(map(join, zip(*rows, strict=True))) if has_one_layout else None,
        keys=values[0].keys if has_one_layout else (),
        basis=min(value.basis for value in values),
        detail_basis=min(value.detail_basis for value in values),
    )


def _nested(values: Values, levels: int) -> Values:
    """Values that describe containers down to some depth only."""
    if all(value.items is None for value in values):
        return values
    return join([_cut(value, levels - 1)] for value in values)


@lru_cache(maxsize=4096)
def _cut(value: Value, levels: int) -> Value:
    if value.items is None or levels == 0:
        return value._replace(items=None, parts=None, keys=())
    parts = None if value.parts is None else tuple(_nested(part, levels) for part in value.parts)
    return value._replace(items=_nested(value.items, levels), parts=parts)


def _shared(details: Iterable[T]) -> T | None:
    """The one detail that all possibilities have."""
    distinct = set(details)
    return distinct.pop() if len(distinct) == 1 else None


def _truth(value: Value) -> bool | None:
    if value.kind is Kind.NONE:
        return False
    known = value.constant if value.parts is None else value.parts
    return None if known is None else bool(known)


def _keys(container: Value) -> Values:
    return join(map(literal, container.keys)).resting_on(container.detail_basis) if container.keys else UNKNOWN


def _indices(length: int) -> range:
    return range(-length, length)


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
