"""Making counters Tensors: follow each to every use, and cast it where it would change a result."""

import ast
import struct

from msfix.analysis.control import choices, names_read, number, only_decides, position, simple_tests, within
from msfix.analysis.flow import has_sole_target, name_of
from msfix.analysis.loops import range_arguments
from msfix.analysis.proof import Proof
from msfix.analysis.routes import Path, Route, Stop, is_converted
from msfix.analysis.values import ARITHMETIC, NUMBERS, Kind
from msfix.errors import Refusal
from msfix.graph.scopes import Binding
from msfix.rewrite.editor import Rewrite
from msfix.rewrite.pieces import Expression, Hole
from msfix.rewrite.seeds import Seed, constant, when_tensors

from .casts import cast_for, is_row_index
from .growth import EXACT, may_overflow
from .numbers import Start, sole_start, uses_from


class _Dtypes(Route[str]):
    """A variable that holds a float at any of its reads is float64 throughout."""

    def hold(self, code: Proof, binding: Binding, state: str, path: Path = ()) -> bool:
        is_float = not path and any(code.likely(use).may_be(Kind.FLOAT) for use in code.flow.uses(binding))
        return super().hold(code, binding, "float64" if is_float else self.bindings.get(binding, state), path)


class Counters:
    """The numbers that one fix makes int64 or float64 Tensors, and the edits that keep each use meaning the same."""

    def __init__(self, rewrite: Rewrite) -> None:
        self.rewrite, self.code = rewrite, rewrite.code
        self.changes: dict[ast.AST, Hole] = {}
        # The expressions that are Tensors after the fix, each with its dtype.
        self.reads: dict[ast.AST, str] = {}
        self._route = _Dtypes()
        # The variables that must be Tensors for the counters to become so.
        self._guards: list[str] = []
        self._accumulators: set[str] = set()
        self._updates: dict[ast.AugAssign, None] = {}
        self._casts: dict[ast.expr, Hole] = {}
        self._floats: list[Stop] = []
        self._started: set[Binding] = set()
        self._may_stay_numbers = False

    def require_tensor_test(self, test: ast.expr, loop: ast.stmt | None = None) -> None:
        """The counters are for a Tensor condition. If one variable decides whether it is, ask that before the loop."""
        code = self.code
        parts = [each for each in simple_tests(test) if code.likely(each).may_be(Kind.TENSOR)]
        if any(code.proved(each).is_tensor for each in parts):
            return
        if loop and not within(parts, ast.Call, ast.Attribute, ast.Subscript):
            held = {name: code.likely_held(code.flow.before(loop, name)) for name in sorted(names_read(parts))}
            self._guards = [name for name, values in held.items() if values.may_be(Kind.TENSOR)]
            if len(self._guards) == 1 and code.flow.is_bound_before(loop, self._guards[0]):
                self._may_stay_numbers = True
                return
        self._guards = []
        # Where the test starts on a Python number, the compiler peels the first round off.
        later = [value for each in parts for value in code.likely(each) if value.kind is Kind.TENSOR]
        code.rely_on(max(value.basis for value in later))

    def guarded(self, tensor: Expression, value: Hole) -> Expression:
        return when_tensors(self.rewrite, self._guards, tensor, value)

    def start(self, value: Hole, written: ast.expr | None, dtype: str = "int64") -> Expression:
        return self.guarded(constant(self.rewrite, value, dtype, written), value)

    def start_before(self, loop: ast.stmt, name: str, inside: list[Binding]) -> None:
        """Convert a variable where it gets its first number, or else just before the loop."""
        code, starts = self.code, self.code.flow.before(loop, name)
        dtype, start = self._dtype([*starts, *inside]), sole_start(code, loop, name)
        if start and all(self._is_at_hand(guard, start, loop) for guard in self._guards):
            self.add([start.binding, *inside])
            return
        if not code.flow.is_bound_before(loop, name):
            raise Refusal(f"`{name}` may not be bound yet")
        is_literal = all(number(each.value) is not None for each in starts)
        value = self.start(name, None if is_literal else ast.Name(name, ast.Load()), dtype)
        self.rewrite.insert_before(loop, "$name = $value", name=name, value=value)
        self._may_stay_numbers |= not all(each.statement in code.scope.block_of(loop) for each in starts)
        self._started.update(starts)
        for use in uses_from(code, loop, name):
            self._route.add(code, use, dtype)
        self.add(inside, dtype)

    def _is_at_hand(self, name: str, start: Start, loop: ast.stmt) -> bool:
        return self.code.flow.before(start.statement, name) == self.code.flow.before(loop, name)

    def add(self, bindings: list[Binding], dtype: str = "") -> None:
        """Have some bindings of one variable give Tensors."""
        for binding in bindings:
            if not self._route.hold(self.code, binding, dtype or self._dtype(bindings)):
                raise Refusal(f"another function reads `{name_of(binding)}`")

    def _dtype(self, bindings: list[Binding]) -> str:
        """The dtype that holds a Python number exactly."""
        if self.code.require_held(bindings, *NUMBERS).may_be(Kind.FLOAT):
            return "float64"
        for binding in bindings:
            if any(abs(size) > EXACT for size in self.code.likely_held([binding]).constants):
                raise Refusal(f"`{name_of(binding)}` is too large for exact arithmetic on Tensors")
        return "int64"

    def add_accumulator(self, name: str, inside: list[Binding], seed: Seed) -> None:
        """Take note of a variable that the same fix starts as a Tensor like its partner."""
        if not seed.unproved:
            self._accumulators.add(name)
        updates = [binding.statement for binding in inside if isinstance(binding.statement, ast.AugAssign)]
        self._updates |= dict.fromkeys([*updates, *seed.updates])

    # Following

    def _follow(self) -> None:
        for stop, dtype in self._route:
            other, parent = stop.operand, stop.parent
            self.reads[stop.node] = dtype
            if stop.is_lost:
                self._lost(stop)
            elif isinstance(parent, ast.UnaryOp) and isinstance(parent.op, ast.USub):
                self._route.add_result(stop, dtype)
            elif other and self._is_number(stop, other):
                self._meets_number(stop, other, dtype)
            elif other:
                if cast := cast_for(self.rewrite, stop, other, dtype, self._accumulators):
                    self._cast(stop, dtype, cast)
            elif not (only_decides(stop.code.scope, stop.node) or is_converted(stop) or is_row_index(stop)):
                self._lost(stop)

    def _is_number(self, stop: Stop, other: ast.expr) -> bool:
        if names_read(other) & self._accumulators or not stop.code.likely(other).are(*NUMBERS, Kind.BOOL):
            return False
        return bool(stop.code.require(other))

    def _lost(self, stop: Stop) -> None:
        if stop.code.scope in self.code.graph:
            raise Refusal(f"{stop.place} may need a Python number")
        self.code.assume(f"This assumes that {stop.place} gives the same for a Tensor as for a number.")

    def _edit(self, stop: Stop) -> None:
        if stop.code.scope is not self.code.scope:
            raise Refusal(f"{stop.place}, in another function, would need a cast")

    def _cast(self, stop: Stop, dtype: str, wanted: Hole) -> None:
        """Other values may come to the same place as the counter. They are cast too, so they must be like it."""
        self._edit(stop)
        self.code.require(stop.node, *([Kind.INT] if dtype == "int64" else NUMBERS))
        self._casts[stop.node] = wanted

    def _meets_number(self, stop: Stop, other: ast.expr, dtype: str) -> None:
        """Arithmetic with floats is done in float64, as Python does it."""
        code, parent = stop.code, stop.parent
        is_float = code.likely(other).may_be(Kind.FLOAT)
        # A number that a Tensor divides is multiplied by its reciprocal, which rounds another way.
        is_dividend = isinstance(getattr(parent, "op", None), ast.Div) and position(other) < position(stop.node)
        if is_dividend or (is_float and not _is_float32(code.proved(other).constant)):
            self._floats.append(stop)
        if isinstance(parent, ast.Compare):
            if not only_decides(code.scope, parent):
                raise Refusal(f"the truth of {stop.place} is used as a value")
            return
        assert isinstance(parent, ast.BinOp | ast.AugAssign)
        is_float |= isinstance(parent.op, ast.Div)
        is_square = isinstance(parent.op, ast.Pow) and position(other) > position(stop.node) and number(other) == 2
        is_exact = isinstance(parent.op, ast.Pow) and (is_square or is_float or dtype == "float64")
        if type(parent.op) not in ARITHMETIC and not is_exact:
            raise Refusal(f"{stop.place} is not exact on Tensors")
        if isinstance(parent.op, ast.FloorDiv | ast.Mod) and (is_float or dtype == "float64"):
            code.assume(f"This assumes that {stop.place} may round another way at a whole multiple.")
        if dtype == "int64" and not is_float and may_overflow(code, parent):
            code.assume(f"This assumes that {stop.place} stays within int64.")
        if is_float and dtype == "int64":
            self._cast(stop, dtype, self.rewrite.spell("mindspore.float64"))
        self._route.add_result(stop, "float64" if is_float else dtype)

    # Writing

    def write(self) -> None:
        code, rewrite = self.code, self.rewrite
        self._follow()
        while joining := self._other_numbers():
            self.add(joining)
            self._follow()
        for binding, dtype in self._route.bindings.items():
            if binding.scope is code.scope and binding not in self._started:
                self._write_binding(binding, dtype)
            elif isinstance(binding.statement, ast.AugAssign) and binding.scope is not code.scope:
                raise Refusal(f"another function would change the counter in place, on line {binding.statement.lineno}")
        for stop in self._floats:
            if stop.operand and stop.operand not in self.reads:
                self._edit(stop)
                self.changes[stop.operand] = constant(rewrite, stop.operand, "float64")
        self._may_stay_numbers |= not all(map(self._is_direct, self._casts))
        for node in sorted(self._casts, key=lambda each: len(within(each, ast.expr))):
            template = "mindspore.ops.cast($value, $dtype)" if self._may_stay_numbers else "$value.astype($dtype)"
            value = rewrite.copy(node, self.changes)
            self.changes[node] = rewrite.expression(template, value=value, dtype=self._casts[node])
            if isinstance(update := code.parent(node), ast.AugAssign) and update.target is node:
                self._updates[update] = None
        for update in self._updates:
            write_out(rewrite, update, self.changes)
        for old, new in self.changes.items():
            if not any(around in self.changes or around in self._updates for around in code.scope.ancestors(old)):
                rewrite.replace(old, rewrite.copy(new))

    def conversions_in(self, loop: ast.stmt) -> int:
        """How many casts and new constants `write` has put into a loop."""
        constants = {stop.operand for stop in self._floats if stop.operand and stop.operand not in self.reads}
        return sum(self.code.scope.contains(loop, each) for each in (*self._casts, *constants))

    def _other_numbers(self) -> list[Binding]:
        """The numbers that reach a read of a counter by another way, and so must be Tensors as well."""
        held = self._route.bindings
        uses = (use for binding in held if binding.scope is self.code.scope for use in self.code.flow.uses(binding))
        for use in uses:
            reaching = self.code.flow.reaching(use)
            if any(each not in held and each not in self._started for each in reaching):
                if use.id in self._accumulators:
                    raise Refusal(f"`{use.id}` takes both a counter and other Tensors")
                return reaching
        return []

    def _write_binding(self, binding: Binding, dtype: str) -> None:
        if isinstance(update := binding.statement, ast.AugAssign):
            self._updates[update] = None
            self._may_stay_numbers |= not (self._is_direct(update.target) or self._is_direct(update.value))
        elif binding.value:
            if not has_sole_target(binding) and not self._route.states(binding.value):
                raise Refusal(f"{self.code.quote(binding.statement)} starts another variable too")
            for value in choices(binding.value):
                self._write_value(value, dtype)
        elif not (isinstance(binding.statement, ast.For) and range_arguments(self.code, binding.statement)):
            self._may_stay_numbers = True

    def _write_value(self, value: ast.expr, dtype: str) -> None:
        given = self._route.states(value)
        if not given:
            self.changes[value] = self.start(value, value, dtype)
            return
        self._may_stay_numbers |= not self._is_direct(value)
        if dtype == "float64" and "float64" not in given:
            self._casts[value] = self.rewrite.spell("mindspore.float64")

    def _is_direct(self, node: ast.expr) -> bool:
        """Whether an expression is a counter or arithmetic on one. A call, a choice or an item may give a number."""
        match node:
            case ast.BinOp(left, _, right):
                return self._is_direct(left) or self._is_direct(right)
            case ast.UnaryOp(_, operand):
                return self._is_direct(operand)
        return isinstance(node, ast.Name) and bool(self._route.states(node)) and self.code.flow.is_local(node)


def write_out(rewrite: Rewrite, update: ast.AugAssign, changes: dict[ast.AST, Hole]) -> None:
    """`a += b` becomes `a = a + b`, since on 2.10 the first changes a Tensor in place, even a constant."""
    value = rewrite.operation(rewrite.copy(update.target, changes), update.op, rewrite.copy(update.value, changes))
    rewrite.replace(update, rewrite.assignment([update.target], value))


def _is_float32(value: float | None) -> bool:
    """Whether a float survives the rounding that MindSpore gives a Python number, even beside a float64 Tensor."""
    return value is not None and abs(value) < 1e38 and struct.unpack("f", struct.pack("f", value))[0] == value
