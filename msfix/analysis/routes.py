"""Where a value goes unchanged: through variables, tuples, arguments and results, to the places that use it."""

import ast
from collections import deque
from collections.abc import Hashable, Iterator
from enum import Enum, auto
from typing import Generic, NamedTuple, TypeVar

from ..graph.callers import Escape
from ..graph.calls import arguments
from ..graph.referents import made_by
from ..graph.scopes import Binding, Function, last_name
from .callees import SEQUENTIAL
from .control import number, within
from .flow import name_of
from .proof import Proof

S = TypeVar("S", bound=Hashable)
# The position of a value in each tuple or list around it, from the outermost. None stands for any.
Path = tuple[int | None, ...]
MAX_NESTING = 4


class _Step(Enum):
    """What an expression's parent does with the value."""

    PASSES = auto()
    USES = auto()
    # It passes the value on, to where that cannot be followed.
    LOSES = auto()


class Stop(NamedTuple):
    """An expression whose parent uses the value, or hands it to where it cannot be followed."""

    code: Proof
    node: ast.expr
    is_lost: bool = False

    @property
    def parent(self) -> ast.AST:
        return self.code.parent(self.node)

    @property
    def operand(self) -> ast.expr | None:
        """The other side of the arithmetic or the comparison that uses it."""
        return None if self.is_lost else other_operand(self.parent, self.node)

    @property
    def place(self) -> str:
        """The use, for a message."""
        shown = self.node if isinstance(self.parent, ast.stmt | ast.comprehension) else self.parent
        return f"{self.code.quote(shown)} on line {self.node.lineno}"


class Route(Generic[S]):
    """Iterating gives each stop with the state that the value came with. More can be added meanwhile."""

    def __init__(self) -> None:
        # The variables that are the value itself, and the functions that return it.
        self.bindings: dict[Binding, S] = {}
        self.results: dict[Function, S] = {}
        self._pending: deque[tuple[Stop, Path, S]] = deque()
        self._seen: dict[ast.expr, set[tuple[Path, S]]] = {}

    def add(self, code: Proof, node: ast.expr, state: S, path: Path = ()) -> None:
        if (path, state) not in self._seen.setdefault(node, set()):
            self._seen[node].add((path, state))
            self._pending.append((Stop(code, node), path, state))

    def states(self, node: ast.expr) -> set[S]:
        """The states in which the value has come to be an expression."""
        return {state for path, state in self._seen.get(node, ()) if not path}

    def add_result(self, stop: Stop, state: S) -> None:
        """Go on with the result of the operation at a stop."""
        if isinstance(parent := stop.parent, ast.expr):
            self.add(stop.code, parent, state)
        elif not (isinstance(parent, ast.AugAssign) and self._assigned(stop.code, parent.target, state, ())):
            self._pending.append((stop._replace(is_lost=True), (), state))

    def __iter__(self) -> Iterator[tuple[Stop, S]]:
        while self._pending:
            stop, path, state = self._pending.popleft()
            step = _Step.LOSES if stop.is_lost or len(path) > MAX_NESTING else self._step(stop, path, state)
            if step is not _Step.PASSES:
                # What uses a whole container may do anything with its items.
                yield stop._replace(is_lost=step is _Step.LOSES or bool(path)), state

    def _step(self, stop: Stop, path: Path, state: S) -> _Step:
        code, node, is_followed = stop.code, stop.node, True
        match parent := stop.parent:
            case ast.Expr():
                pass
            case ast.Assign(targets):
                is_followed = all(self._assigned(code, target, state, path) for target in targets)
            case ast.AnnAssign(target):
                is_followed = self._assigned(code, target, state, path)
            case ast.For(target) | ast.comprehension(target) if path and node is parent.iter:
                is_followed = self._assigned(code, target, state, path[1:])
            case ast.Return() | ast.Lambda() if isinstance(code.scope, Function):
                is_followed = self._returned(code, state, path)
            case ast.IfExp(test) if node is not test:
                self.add(code, parent, state, path)
            case ast.Tuple(parts) | ast.List(parts) if not _is_key(code, parent):
                index = None if any(isinstance(each, ast.Starred) for each in parts) else parts.index(node)
                self.add(code, parent, state, (index, *path))
            case ast.ListComp(item) if node is item:
                self.add(code, parent, state, (None, *path))
            case ast.Dict(keys, items) if node in items and keys[items.index(node)]:
                self.add(code, parent, state, (None, *path))
            case ast.Subscript(whole, key) if path and node is whole:
                if isinstance(key, ast.Slice):
                    self.add(code, parent, state, (None, *path[1:]))
                elif (at := number(key)) is None or at < 0 or path[0] in (None, at):
                    self.add(code, parent, state, path[1:])
            case ast.Call() if code.builtin(parent) == "print" or (path and code.builtin(parent) == "len"):
                pass
            case ast.Call() | ast.keyword() if parameter := _parameter_for(code, node):
                is_followed = self.hold(code.at(parameter.scope), parameter, state, path)
            case _:
                return _Step.USES
        return _Step.PASSES if is_followed else _Step.LOSES

    def _returned(self, code: Proof, state: S, path: Path) -> bool:
        self.results[code.function] = state
        for call, scope in code.graph.callers.of(code.function):
            if not _gives_only_gradients(code.at(scope), call):
                self.add(code.at(scope), call, state, path)
        return not _is_run_without_a_call(code)

    def _assigned(self, code: Proof, target: ast.expr, state: S, path: Path) -> bool:
        match target:
            case ast.Name(name) if clauses := [c for c in code.scope.ancestors(target) if type(c) is ast.comprehension]:
                for use in within(code.parent(clauses[0]), ast.Name):
                    if use.id == name and isinstance(use.ctx, ast.Load):
                        self.add(code, use, state, path)
                return True
            case ast.Name(name):
                bindings = [each for each in code.scope.bindings.get(name, ()) if each.node is target]
                return bool(bindings) and self.hold(code, bindings[0], state, path)
            case ast.Tuple(parts) | ast.List(parts) if path and not within(target, ast.Starred):
                chosen = parts if path[0] is None else parts[path[0] : path[0] + 1]
                return all(self._assigned(code, part, state, path[1:]) for part in chosen)
        return False

    def hold(self, code: Proof, binding: Binding, state: S, path: Path = ()) -> bool:
        """Go on from each read of a variable. False if other functions may read it too."""
        if not path:
            self.bindings.setdefault(binding, state)
        for use in code.flow.uses(binding):
            self.add(code, use, state, path)
        return name_of(binding) not in code.flow.captured and name_of(binding) not in code.scope.outer_names


def _is_run_without_a_call(code: Proof) -> bool:
    """Whether graph code gets a function's result as a property, through `map` or from a SequentialCell."""
    function, uses = code.function, code.graph.callers.uses(code.function)
    escapes = [use.site for use in uses if isinstance(use, Escape)]
    if function.is_decorated("property") or any(SEQUENTIAL in map(made_by, code.facts.resolve(*s)) for s in escapes):
        return True
    called = {part for call, _ in code.graph.callers.of(function) for part in (call, call.func)}
    return bool(escapes) and any(node not in called for node, _ in code.graph.references.get(function, ()))


def _is_key(code: Proof, node: ast.expr) -> bool:
    parent = code.parent(node)
    return isinstance(parent, ast.Subscript) and node is parent.slice


def _parameter_for(code: Proof, argument: ast.expr) -> Binding | None:
    """The parameter that gets an argument, if the call runs one function of the project."""
    call = next(each for each in code.scope.ancestors(argument) if isinstance(each, ast.Call))
    if not (callee := code.callee(call)):
        return None
    given = arguments(code.names, call, code.scope, callee) or {}
    return next((callee.bindings[name][0] for name, value in given.items() if value is argument), None)


def _gives_only_gradients(code: Proof, call: ast.Call) -> bool:
    """Whether this is `grad(f)(x)`, which drops the result of `f`."""
    match call.func:
        case ast.Call(maker, _, []) as made if "value" not in last_name(maker):
            return code.names.differentiates(made, code.scope)
    return False


def other_operand(parent: ast.AST, node: ast.expr) -> ast.expr | None:
    match parent:
        case ast.BinOp(left, _, right) | ast.AugAssign(left, _, right):
            return right if node is left else left
        case ast.Compare(left, [ast.Lt() | ast.LtE() | ast.Gt() | ast.GtE() | ast.Eq() | ast.NotEq()], [right]):
            return right if node is left else left
    return None


def is_converted(stop: Stop) -> bool:
    """Whether a use takes a Python number and an equal Tensor without axes to the same thing."""
    match stop.parent:
        case ast.Call(_, [first, *_]) as call if first is stop.node and not stop.is_lost:
            code = stop.code
            is_on_host = code.scope not in code.graph
            return code.operation(call) == "cast" or (is_on_host and code.builtin(call) in ("int", "float", "bool"))
    return False
