"""Whether a later use can tell a Python number from the Tensor that stands in for it."""

import ast
import math
import struct
from collections.abc import Iterable
from typing import NamedTuple

from ..errors import Refusal
from ..graph.framework import INTEGER_DTYPES
from .control import loops_around, only_decides, position
from .layouts import Layout
from .proof import Proof
from .routes import Route, Stop, is_converted
from .shapes import shapes
from .values import NUMBERS, Kind, evaluate

# Any number that graph code computes is taken to fit these.
_ROOMY = ("int32", "int64", "float32", "float64")


class StandIn(NamedTuple):
    """A Python number, with its value if that is known, and the layout of the Tensor that is filled with it."""

    kind: Kind
    value: float | None
    layout: Layout

    @property
    def is_exact(self) -> bool:
        """Whether the Tensor holds the number. One of unknown dtype may be as narrow as float16 or uint8."""
        dtype, value = self.layout.unpromoted.known_dtype, self.value
        if value is None:
            return dtype in _ROOMY and (self.layout.is_float or self.kind is Kind.INT)
        if dtype in ("float32", "float64"):
            return value == 0 or math.isinf(value) or 1e-37 < abs(value) < 1e38
        if dtype in INTEGER_DTYPES:
            bits = int(dtype.partition("int")[2])
            return value % 1 == 0 and (0 if dtype[0] == "u" else -(2 ** (bits - 1))) <= value < 2 ** (bits - 1)
        if self.layout.is_float:
            return math.isinf(value) or (abs(value) < 65504 and struct.unpack("e", struct.pack("e", value))[0] == value)
        return value in range(128 if self.layout.is_numeric else 2)


class Doubts:
    """What must hold if no use is to tell the difference, in clauses. A use that is sure to tell raises Refusal."""

    def __init__(self, code: Proof, starts: Iterable[ast.expr], stand_in: StandIn) -> None:
        self.clauses: list[str] = []
        self.route = Route[StandIn]()
        for start in starts:
            self.route.add(code, start, stand_in)
        for stop, held in self.route:
            self._use(stop, held)
        for function, held in self.route.results.items():
            self._require_exact(held, f"the result of `{function.name}`")

    def _use(self, stop: Stop, held: StandIn) -> None:
        code, other, is_scalar = stop.code, stop.operand, not held.layout.shape
        if other:
            found = code.likely(other)
            if not found.are(*NUMBERS, Kind.BOOL):
                self._meets_tensor(stop, held, other)
            if found.may_be(*NUMBERS, Kind.BOOL):
                self._meets_number(stop, held, other)
        elif stop.is_lost:
            self.clauses.append(f"what gets the number from {stop.place} takes a Tensor for the same")
        elif isinstance(stop.parent, ast.UnaryOp) and isinstance(stop.parent.op, ast.USub):
            self.route.add_result(stop, held._replace(value=None if held.value is None else -held.value))
        elif is_scalar and (only_decides(code.scope, stop.node) or is_converted(stop)):
            self._require_exact(held, stop.place)
        elif not (isinstance(stop.parent, ast.Attribute) and not hasattr(0.0, stop.parent.attr)):
            # With a Tensor's attribute, the number raised an error.
            self.clauses.append(f"{stop.place} gives the same for a Tensor as for a number")

    def _meets_tensor(self, stop: Stop, held: StandIn, other: ast.expr) -> None:
        found, own, name = shapes(stop.code), held.layout, stop.code.quote(other)
        partner = found.of(other)
        if partner.number:
            return
        if stop.code.likely(other).may_be(*NUMBERS):
            partner = found.as_tensor(partner)
        if not own.of_shape <= partner.of_shape:
            if own.has_known_shape and partner.has_known_shape:
                raise Refusal(f"as a Tensor, the number would change the shape of {stop.place}")
            self.clauses.append(f"{name} has all the axes of the number's Tensor")
        before, after = partner.of_dtype.promoted(held.kind), partner.of_dtype | own.of_dtype
        if before != after and not (isinstance(stop.parent, ast.Compare) and held.is_exact):
            if before.known_dtype and after.known_dtype:
                raise Refusal(f"as a Tensor, the number would make {stop.place} {after.known_dtype}")
            self.clauses.append(f"the number's Tensor leaves the dtype of {stop.place} as it is")
        elif before != own.of_dtype:
            # A partner of the same dtype rounds a Python number just as much.
            self._require_exact(held, stop.place)

    def _meets_number(self, stop: Stop, held: StandIn, other: ast.expr) -> None:
        code, parent = stop.code, stop.parent
        self._require_exact(held, stop.place)
        if isinstance(parent, ast.Compare):
            if held.layout.shape or not only_decides(code.scope, parent):
                self.clauses.append(f"{stop.place} may be a Tensor of bools")
            return
        assert isinstance(parent, ast.BinOp | ast.AugAssign)
        is_float = code.likely(other).may_be(Kind.FLOAT)
        if isinstance(parent.op, ast.Div | ast.Pow) and not is_float and not held.layout.is_float:
            self.clauses.append(f"{stop.place} works on floats")
        kind = Kind.FLOAT if is_float or isinstance(parent.op, ast.Div) else held.kind
        layout = held.layout.promoted(Kind.FLOAT if is_float else Kind.INT)
        self.route.add_result(stop, StandIn(kind, self._computed(stop, held, other, parent.op), layout))

    def _computed(self, stop: Stop, held: StandIn, other: ast.expr, operator: ast.operator) -> float | None:
        is_divided = isinstance(operator, ast.Div) and position(stop.node) < position(other)
        if held.value == 0 and (is_divided or isinstance(operator, ast.Mult)):
            return 0
        values = {stop.node: held.value, other: stop.code.proved(other).constant}
        left, right = sorted(values, key=position)
        value: float | None = evaluate(ast.BinOp(left, operator, right), values.get)
        return None if loops_around(stop.code.scope, stop.node) and value != held.value else value

    def _require_exact(self, held: StandIn, place: str) -> None:
        if held.is_exact:
            return
        if (dtype := held.layout.known_dtype) and held.value is not None:
            raise Refusal(f"{dtype} cannot hold {held.value}, which {place} needs")
        self.clauses.append(f"the Tensor's dtype holds {'the number' if held.value is None else held.value}")
