"""The layout of each expression of a function, from one walk over its statements."""

import ast
from collections.abc import Callable, Iterator, Sequence
from functools import partial, reduce
from operator import attrgetter, or_

from ..graph.framework import FLOAT_DTYPES
from ..graph.scopes import Binding, Function, blocks
from .call_layouts import layout_of_call
from .code import Code
from .control import Loop, names_bound, only_decides
from .evidence import Basis, Evidence
from .layouts import Layout, Merge, Promoted, Source, Term, Terms, known
from .values import NUMBERS, Kind, Values, fact

# The layout of each variable. None stands for a place that no path reaches.
State = dict[str, Layout]


def shapes(code: Code) -> "Shapes":
    return code.once(Shapes)


class Shapes:
    def __init__(self, code: Code) -> None:
        self.code = code
        # What an eager run has contributed.
        self.observed: set[Basis] = set()
        # For each Merge, what meets there. For a round, that is the start and then the end of the loop's body.
        self.sides: dict[Merge, list[Layout]] = {}
        self._before: dict[ast.AST | None, State] = {}
        self._rounds: dict[ast.AST | None, State] = {}
        self._jumps: list[dict[type, list[State]]] = []
        self._bound: dict[ast.AST, list[tuple[str, Binding]]] = {}
        self._held: dict[Binding, Layout] = {}
        self._untracked = self._bound_out_of_order()
        for name, bindings in code.scope.bindings.items():
            for binding in bindings:
                self._bound.setdefault(binding.statement, []).append((name, binding))
        self._block(code.scope.body, self._bind(code.scope.node, {}))

    def of(self, value: ast.expr | Binding) -> Layout:
        if isinstance(value, Binding):
            return self._held.get(value) or self._opaque(value.node, self.code.likely_held([value]))
        statement = self.code.scope.statement_of(value)
        states = self._rounds if isinstance(statement, ast.While) else self._before
        return self._read(value, states.get(statement, {}))

    def before(self, statement: ast.stmt) -> State:
        return self._before.get(statement, {})

    def carried(self, loop: Loop) -> Iterator[tuple[str, Layout, Layout]]:
        """Each Tensor variable that a loop may give another layout, with the one before and after the first round."""
        head = self._rounds.get(loop, {})
        for name in sorted(names_bound(loop.body) & head.keys()):
            if (merge := Merge(loop, name, is_round=True)) in head[name].terms and not self.sides[merge][0].number:
                start, end = self.sides[merge]
                yield name, start, self.expected(end, start.terms)

    def expected(self, layout: Layout, settled: Terms = frozenset()) -> Layout:
        """A layout as it must be if the code is to compile, which wants the same on all paths that meet."""
        return self._resolved(layout, lambda merge: merge not in settled)

    def as_tensor(self, layout: Layout) -> Layout:
        """The layout that a value which may be a Python number has wherever it is not."""
        return self._resolved(layout, lambda merge: sum(not side.number for side in self.sides[merge]) == 1)

    def _resolved(self, layout: Layout, is_open: Callable[[Merge], bool]) -> Layout:
        """A layout with the sides of each open Merge in its place. A round takes after a Tensor start."""
        shape, _ = self._opened(layout, attrgetter("shape"), is_open)
        dtype, promotions = self._opened(layout, attrgetter("dtype"), is_open)
        # The union with nothing broadcasts the sizes and keeps the widest dtype.
        whole = Layout() | Layout(shape, dtype)
        return reduce(Layout.promoted, sorted(promotions, key=str), whole) if whole.dtype else whole

    def _opened(
        self, layout: Layout, part: Callable[[Layout], Terms], is_open: Callable[[Merge], bool]
    ) -> tuple[Terms, set[Kind | None]]:
        """The plain terms behind the shape or the dtype of a layout, and the promotions on the way to them."""
        kept, promotions = set[Term](), set[Kind | None]()
        pending, seen = list(part(layout)), set(part(layout))
        for term in pending:
            if isinstance(term, Promoted):
                promotions.add(term.by)
            elif isinstance(term, Merge) and is_open(term):
                sides = self.sides[term]
                if term.is_round and sides[0].number:
                    promotions.add(sides[0].number)
                elif term.is_round:
                    sides = sides[:1]
                new = {each for side in sides for each in part(side)} - seen
                seen |= new
                pending += new
            else:
                kept.add(term)
        return frozenset(kept), promotions

    # Statements

    def _bound_out_of_order(self) -> set[str]:
        """The variables that may change in the middle of a statement, or on a path that this walk does not follow."""
        scope = self.code.scope
        irregular = scope.nodes(ast.NamedExpr, ast.Try, ast.With, ast.Match)
        shared = (name for name in scope.bindings if self.code.facts.rebindings(scope, name))
        return {*names_bound(irregular), *shared, *scope.outer_names}

    def _block(self, body: Sequence[ast.stmt], start: State) -> State | None:
        state: State | None = start
        for statement in body:
            if state is not None:
                self._before[statement] = state
                state = self._statement(statement, state)
        return state

    def _statement(self, statement: ast.stmt, state: State) -> State | None:
        match statement:
            case ast.If(_, body, orelse):
                return self._merged(statement, [self._block(body, state), self._block(orelse, state)])
            case ast.For() | ast.While():
                return self._loop(statement, state)
            case ast.Break() | ast.Continue() if self._jumps:
                self._jumps[-1][type(statement)].append(state)
                return None
            case ast.Return() | ast.Raise():
                return None
            case ast.Try() | ast.With() | ast.Match():
                for block in blocks(statement):
                    self._block(block, state)
        return self._bind(statement, state)

    def _bind(self, statement: ast.AST, state: State) -> State:
        new = {}
        for name, binding in self._bound.get(statement, ()):
            if binding.value:
                layout = self._read(binding.value, state)
            elif isinstance(statement, ast.AugAssign):
                sides = (self._read(side, state) for side in (statement.target, statement.value))
                layout = self._arithmetic(statement, *sides)
            else:
                layout = self._opaque(binding.node, self.code.likely_held([binding]), self._is_quantity(name))
            self._held[binding] = layout
            if name not in self._untracked:
                new[name] = layout
        return state | new if new else state

    def _is_quantity(self, name: str) -> bool:
        """Whether a test asks for the size of a variable, or a number moves it. Nobody does either to a mask."""
        for use in self.code.flow.reads.get(name, ()):
            match parent := self.code.parent(use):
                case ast.Compare(_, [ast.Lt() | ast.LtE() | ast.Gt() | ast.GtE()]):
                    if only_decides(self.code.scope, parent):
                        return True
                case ast.BinOp(left, op, right) | ast.AugAssign(left, op, right):
                    # Masks are united with `+` and intersected with `*`.
                    other = self.code.likely(right if use is left else left)
                    is_moved = isinstance(op, ast.Sub | ast.Div) or other.may_be(*NUMBERS)
                    statement = self.code.scope.statement_of(parent)
                    if is_moved and any(each.statement is statement for each in self.code.scope.bindings[name]):
                        return True
        return False

    def _loop(self, loop: Loop, start: State) -> State | None:
        head, bound = start, names_bound(loop)
        while True:
            self._jumps.append({ast.Break: [], ast.Continue: []})
            last = self._block(loop.body, self._bind(loop, head))
            jumped = self._jumps.pop()
            end = self._merged(loop.body[-1], [last, *jumped[ast.Continue]], "next ") or head
            changed = {}
            for name in bound & head.keys():
                merge = Merge(loop, name, is_round=True)
                changed[name] = _shared(merge, [head[name], end[name]])
                self.sides[merge] = [start[name], end[name]]
            if all(head[name] == layout for name, layout in changed.items()):
                break
            head = head | changed
        self._rounds[loop] = head
        return self._merged(loop, [self._block(loop.orelse, head), *jumped[ast.Break]])

    def _merged(self, statement: ast.stmt, ends: list[State | None], prefix: str = "") -> State | None:
        states = [state for state in ends if state is not None]
        if len(states) < 2:
            return states[0] if states else None
        merged: State = reduce(or_, states)
        for name in {name for state in states for name, layout in state.items() if layout is not merged[name]}:
            merge = Merge(statement, prefix + name)
            self.sides[merge] = [state[name] for state in states if name in state]
            merged[name] = _shared(merge, self.sides[merge])
        return merged

    # Expressions

    def _read(self, node: ast.expr, state: State) -> Layout:
        match node:
            case ast.Name(name) if name in state and not self.code.scope.clause_binding(node):
                return state[name]
            case ast.BinOp():
                # A long sum leans to the left, and is read without recursion.
                chain = [node]
                while isinstance(first := chain[-1].left, ast.BinOp):
                    chain.append(first)
                found = self._read(first, state)
                for step in reversed(chain):
                    found = self._arithmetic(step, found, self._read(step.right, state))
                return found
            case ast.UnaryOp(ast.USub() | ast.UAdd() | ast.Invert(), operand):
                return self._read(operand, state)
            case ast.IfExp(_, body, orelse):
                merge = Merge(self.code.scope.statement_of(node) or ast.Pass(), f"{node.lineno}:{node.col_offset}")
                self.sides[merge] = [self._read(body, state), self._read(orelse, state)]
                return _shared(merge, self.sides[merge])
        values = self.code.likely(node)
        whole = self._opaque(node, values)
        return self._made(node, state, whole) if values.may_be(Kind.TENSOR) else whole

    def _made(self, node: ast.expr, state: State, whole: Layout) -> Layout:
        """The layout of a Tensor that is made from others, where that says more than `whole` does."""
        found = whole
        match node:
            case ast.Compare(left, [_], [right]):
                found = (self._read(left, state) | self._read(right, state)).of_shape | known(dtype="bool_")
            case ast.Subscript(table, index) if self.code.likely(table).is_tensor:
                rows, key = self._read(table, state), self.code.likely(index)
                is_one = key.are(Kind.INT) or (key.are(Kind.INT, Kind.TENSOR) and not self._read(index, state).shape)
                found = rows.row if is_one and key.dtype != "bool_" else Layout(whole.shape, rows.dtype)
            case ast.Call() if not any(isinstance(each, Function) for each in self.code.callees(node)):
                found = layout_of_call(self.code, node, partial(self._read, state=state), whole)
        shape = whole.shape if whole.has_known_shape else found.shape
        return Layout(shape, whole.dtype if whole.known_dtype or found.number else found.dtype)

    def _arithmetic(self, node: ast.BinOp | ast.AugAssign, left: Layout, right: Layout) -> Layout:
        found = left | right
        if isinstance(node.op, ast.MatMult):
            return Layout(frozenset([Source(node)]), found.dtype)
        if isinstance(node.op, ast.Div) and found.known_dtype and not found.is_float:
            # Whole numbers divide to a float, except on 1.9.
            return found | Layout(dtype=frozenset([Source(node, is_numeric=True)]))
        return found | Layout(number=Kind.FLOAT) if isinstance(node.op, ast.Div) else found

    def _opaque(self, node: ast.AST, values: Values, is_numeric: bool = False) -> Layout:
        """The layout of a value that is not looked into: what the facts say, and for the rest a term of its own."""
        found = fact(values, Evidence.OBSERVED)
        self.observed |= {basis for basis in (found.basis, found.detail_basis) if basis.evidence is Evidence.OBSERVED}
        if found.are(*NUMBERS, Kind.BOOL):
            return Layout(number=Kind.FLOAT if found.may_be(Kind.FLOAT) else Kind.INT)
        is_fixed = isinstance(node, ast.Name | ast.Attribute) and is_fixed_name(self.code, node)
        is_float = found.is_tensor and all(value.dtype in FLOAT_DTYPES for value in found)
        term = Source((self.code.scope.node, ast.unparse(node)) if is_fixed else node, is_numeric or is_float)
        own = Layout(frozenset([term]), frozenset([term]))
        if not found.is_tensor:
            return own
        sizes = tuple(size for size in found.shape or () if size is not None)
        shape = known(sizes).shape if len(sizes) == found.rank else own.shape
        return Layout(shape, known(dtype=found.dtype).dtype or own.dtype)


def is_fixed_name(code: Code, node: ast.expr) -> bool:
    """Whether an expression is a global or an attribute of `self` that is the same throughout a call."""
    if isinstance(node, ast.Name):
        return node.id not in code.scope.bindings and not code.scope.clause_binding(node) and code.is_stable(node)
    return bool(code.own_attribute(node)) and code.is_stable(node)


def always_exists(code: Code, node: ast.expr) -> bool:
    """Whether an attribute is set on every path, and so can be read outside the condition that guards its use."""
    if not isinstance(node, ast.Attribute) or not code.owner:
        return True
    stores = code.names.stores(code.owner, node.attr)
    return not stores or any(store.statement in store.scope.body for store in stores)


def _shared(merge: Merge, sides: list[Layout]) -> Layout:
    """The terms that all sides have, and one for the rest if they differ."""
    if all(side.number for side in sides):
        return reduce(or_, sides)

    def common(parts: set[Terms]) -> Terms:
        return parts.pop() if len(parts) == 1 else frozenset.intersection(*parts) | {merge}

    return Layout(common({side.shape for side in sides}), common({side.dtype for side in sides}))
