"""Making counters Tensors: follow each to every use, and cast it where it meets another value."""

import ast
from collections.abc import Collection, Iterator

from msfix.analysis.code import Code
from msfix.analysis.control import may_follow
from msfix.analysis.flow import name_of
from msfix.analysis.values import ARITHMETIC, COMPARISONS, NUMBERS, Kind
from msfix.errors import Refusal
from msfix.graph.framework import FLOAT_DTYPES
from msfix.graph.scopes import Binding, Function
from msfix.rewrite.legacy.editor import Rewrite
from msfix.rewrite.legacy.precedence import OPERATORS, Level, fit
from msfix.rewrite.legacy.seeds import Witness


def dtype_of(code: Code, bindings: Collection[Binding]) -> str:
    """The dtype that holds a Python number exactly."""
    return "float64" if code.kinds.held(bindings).may_be(Kind.FLOAT) else "int64"


class Counters:
    """The numbers that are Tensors from the statement `start` on, and the edits that keep each use meaning the same.

    `followers` are the variables that the same fix gives the dtype of a partner.
    """

    def __init__(self, rewrite: Rewrite, start: ast.AST, followers: Collection[str]) -> None:
        self.rewrite, self.code, self.start, self.followers = rewrite, rewrite.code, start, followers
        self.changes: dict[ast.AST, str] = {}
        self._dtypes: dict[Binding, str] = {}
        self._pending: list[Binding] = []
        self._uses: dict[ast.Name, str] = {}
        self._casts: dict[ast.expr, ast.expr] = {}
        self._in_float: set[ast.Name] = set()
        self._wrapped: dict[ast.expr, str] = {}
        self._updates: list[ast.AugAssign] = []

    def constant(self, value: str, dtype: str) -> str:
        return f"{self.rewrite.spell('mindspore.Tensor')}({value}, {self.rewrite.spell(f'mindspore.{dtype}')})"

    def add(self, bindings: Collection[Binding], dtype: str) -> None:
        """Count these bindings as giving Tensors."""
        self._pending += [binding for binding in bindings if binding not in self._dtypes]
        self._dtypes = dict.fromkeys(bindings, dtype) | self._dtypes

    def start_with(self, value: ast.expr, dtype: str) -> None:
        """Have a number that starts a counter made a Tensor where it stands."""
        self._wrapped[value] = dtype

    def write_out(self, update: ast.AST) -> None:
        """Have `a += b` written as `a = a + b`, since on 2.10 the first changes a Tensor in place."""
        if isinstance(update, ast.AugAssign) and update not in self._updates:
            self._updates.append(update)

    def apply(self) -> None:
        code, rewrite = self.code, self.rewrite
        while self._pending:
            binding = self._pending.pop()
            if name_of(binding) in code.flow.captured | code.scope.outer_names:
                raise Refusal(f"another function reads `{name_of(binding)}`")
            self.write_out(binding.statement)
            for use in code.flow.uses(binding):
                is_affected = code.scope.contains(self.start, use) or may_follow(code.scope, self.start, use)
                if use not in self._uses and (is_affected or binding.value in self._wrapped):
                    self._uses[use] = self._dtypes[binding]
                    self._follow(use)
        for value, dtype in self._wrapped.items():
            if not any(code.scope.contains(value, use) for use in self._uses):
                self.changes[value] = self.constant(rewrite.text(value), dtype)
        self._write_casts()
        for update in self._updates:
            symbol, level = OPERATORS[type(update.op)]
            left, right = (
                rewrite.text(side, self.changes, fits)
                for side, fits in ((update.target, level), (update.value, Level(level + 1)))
            )
            rewrite.replace(update, f"{rewrite.text(update.target)} = {left} {symbol} {right}")
        for node, text in self.changes.items():
            if not any(around in self.changes or around in self._updates for around in code.scope.ancestors(node)):
                rewrite.replace(node, text)

    def _is_number(self, node: ast.expr) -> bool:
        if isinstance(node, ast.Name) and node.id in self.followers:
            return False
        return self.code.values(node).are(*NUMBERS, Kind.BOOL)

    def _follow(self, use: ast.Name) -> None:
        """Take in the other numbers that reach a use, and see where the arithmetic around it leads."""
        code = self.code
        for other in code.flow.reaching(use):
            if other not in self._dtypes and code.kinds.held([other]).may_be(*NUMBERS):
                if other.value:
                    self._wrapped[other.value] = self._uses[use]
                elif not isinstance(other.statement, ast.AugAssign):
                    raise Refusal(f"`{use.id}` may still be a Python number on line {use.lineno}")
                self.add([other], self._uses[use])
        is_mixed = not code.values(use).is_number
        node: ast.expr = use
        while True:
            parent = code.parent(node)
            if isinstance(parent, ast.UnaryOp) and isinstance(parent.op, ast.USub):
                node = parent
                continue
            partner = other_operand(parent, node)
            if partner is None or not isinstance(parent, ast.BinOp | ast.AugAssign):
                self._arrives(node, use)
                return
            if not (self._is_number(partner) or (is_mixed and code.values(partner).may_be(*NUMBERS))):
                self._cast(node, partner, use)
                return
            if type(parent.op) not in ARITHMETIC and not _is_exact_power(code, parent):
                raise Refusal(f"{code.quote(parent)} is not exact on Tensors")
            if not is_mixed and (isinstance(parent.op, ast.Div) or code.values(partner).may_be(Kind.FLOAT)):
                self._in_float.add(use)
            if isinstance(parent, ast.AugAssign):
                self._assigned(parent.target, use)
                return
            node = parent

    def _cast(self, node: ast.expr, partner: ast.expr, use: ast.Name) -> None:
        if not self.code.values(use).is_number:
            raise Refusal(
                f"`{use.id}` is a Tensor in some calls and an int in others, and meets {self.code.quote(partner)}"
            )
        self._casts[node] = partner
        if node is getattr(self.code.parent(node), "target", None):
            self.write_out(self.code.parent(node))

    def _assigned(self, target: ast.expr, use: ast.Name) -> None:
        if not isinstance(target, ast.Name):
            raise Refusal(f"`{use.id}` is stored in {self.code.quote(target)}")
        if target.id in self.followers and self.code.values(use).is_number:
            raise Refusal(f"`{target.id}` takes both `{use.id}` and Tensors of another dtype")
        binding = [each for each in self.code.scope.bindings[target.id] if each.node is target]
        if target.id not in self.followers:
            self.add(binding, dtype_of(self.code, binding))

    def _arrives(self, node: ast.expr, use: ast.Name) -> None:
        """Accept a place where an equal Tensor serves as well as the number did."""
        code = self.code
        parent = code.parent(node)
        bound = [each for bindings in code.scope.bindings.values() for each in bindings if each.value is node]
        if bound and len(bound) == len(getattr(bound[0].statement, "targets", [node])):
            for binding in bound:
                assert isinstance(binding.node, ast.expr)
                self._assigned(binding.node, use)
        elif isinstance(parent, ast.Compare) and len(parent.ops) == 1 and type(parent.ops[0]) in COMPARISONS:
            other = parent.left if node is not parent.left else parent.comparators[0]
            if code.values(node).may_be(Kind.FLOAT) and not self._is_number(other):
                self._cast(node, other, use)
            if not _only_decides(code, parent) and self._is_number(other):
                raise Refusal(f"the truth of {code.quote(parent)} is used as a value")
        elif not any(serves(code, node) for serves in (_only_decides, _is_returned, _is_type_test, _picks_a_row)):
            raise Refusal(f"`{use.id}` must be a Python number in {code.quote(parent)}")

    def _write_casts(self) -> None:
        """Arithmetic with floats is done in float64, as Python does it. Its result then takes the partner's dtype."""
        code, rewrite = self.code, self.rewrite
        for use in self._in_float:
            if self._uses[use] == "int64":
                self.changes[use] = f"{rewrite.text(use)}.astype({rewrite.spell('mindspore.float64')})"
        for node, partner in self._casts.items():
            divides = isinstance(getattr(code.parent(node), "op", None), ast.Div)
            is_float = divides or code.values(node).may_be(Kind.FLOAT)
            if code.values(partner).dtype not in (("bool_",) if is_float else ("bool_", "int64")):
                self.changes[node] = f"{rewrite.atom(node, self.changes)}.astype({self._dtype(partner, is_float)})"

    def _dtype(self, partner: ast.expr, is_float: bool) -> str:
        statement = self.code.scope.statement_of(partner)
        assert statement
        match partner:
            case ast.Subscript(table, ast.Name()) if self.code.values(table).is_tensor:
                partner = table
        witness = Witness(self.rewrite, statement, tensors=self.followers).of(partner)
        if not witness:
            raise Refusal(f"the dtype of {self.code.quote(partner)} is not at hand")
        if is_float and self.code.values(partner).dtype not in FLOAT_DTYPES and not witness.endswith(" * 1.0"):
            witness = f"{fit(witness, Level.PRODUCT)} * 1.0"
        return f"{fit(witness, Level.ATOM)}.dtype"


def other_operand(parent: ast.AST, node: ast.expr) -> ast.expr | None:
    match parent:
        case ast.BinOp(left, _, right) | ast.AugAssign(left, _, right):
            return right if node is left else left
    return None


def _only_decides(code: Code, node: ast.AST) -> bool:
    """Whether only the truth of a value matters."""
    parent = code.parent(node)
    if isinstance(parent, ast.BoolOp) or (isinstance(parent, ast.UnaryOp) and isinstance(parent.op, ast.Not)):
        return _only_decides(code, parent)
    return isinstance(parent, ast.If | ast.While | ast.IfExp) and node is parent.test


def _is_exact_power(code: Code, node: ast.BinOp | ast.AugAssign) -> bool:
    """Whether this is a float to some power, which is worked out in float64."""
    return isinstance(node, ast.BinOp) and isinstance(node.op, ast.Pow) and code.values(node.left).are(Kind.FLOAT)


def _picks_a_row(code: Code, node: ast.expr) -> bool:
    """Whether a counter that only rises from zero or more indexes a Tensor. A negative one gets a wrong gradient."""
    parent = code.parent(node)
    item = code.parent(parent) if isinstance(parent, ast.Tuple) else parent
    if not isinstance(node, ast.Name) or not isinstance(item, ast.Subscript) or not isinstance(item.ctx, ast.Load):
        return False
    others = [each for each in getattr(item.slice, "elts", ()) if each is not node]
    is_plain = all(isinstance(each, ast.Slice) for each in others) and code.values(item.value).is_tensor
    return is_plain and all(_never_falls(code, binding) for binding in code.scope.bindings[node.id])


def _never_falls(code: Code, binding: Binding) -> bool:
    match binding.value or binding.statement:
        case ast.BinOp(ast.Name(name), ast.Add(), step) | ast.AugAssign(ast.Name(name), ast.Add(), step):
            parts = [step] if name == name_of(binding) else []
        case ast.For(_, ast.Call(_, parts) as source) if code.builtin(source) == "range":
            parts = [*parts[:1], *parts[2:]] if len(parts) > 1 else [ast.Constant(0)]
        case _:
            parts = [binding.value] if binding.value else []
    sizes = [code.values(part).constant for part in parts]
    return bool(sizes) and all(isinstance(size, int) and size >= 0 for size in sizes)


def _is_type_test(code: Code, node: ast.AST) -> bool:
    """Whether a value is part of `Tensor(n, dtype) if isinstance(n, int) else n`, which serves either type."""
    choice = next((each for each in code.scope.ancestors(node) if isinstance(each, ast.IfExp)), None)
    return bool(choice and code.builtin(choice.test) == "isinstance" and code.values(choice).is_tensor)


def _is_returned(code: Code, node: ast.expr, depth: int = 0) -> bool:
    """Whether a value leaves the graph, with nothing on the way that could tell a Tensor from a number."""
    parent = code.parent(node)
    if isinstance(parent, ast.Tuple | ast.List):
        return _is_returned(code, parent, depth)
    if isinstance(parent, ast.Return) and isinstance(code.scope, Function) and depth < 4:
        return all(_is_returned(view, call, depth + 1) for view, call in _calls_in_graph(code))
    if depth and isinstance(parent, ast.BinOp):
        other = other_operand(parent, node)
        return other is not None and code.values(other).dtype in FLOAT_DTYPES and code.values(node).are(Kind.INT)
    if depth and isinstance(parent, ast.Assign):
        stored = [each for bindings in code.scope.bindings.values() for each in bindings if each.statement is parent]
        return bool(stored) and all(_is_returned(code, use, depth) for each in stored for use in code.flow.uses(each))
    return bool(depth) and isinstance(parent, ast.Compare | ast.Expr)


def _calls_in_graph(code: Code) -> Iterator[tuple[Code, ast.expr]]:
    for node, scope in code.graph.references.get(code.function, ()):
        if isinstance(node, ast.expr):
            yield code.at(scope), code.at(scope).call_of(node) or node
