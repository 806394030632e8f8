"""Which variables may hold the very same Tensor, through containers, helpers and callers.

A value is followed back to the places that it has been in, and two values may be one if they share a place. Only what
stands earlier in a function is followed, so the values of different rounds of a loop are kept apart.
"""

import ast
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from ..graph.calls import Call, readable_arguments
from ..graph.framework import words
from ..graph.scopes import Binding, Function, Scope, last_name
from .callees import outside_name
from .code import Code
from .containment import ANY, WITHIN, Part, Path, among, joined, may_coincide, parts, put_in, under, unpacked
from .control import position
from .flow import stands_before
from .values import Kind
from .writes import Reader, calls_of, reads_after_call, sees_items

Start = tuple[ast.expr | Binding, Path]
MAX_CALLS = 3
MAX_PATH = 4
MAX_ARRIVALS = 32
_NEUTRAL: dict[type, int] = {ast.Add: 0, ast.Mult: 1}
_IDENTITY = "mindspore.nn.Identity"
_CONVERSIONS = words("astype to float half double int long type_as")
_MAY_DO_NOTHING = words(
    "identity cast contiguous stopgradient dropout dropout1d dropout2d dropout3d "
    "reshape reshapeas view viewas flatten tile"
)


class Place(NamedTuple):
    """What an expression or a variable has at a path. `calls` are those that were entered to get to its scope."""

    node: ast.expr | Binding
    path: Path
    scope: Scope
    calls: tuple[Call, ...] = ()


class Identity:
    """A value. With `is_compiled` it is also the result of each calculation on it that the compiler drops."""

    def __init__(self, code: Code, starts: Iterable[Start], is_compiled: bool) -> None:
        self._code, self._is_compiled = code, is_compiled
        # Where it may have been, nearest first.
        self.places: dict[Place, None] = {}
        pending = [Place(node, path, code.scope) for node, path in starts]
        for place in pending:
            if place not in self.places and _exists(there := code.at(place.scope), place):
                self.places[place] = None
                pending += _earlier(there, place, is_compiled)

    @classmethod
    def of(cls, code: Code, value: ast.expr, is_compiled: bool) -> "Identity":
        """A variable may also have its value from an earlier round."""
        return cls(code, [(value, ()), *((each, ()) for each in code.flow.reaching(value))], is_compiled)

    def expressions(self) -> Iterator[tuple[Code, ast.expr]]:
        """Those whose whole value it may be."""
        wholes = (each for each in self.places if not each.path)
        return ((self._code.at(scope), node) for node, _, scope, _ in wholes if isinstance(node, ast.expr))

    def reader_after(
        self, change: ast.stmt, ignored: Collection[str], in_callers: Collection[str] = ()
    ) -> Reader | None:
        """A variable, here or in a caller, that may hold this Tensor and is read after a change to it.

        Those that are `ignored` here, or named `in_callers`, do not count.
        """
        code = self._code
        for name in (each for each in self._candidates() if each not in ignored):
            reads = code.flow.reads_after(change, code.flow.before(change, name))
            if any(self._is_seen(use, change) for use in reads) and self._is_tensor():
                return Reader(name, code.scope)
        pending = self._arrivals()
        for parameter, path in pending:
            for caller, call, statement in calls_of(code, code.at(parameter.scope).function):
                given = Identity(caller, _passed(caller, call, parameter, path), self._is_compiled)
                for name in (each for each in given._candidates() if each not in in_callers):
                    later = reads_after_call(caller, name, caller.flow.before(statement, name), call, statement)
                    if any(given._is_seen(use, statement) for use in later) and self._is_tensor(given):
                        return Reader(name, caller.scope)
                # A recursion over a list's tail would give ever new paths.
                pending += (each for each in given._arrivals() if each not in pending and len(pending) < MAX_ARRIVALS)
        return None

    def _arrivals(self) -> list[tuple[Binding, Path]]:
        """The parameters through which it has come."""
        variables = ((node, path) for node, path, _, calls in self.places if isinstance(node, Binding) and not calls)
        return [(binding, path) for binding, path in variables if isinstance(binding.node, ast.arg)]

    def _candidates(self) -> list[str]:
        """The variables that have anything to do with it. This spares a look at each read of all the others."""
        nodes = {each.node for each in self.places}
        return [name for name, past in self._code.once(_pasts).items() if not past.isdisjoint(nodes)]

    def _is_seen(self, use: ast.Name, change: ast.stmt) -> bool:
        """Whether a read may find it in what the variable held before a change."""
        code = self._code
        if not sees_items(code, use):
            return False
        bindings = [each for each in code.flow.reaching(use) if each in code.flow.before(change, use.id)]
        held = Identity(code, _variable(code, bindings, _path_read(code, use), change), self._is_compiled)
        return any(
            may_coincide(place.path, path)
            for place in held.places
            for path in self._paths.get((place.node, place.calls), ())
        )

    @cached_property
    def _paths(self) -> dict[tuple[ast.expr | Binding, tuple[Call, ...]], list[Path]]:
        found = defaultdict(list)
        for node, path, _, calls in self.places:
            found[node, calls].append(path)
        return found

    def _is_tensor(self, *in_callers: "Identity") -> bool:
        """Whether it is seen to be a Tensor somewhere, and nowhere a Parameter, which is meant to be changed."""
        found = [code.likely(node) for each in (self, *in_callers) for code, node in each.expressions()]
        return any(each.may_be(Kind.TENSOR) for each in found) and not any(each.is_a("Parameter") for each in found)


def _pasts(code: Code) -> dict[str, set[ast.expr | Binding]]:
    """For each variable, the places of all that it ever holds."""
    found = {}
    for name, reads in code.flow.reads.items():
        bindings = [(each, WITHIN) for each in code.scope.bindings[name]]
        items = [part for use in reads for part in put_in(code, use, WITHIN)]
        found[name] = {each.node for each in Identity(code, [*bindings, *items], is_compiled=True).places}
    return found


def _path_read(code: Code, use: ast.expr) -> Path:
    """`(1, ...)` for the `a` of `a[1]` or `a[1:]`."""
    outer = code.parent(use)
    if isinstance(outer, ast.Subscript) and outer.value is use and code.likely(use).are(Kind.SEQUENCE, Kind.DICT):
        return next((path for _, path in parts(code, outer, _path_read(code, outer))), WITHIN)
    return WITHIN


def _exists(code: Code, place: Place) -> bool:
    """The compiler copies a part that is taken from a Tensor."""
    if place.path in ((), WITHIN) or isinstance(place.node, Binding):
        return True
    return len(place.path) <= MAX_PATH and not code.likely(place.node).may_be(Kind.TENSOR)


def _earlier(code: Code, place: Place, is_compiled: bool) -> Iterator[Place]:
    node, path, scope, calls = place
    match node:
        case Binding(ast.arg()) if calls:
            call, caller = calls[-1]
            yield from (Place(*each, caller, calls[:-1]) for each in _passed(code.at(caller), call, node, path))
        case ast.Call() if isinstance(function := code.callee(node), Function):
            if len(calls) < MAX_CALLS:
                body = function.node.body
                results = [body] if isinstance(body, ast.expr) else [each.value for each in function.nodes(ast.Return)]
                yield from (Place(each, path, function, (*calls, Call(node, scope))) for each in results if each)
        case _:
            yield from (Place(*each, scope, calls) for each in _within_scope(code, node, path))
            if is_compiled and path in ((), WITHIN):
                calculation = node.statement if isinstance(node, Binding) else node
                yield from (Place(each, (), scope, calls) for each in _unchanged(code, calculation))


def _within_scope(code: Code, node: ast.expr | Binding, path: Path) -> Iterator[Start]:
    match node:
        case ast.Name() if clause := code.scope.clause_binding(node):
            names = (each for each in ast.walk(clause.target) if last_name(each) == node.id)
            yield from ((clause.iter, (ANY, *inner)) for name in names for inner in unpacked(clause.target, name, path))
        case ast.Name():
            yield from _variable(code, code.flow.reaching(node), path, node)
        case Binding(_, _, ast.expr() as value):
            yield value, path
        case Binding(name, ast.Assign(targets, source)):
            yield from ((source, inner) for target in targets for inner in unpacked(target, name, path))
        case Binding(name, ast.For(target, source)):
            yield from ((source, (ANY, *inner)) for inner in unpacked(target, name, path))
        case Binding(_, ast.AugAssign(left, ast.Add(), right)):
            yield from joined(code, left, right, path)
        case ast.expr():
            yield from parts(code, node, path)


def _variable(code: Code, bindings: Iterable[Binding], path: Path, at: ast.AST) -> Iterator[Start]:
    """What a variable was given, and what has been put into it, before some place."""
    for binding in bindings:
        if isinstance(binding.node, ast.arg) or stands_before(binding, at):
            yield binding, path
            uses = code.flow.uses(binding) if path else []
            yield from (part for use in uses if position(use) < position(at) for part in put_in(code, use, path))


def _unchanged(code: Code, value: ast.AST) -> Iterator[ast.expr]:
    """The operands that a calculation may give as they are. The compiler drops `+ 0`, `* 1` and an idle reshape."""
    match value:
        case ast.AugAssign(left, op, right) | ast.BinOp(left, op, right) if type(op) in _NEUTRAL:
            for one, other in (left, right), (right, left):
                if _NEUTRAL[type(op)] in code.likely(other).constants:
                    yield one
        case ast.Call(ast.Attribute(owner, name) as method) if name in _CONVERSIONS and not code.external(method):
            yield owner
        case ast.Call(_, [first, *_]) as call if _IDENTITY in map(outside_name, code.callees(call)):
            yield first
        case ast.Call() as call if code.operation(call) in _MAY_DO_NOTHING:
            operands = call.args[:1]
            if isinstance(call.func, ast.Attribute) and not code.names.operation(call, code.scope):
                operands = [call.func.value]
            for operand in operands:
                if len({code.likely(each).rank for each in (operand, call)} - {None}) < 2:
                    yield operand


def _passed(caller: Code, call: ast.Call, parameter: Binding, path: Path) -> Iterator[Part]:
    """Where a call's arguments hold what a parameter has at a path."""
    function, node = parameter.scope, parameter.node
    assert isinstance(function, Function) and isinstance(node, ast.arg)
    bound = readable_arguments(caller.names, call, caller.scope, function)
    if node.arg in bound:
        yield bound[node.arg], path
    elif path and node is function.node.args.vararg:
        yield from among([each for each in call.args if each not in bound.values()], path)
    elif path and node is function.node.args.kwarg:
        for keyword in (each for each in call.keywords if each.arg not in bound):
            yield from under(keyword.arg, keyword.value, path) if keyword.arg else [(keyword.value, path)]
