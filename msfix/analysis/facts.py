"""The project's one table of variables, parameters, fields and results, filled on demand."""

import ast
from collections.abc import Callable, Iterable
from functools import cache, cached_property
from typing import Any, NamedTuple, TypeVar

from ..graph.index import Role
from ..graph.names import Expression
from ..graph.reach import GraphCode
from ..graph.scopes import DEFINITIONS, Binding, Class, Function, Module, Scope
from . import operators, weighing
from .annotations import declared
from .callees import Callees
from .contents import Fate, Trail
from .control import always_leaves
from .evidence import assumed
from .expressions import OBJECT, Reader
from .flow import Flow
from .guards import Guards
from .observed import RESULT, Observations, Place
from .solver import Order, Solver
from .values import NONE, NOTHING, TENSOR, UNKNOWN, Kind, Value, Values, join, mapping, of_kind, sequence

T = TypeVar("T")
_PRECISION_CHANGERS = ("to_float", "auto_mixed_precision", "custom_mixed_precision", "build_train_network")


class Field(NamedTuple):
    cls: Class
    name: str


# A Function stands for its result.
Key = Expression | Binding | Field | Function


class Facts:
    """Each answer is the join of all that can reach a place, and carries its evidence."""

    def __init__(self, graph: GraphCode, observations: Observations | None = None) -> None:
        self.graph = graph
        self.names = graph.names
        self.callees = Callees(graph)
        self.resolve = cache(self.names.resolve)
        self.external = cache(self.names.external)
        self.flow = cache(Flow)
        self.guards = cache(self._guards)
        self.fate = cache(self._fate)
        self.rebindings = cache(_rebindings)
        # Whether the compiler is certain to reach a function. `certainty` fills it.
        self.reached: dict[Scope, bool] = {}
        self._kept: dict[tuple[object, Scope], Any] = {}
        self._observations = observations or {}
        self._table = Solver[Key, Values](self._compute, NOTHING, _grown, _order)

    def of(self, node: ast.AST, scope: Scope) -> Values:
        """What an expression may be."""
        return self._table.get(Expression(node, scope))

    def held(self, bindings: Iterable[Binding]) -> Values:
        """What some bindings may hold."""
        return join(set(map(self._table.get, bindings)))

    def variable(self, scope: Scope, name: str) -> Values:
        """What a variable may hold at any time, which is what an inner function or another file may find in it."""
        if isinstance(scope, Module):
            return self.held(self.names.global_stores(scope, name))
        return self.held([*scope.bindings[name], *self.rebindings(scope, name)])

    def field(self, cls: Class, name: str) -> Values:
        return self._table.get(Field(cls, name))

    def result(self, function: Function) -> Values:
        return self._table.get(function)

    @cached_property
    def casts_inputs(self) -> bool:
        """Whether the project may make a Cell cast its inputs to another float dtype."""
        return any(self.names.project.files(Role.READ, word) for word in _PRECISION_CHANGERS)

    def kept(self, question: object, scope: Scope, work_out: Callable[[], T]) -> T:
        """The answer of another analysis for a scope, which holds for as long as these facts do."""
        if (question, scope) not in self._kept:
            self._kept[question, scope] = work_out()
        answer: T = self._kept[question, scope]
        return answer

    def close(self) -> None:
        """Free the answers now. They lie in cycles, and a collection would walk all syntax trees."""
        for holder in (self.callees, self):
            vars(holder).clear()

    def _guards(self, scope: Scope) -> Guards:
        return Guards(self.names, self.flow(scope))

    def _fate(self, made: Expression, depth: int) -> Fate:
        return Trail(self.callees, self.flow, made, depth).fate

    def _compute(self, key: Key) -> Values:
        match key:
            case Expression(ast.expr() as node, scope):
                return Reader(self, scope).read(node)
            case Binding(ast.arg() as parameter, _, _, Function() as function):
                return self._parameter(key, parameter, function)
            case Binding():
                return self._binding(key)
            case Field(cls, name):
                return self._field(cls, name)
            case Function():
                return self._result(key)
        return UNKNOWN

    def _binding(self, binding: Binding) -> Values:
        found = self._assigned(binding)
        if isinstance(binding.statement, ast.AnnAssign):
            found = weighing.confirmed(found, declared(self.names, binding.statement.annotation, binding.scope))
        return self._as_survived(found, binding, is_input=False)

    def _assigned(self, binding: Binding) -> Values:
        node, statement, value, scope = binding
        reader = Reader(self, scope)
        if value:
            return reader.read(value)
        match statement:
            case ast.AugAssign(target, op, operand):
                return reader.as_used(target, operators.arithmetic(op, reader.read(target), reader.read(operand)))
            case ast.For(target, source):
                return reader.part_for(node, target, self.of(source, scope).items)
            case ast.Assign(targets, source):
                target = next(each for each in targets if node in ast.walk(each))
                return reader.part_for(node, target, self.of(source, scope))
            case ast.Delete():
                return NOTHING
            case ast.Import() | ast.ImportFrom():
                return self._imported(binding)
            case ast.FunctionDef() if isinstance(function := scope.child(statement), Function) and function.decorators:
                return self.result(function) if function.is_decorated("property") else UNKNOWN
        return OBJECT if isinstance(statement, DEFINITIONS) else UNKNOWN

    def _imported(self, binding: Binding) -> Values:
        match binding:
            case Binding(ast.alias(name), ast.ImportFrom(dotted, _, level), _, scope):
                origin = self.names.project.imported(scope.module, dotted or "", level)
                if origin and origin is not scope and name in origin.bindings:
                    return self.variable(origin, name)
        return join(map(Reader(self, binding.scope).referent, self.names.bound([binding]))) or UNKNOWN

    def _parameter(self, binding: Binding, parameter: ast.arg, function: Function) -> Values:
        name, signature = parameter.arg, function.node.args
        annotated = declared(self.names, parameter.annotation, function.parent or function)
        if name == function.receiver:
            return OBJECT
        if parameter is signature.vararg:
            return sequence(annotated)
        if parameter is signature.kwarg:
            return mapping(UNKNOWN)
        written = function.defaults.get(name)
        default = self.of(written, function.parent or function) if written else NOTHING
        is_input = function in self.graph.entries.functions
        given, is_complete = self.callees.arguments(parameter, function)
        shown = join([self.of(node, scope) for node, scope in given])
        found = weighing.with_unreadable(name, shown, default, is_input)
        if not is_complete:
            is_called = bool(given) and self.callees.is_called(function)
            found += weighing.from_unseen_callers(name, shown if is_called else NOTHING, default, is_input)
        if is_input and self.casts_inputs:
            found = list(weighing.without_float_dtype(found))
        found = self._as_observed(found, function, name)
        # `mask: Tensor = None` means that it is optional.
        annotated = Reader(self, function).as_used(parameter, annotated)
        annotated = join([annotated, NONE if default.may_be(Kind.NONE) else NOTHING])
        return self._as_survived(weighing.confirmed(found, annotated), binding, is_input)

    def _field(self, cls: Class, name: str) -> Values:
        stores = self.names.stores(cls, name)
        if not stores and name == "training" and self.names.is_cell(cls):
            return of_kind(Kind.BOOL)
        found = self.held(stores) if stores else UNKNOWN
        if any(isinstance(each.scope, Class) and self._has_made_constructor(each) for each in stores):
            found = found.resting_on(assumed(f"`{name}` keeps its default"))
        if site := self.callees.untraced_store(cls):
            found = found.resting_on(assumed(f"the call at {site.place} does not set `{name}`"))
        return join([self._as_observed(found, cls, name)])

    def _has_made_constructor(self, store: Binding) -> bool:
        """Whether a store is only the default of a field of a dataclass, a named tuple or the like."""
        assert isinstance(store.scope, Class)
        is_special = store.scope.node.decorator_list or self.names.framework_bases(store.scope)
        return isinstance(store.statement, ast.AnnAssign) and bool(is_special) and not self.names.is_cell(store.scope)

    def _result(self, function: Function) -> Values:
        reader, node = Reader(self, function), function.node
        if isinstance(node, ast.Lambda):
            return reader.read(node.body)
        if isinstance(node, ast.AsyncFunctionDef):
            return UNKNOWN
        if function.is_generator:
            given = [reader.read(each.value) if each.value else NONE for each in function.nodes(ast.Yield)]
            passed_on = [reader.read(each.value).items for each in function.nodes(ast.YieldFrom)]
            return sequence(join(given + passed_on), "iterator")
        results = [reader.read(each.value) if each.value else NONE for each in function.nodes(ast.Return)]
        found = join(results if always_leaves(function.body) else [*results, NONE])
        annotated = declared(self.names, node.returns, function.parent or function)
        return weighing.confirmed(self._as_observed(found, function, RESULT), annotated)

    def _as_observed(self, values: Iterable[Value], owner: Scope, name: str) -> list[Value]:
        seen = self._observations.get(Place(owner.module.path, owner.qualified_name, name))
        return list(weighing.confirmed(values, weighing.observed(name, seen)) if seen else values)

    def _as_survived(self, values: Values, binding: Binding, is_input: bool) -> Values:
        is_in_doubt = any(value.kind is Kind.UNKNOWN or value.basis.claim for value in values)
        is_variable = isinstance(binding.scope, Function) and isinstance(binding.node, ast.Name | ast.arg)
        if is_in_doubt and is_variable and self.guards(binding.scope).is_tensor(binding, is_input):
            return weighing.confirmed(values, TENSOR)
        return values


def _rebindings(scope: Scope, name: str) -> list[Binding]:
    """Where the functions inside a function bind its variable, as `nonlocal`."""
    found = []
    for inner in map(scope.child, scope.definitions):
        if name in inner.outer_names or name not in inner.bindings:
            found += inner.bindings.get(name, []) + _rebindings(inner, name)
    return found


def _grown(earlier: Values, later: Values) -> Values:
    return join([earlier, later]) if earlier else later


def _order(key: Key) -> Order:
    """Source order, in which most values flow."""
    scope = key if isinstance(key, Function) else key.cls if isinstance(key, Field) else key.scope
    node = key.node if isinstance(key, Expression | Binding) else scope.node
    name = key.name if isinstance(key, Field) else type(key).__name__
    return str(scope.module.path), getattr(node, "end_lineno", 0), getattr(node, "end_col_offset", 0), name
