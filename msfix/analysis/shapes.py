"""Whether a loop keeps the shape of each value that it carries."""

import ast
from enum import IntEnum

from ..graph.calls import arguments
from ..graph.scopes import Binding
from . import operations
from .code import Code
from .control import Loop, within
from .values import NUMBERS, Kind


class Relation(IntEnum):
    """How the shape of an expression follows that of one variable. An elementwise operation gives the highest."""

    INDEPENDENT = 0
    REDUCED = 1
    SAME = 2
    UNKNOWN = 3
    CHANGED = 4


_CHANGING = ("pool", "concat", "pad", "slice", "resize", "upsample", "interpolate", "stack", "tile", "repeat", "cat")


def carried(code: Code, loop: Loop) -> dict[str, list[Binding]]:
    """The variables that a loop hands from round to round or out at its end, with their bindings in the loop."""
    found = {}
    for name, bindings in code.scope.bindings.items():
        inside = [b for b in bindings if b.statement is not loop and code.scope.contains(loop, b.node)]
        if inside and (earlier := code.flow.before(loop, name)):
            reads = (use for b in earlier for use in code.flow.uses(b) if code.scope.contains(loop, use))
            if any(reads) or code.flow.is_read_after(loop, name):
                found[name] = inside
    return found


def shape_change(code: Code, loop: Loop, unknown_too: bool) -> ast.AST | None:
    """A place at which a loop changes a shape or a length, or, with `unknown_too`, may do so."""
    for call in within(loop.body, ast.Call):
        if getattr(call.func, "attr", "") in operations.MUTATING_METHODS and not code.operation(call):
            return call
    changing = {Relation.REDUCED, Relation.CHANGED, *[Relation.UNKNOWN] * unknown_too}
    for name, bindings in carried(code, loop).items():
        follow = _Follower(code, set(code.flow.before(loop, name)))
        for binding in bindings:
            found = code.kinds.held([binding])
            relation = Relation.SAME if found.are(*NUMBERS, Kind.BOOL) else follow.binding(binding)
            if found.may_be(Kind.SEQUENCE) or relation in changing:
                return binding.statement
    return None


class _Follower:
    def __init__(self, code: Code, origins: set[Binding], depth: int = 0) -> None:
        self.code, self.origins, self.depth = code, origins, depth
        self._known: dict[Binding, Relation] = {}

    def binding(self, binding: Binding) -> Relation:
        if binding in self.origins:
            return Relation.SAME
        if binding not in self._known:
            self._known[binding] = Relation.INDEPENDENT
            match binding.statement:
                case _ if binding.value:
                    self._known[binding] = self.of(binding.value)
                case ast.AugAssign(target, _, value):
                    self._known[binding] = max(self.of(target), self.of(value))
                case ast.Assign(_, value) | ast.For(_, value):
                    self._known[binding] = self.of(value) and Relation.UNKNOWN
        return self._known[binding]

    def of(self, node: ast.AST) -> Relation:
        if isinstance(node, ast.Name):
            return max(map(self.binding, self.code.flow.reaching(node)), default=Relation.INDEPENDENT)
        inner = max(map(self.of, ast.iter_child_nodes(node)), default=Relation.INDEPENDENT)
        match node:
            case _ if not inner:
                return inner
            case ast.Attribute(_, "shape" | "dtype" | "ndim" | "size"):
                return Relation.INDEPENDENT
            case ast.IfExp(_, body, orelse):
                return max(self.of(body), self.of(orelse))
            case ast.Subscript(_, index):
                return Relation.CHANGED if within(index, ast.Slice) else Relation.REDUCED
            case ast.Call():
                return self._call(node, inner)
        return inner

    def _call(self, call: ast.Call, inner: Relation) -> Relation:
        code, operation = self.code, self.code.operation(call)
        if operation in operations.UNARY | operations.ELEMENTWISE | operations.SQUARE or code.builtin(call) == "abs":
            return inner
        if operation in operations.REDUCTIONS:
            return Relation.REDUCED
        if any(word in operation for word in _CHANGING):
            return Relation.CHANGED
        callees = code.names.callees(call, code.scope)
        given = arguments(code.names, call, code.scope, callees[0]) if len(callees) == 1 and self.depth < 3 else None
        if not given or inner is not Relation.SAME:
            return Relation.UNKNOWN
        origins = {callees[0].bindings[name][0] for name, value in given.items() if self.of(value) is Relation.SAME}
        follow = _Follower(code.at(callees[0]), origins, self.depth + 1)
        return max(map(follow.of, callees[0].nodes(ast.Return)), default=Relation.UNKNOWN)
