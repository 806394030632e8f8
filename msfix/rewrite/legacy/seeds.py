"""A number as a Tensor with the shape and dtype of a partner, written with what is known at an earlier statement."""

import ast
from collections.abc import Collection, Iterable

from ...analysis import operations
from ...analysis.control import conditions_around, number, same, within
from ...analysis.effects import is_pure
from ...analysis.values import NUMBERS, Kind
from ...errors import Refusal
from ...graph.framework import FLOAT_DTYPES
from ...graph.scopes import Binding
from .editor import Rewrite
from .precedence import Level, fit


class Witness:
    """Finds a cheap expression that has the shape and dtype of another, and can be evaluated just before `at`.

    `variable` is the one being seeded, and counts as a number. `tensors` are variables that the same fix makes Tensors.
    """

    def __init__(self, rewrite: Rewrite, at: ast.stmt, variable: str = "", tensors: Collection[str] = ()) -> None:
        self.rewrite, self.code, self.at = rewrite, rewrite.code, at
        self.variable, self.tensors = variable, tensors
        # Set where a zero gradient through the expression could become NaN.
        self.is_delicate = False
        self._open: set[Binding] = set()
        # For each witness that is a scalar constant, its dtype as written.
        self._scalars: dict[str, str] = {}
        # The witnesses that are zeros already.
        self._zeros: set[str] = set()

    def common(self, bindings: Iterable[Binding]) -> str:
        """The one witness that all Tensor values of some bindings share."""
        found = {text for binding in bindings if (text := self._binding(binding))}
        if len(found) != 1:
            raise Refusal("msfix cannot tell which one shape and dtype the value should have")
        return found.pop()

    def _binding(self, binding: Binding) -> str:
        if binding in self._open:
            return ""
        self._open.add(binding)
        match binding.statement:
            case _ if binding.value:
                text = self.of(binding.value)
            case ast.AugAssign(target, op, value):
                text = self._arithmetic(target, op, value)
            case _:
                raise Refusal(f"the value bound on line {vars(binding.node)['lineno']} is not known beforehand")
        self._open.remove(binding)
        return text

    def of(self, node: ast.expr) -> str:
        """The witness of an expression, or "" for a number."""
        code = self.code
        if code.values(node).are(*NUMBERS, Kind.BOOL) and getattr(node, "id", "") not in self.tensors:
            return ""
        match node:
            case ast.Name():
                return self._name(node)
            case ast.BinOp(left, op, right) if not isinstance(op, ast.MatMult):
                return self._arithmetic(left, op, right)
            case ast.UnaryOp(ast.USub(), operand):
                return self.of(operand)
            case ast.IfExp(_, body, orelse) if len(sides := {self.of(body), self.of(orelse)} - {""}) == 1:
                return sides.pop()
            case ast.Subscript(table, ast.Name() as index) if self._is_row(table, index):
                return self._row(table)
            case ast.Call(function, [value, dtype]) if self._is_scalar(function, value):
                text = f"{self.rewrite.text(function)}(0, {self.rewrite.text(dtype)})"
                self._scalars[text] = self.rewrite.text(dtype)
                return text
            case ast.Call(function, args):
                operation = code.operation(node)
                is_method = isinstance(function, ast.Attribute) and not code.names.operation(node, code.scope)
                operands = [function.value] if is_method and isinstance(function, ast.Attribute) else args
                if operation in operations.UNARY and operands and code.values(operands[0]).dtype in FLOAT_DTYPES:
                    return self.of(operands[0])
                if operation in ("maximum", "minimum") and len(args) == 2:
                    return self._arithmetic(args[0], ast.Add(), args[1])
        return self._whole(node)

    def _is_scalar(self, function: ast.expr, value: ast.expr) -> bool:
        return self.code.external(function) == "mindspore.Tensor" and number(value) is not None

    def _is_row(self, table: ast.expr, index: ast.Name) -> bool:
        return self.code.values(table).is_tensor and self.code.values(index).are(Kind.INT)

    def _row(self, table: ast.expr) -> str:
        """`table[0]` would fail on an empty table, over which the loop runs no round."""
        whole = fit(self.of(table), Level.ATOM)
        self._zeros.add(text := f"{self.rewrite.spell('mindspore.ops.zeros')}({whole}.shape[1:], {whole}.dtype)")
        return text

    def _name(self, name: ast.Name) -> str:
        code = self.code
        reaching = code.flow.reaching(name)
        earlier = code.flow.before(self.at, name.id) if reaching else []
        if not reaching or set(earlier) & set(reaching):
            found = code.kinds.held(earlier) if reaching else code.values(name)
            if name.id == self.variable and found.may_be(*NUMBERS):
                return ""
            if found.is_tensor or name.id in self.tensors:
                if reaching and not code.flow.is_bound_before(self.at, name.id):
                    raise Refusal(f"`{name.id}` may not be bound yet")
                return name.id
            if not found.is_number:
                raise Refusal(f"`{name.id}` may or may not be a Tensor")
        later = {text for binding in reaching if binding not in earlier and (text := self._binding(binding))}
        if len(later) > 1:
            raise Refusal(f"`{name.id}` has several possible shapes")
        return later.pop() if later else ""

    def _arithmetic(self, left: ast.expr, op: ast.operator, right: ast.expr) -> str:
        sides = {side: self.of(side) for side in (left, right)}
        texts = list(dict.fromkeys(filter(None, sides.values())))
        if not texts:
            return ""
        text = " + ".join(fit(each, Level.SUM) for each in texts)
        dtypes = {self.code.values(side).dtype for side, each in sides.items() if each}
        has_float = any(self.code.values(side).may_be(Kind.FLOAT) for side, each in sides.items() if not each)
        if (has_float or isinstance(op, ast.Div)) and not dtypes & FLOAT_DTYPES and not text.endswith(" * 1.0"):
            return f"{fit(text, Level.PRODUCT)} * 1.0"
        return f"{fit(text, Level.PRODUCT)} * 1" if dtypes == {"bool_"} and not all(sides.values()) else text

    def _whole(self, node: ast.expr) -> str:
        """An expression as it stands, with a witness for each variable in it that is not at hand yet."""
        code = self.code
        if not code.values(node).is_tensor or not is_pure(code, node):
            raise Refusal(f"{code.quote(node)} cannot be evaluated beforehand just to learn its shape")
        changes: dict[ast.AST, str] = {}
        for name in within(node, ast.Name):
            reaching = set(code.flow.reaching(name))
            is_at_hand = not reaching or (
                reaching & set(code.flow.before(self.at, name.id)) and code.flow.is_bound_before(self.at, name.id)
            )
            if not is_at_hand or (reaching and code.values(name).may_be(Kind.TENSOR)):
                changes[name] = self.of(name)
                if not changes[name]:
                    raise Refusal(f"`{name.id}` is not known beforehand")
        tests = [test for test in conditions_around(code.scope, node) if code.scope.contains(self.at, test)]
        for item in within(node, ast.Subscript):
            if number(item.slice) is None and not any(same(item, each) for each in within(tests[-1:], ast.Subscript)):
                raise Refusal(f"{code.quote(item)} may be out of range beforehand")
        calls = {code.operation(call) for call in within(node, ast.Call)}
        divides = any(
            isinstance(each.op, ast.Div | ast.Pow | ast.FloorDiv | ast.Mod) for each in within(node, ast.BinOp)
        )
        if any(
            isinstance(each.op, ast.FloorDiv | ast.Mod) and number(each.right) is None
            for each in within(node, ast.BinOp)
        ):
            raise Refusal(f"{code.quote(node)} may divide by zero beforehand")
        self.is_delicate |= divides or not calls <= {"sum", "mean", "max", "min", "astype", *operations.RESHAPES}
        return self.rewrite.text(node, changes)

    def seed(self, witness: str, value: str) -> str:
        """A Tensor like the witness that is equal to a number, given as code."""
        rewrite = self.rewrite
        size = number(ast.parse(f"({value})", mode="eval").body)
        if witness in self._scalars and size is not None:
            return f"{rewrite.spell('mindspore.Tensor')}({value}, {self._scalars[witness]})"
        if self.is_delicate:
            witness = f"{rewrite.spell('mindspore.ops.stop_gradient')}({witness})"
        if size == 1:
            return f"{rewrite.spell('mindspore.ops.ones_like')}({witness})"
        zeros = witness if witness in self._zeros else f"{rewrite.spell('mindspore.ops.zeros_like')}({witness})"
        if size == 0:
            return zeros
        return f"{zeros} - {value[1:]}" if size and value[0] == "-" else f"{zeros} + {fit(value, Level.PRODUCT)}"


def sole_start(rewrite: Rewrite, statement: ast.stmt, name: str) -> ast.expr | None:
    """The number that a variable is given in the same block before a statement, if nothing reads it in between."""
    code = rewrite.code
    block = code.scope.block_of(statement)
    match code.flow.before(statement, name):
        case [Binding(_, ast.Assign([_]) as start, ast.expr() as value)] if start in block[: block.index(statement)]:
            between = block[block.index(start) + 1 : block.index(statement)]
            return None if name in {each.id for each in within(between, ast.Name)} else value
    return None


def seed_before(
    rewrite: Rewrite, statement: ast.stmt, name: str, later: list[Binding], tensors: Collection[str] = ()
) -> None:
    """Make a variable that is a number before a statement a Tensor like its `later` values."""
    code = rewrite.code
    witness = Witness(rewrite, statement, name, tensors)
    like = witness.common(later)
    if value := sole_start(rewrite, statement, name):
        start = code.scope.statement_of(value)
        assert start
        read = {each.id for each in within(ast.parse(f"({like})"), ast.Name)} & code.scope.bindings.keys()
        if not read & set(tensors) and all(
            code.flow.before(start, each) == code.flow.before(statement, each) for each in read
        ):
            rewrite.replace(value, witness.seed(like, rewrite.text(value)))
            return
    rewrite.insert_before(statement, f"{name} = {witness.seed(like, name)}")
