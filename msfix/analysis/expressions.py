"""What an expression is, given the table of facts."""

import ast
from collections.abc import Iterator
from itertools import pairwise
from typing import TYPE_CHECKING

from .. import catalog
from ..graph.names import Expression, External, Instance, Referent
from ..graph.scopes import Class, Function, Module, Scope
from . import library, operators, weighing
from .callees import SEQUENTIAL, Hook, builds_operator, outside_name
from .evidence import PROVED, assumed
from .guards import ARRAY_ATTRIBUTES
from .values import NOTHING, TENSOR, UNKNOWN, Kind, Value, Values, display, join, literal, mapping, of_kind, sequence

if TYPE_CHECKING:
    from .facts import Facts

OBJECT = of_kind(Kind.OBJECT)


class Reader:
    """Reads the expressions of one scope. Variables, fields and results come from the table."""

    def __init__(self, facts: "Facts", scope: Scope) -> None:
        self.facts = facts
        self.names = facts.graph.names
        self.scope = scope

    def read(self, node: ast.expr) -> Values:
        match node:
            case ast.Constant(value):
                return literal(value)
            case ast.Name():
                return self._name(node)
            case ast.Attribute():
                return self._attribute(node)
            case ast.Subscript():
                return self._subscript(node)
            case ast.Call():
                return self._call(node)
            case ast.BinOp():
                return self._arithmetic(node)
            case ast.UnaryOp(op, operand):
                return operators.unary(op, self.read(operand))
            case ast.Compare(left, ops, others):
                pairs = zip(ops, pairwise(map(self.read, [left, *others])), strict=True)
                return operators.connective(ast.And(), [operators.comparison(op, *sides) for op, sides in pairs])
            case ast.BoolOp(op, parts):
                return operators.connective(op, [self.read(part) for part in parts])
            case ast.IfExp(_, body, orelse):
                return join([self.read(body), self.read(orelse)])
            case ast.NamedExpr(_, value):
                return self.read(value)
            case ast.JoinedStr():
                return of_kind(Kind.STRING)
            case ast.Lambda():
                return OBJECT
        return self.as_used(node, self._display(node))

    def _display(self, node: ast.expr) -> Values:
        match node:
            case ast.Tuple(parts) | ast.List(parts):
                type = "tuple" if isinstance(node, ast.Tuple) else "list"
                if not any(isinstance(part, ast.Starred) for part in parts):
                    return display([self.read(part) for part in parts], type)
                return sequence(join(map(self._part, parts)), type)
            case ast.Dict(keys, parts):
                named = tuple(key.value for key in keys if isinstance(key, ast.Constant) and isinstance(key.value, str))
                if len(set(named)) == len(keys):
                    return display([self.read(part) for part in parts], "dict", named)
                pairs = zip(keys, map(self.read, parts), strict=True)
                return mapping(join(part if key else part.indexed for key, part in pairs))
            case ast.ListComp(part) | ast.GeneratorExp(part):
                return sequence(self.read(part), "list" if isinstance(node, ast.ListComp) else "iterator")
            case ast.DictComp(_, part):
                return mapping(self.read(part))
        return UNKNOWN

    def _part(self, node: ast.expr) -> Values:
        return self.read(node.value).items if isinstance(node, ast.Starred) else self.read(node)

    def _arithmetic(self, node: ast.BinOp) -> Values:
        # A long sum leans to the left, and is read without recursion.
        chain = [node]
        while isinstance(first := chain[-1].left, ast.BinOp):
            chain.append(first)
        found = self.read(first)
        for step in reversed(chain):
            found = operators.arithmetic(step.op, found, self.read(step.right))
        return self.as_used(node, found)

    def as_used(self, node: ast.AST, values: Values, levels: int = 1, depth: int = 0) -> Values:
        """Values that are made at a node, where a list or dict also holds all that is put into it later."""
        if depth == levels or all(value.items is None and not value.is_mutable for value in values):
            return values
        return join([self._container_as_used(node, value, levels, depth)] for value in values)

    def _container_as_used(self, node: ast.AST, value: Value, levels: int, depth: int) -> Value:
        if value.items is not None and depth + 1 < levels:
            parts = value.parts and tuple(self.as_used(node, part, levels, depth + 1) for part in value.parts)
            value = value._replace(items=self.as_used(node, value.items, levels, depth + 1), parts=parts)
        if not value.is_mutable:
            return value
        fate = self.facts.fate(Expression(node, self.scope), depth)
        if not fate.is_changed and not fate.escapes:
            return value
        stored = [self.facts.of(each.node, each.scope) for each in fate.stored]
        spread = [self.facts.of(each.node, each.scope).indexed for each in fate.spread]
        items = join([value.item(), *stored, *spread, UNKNOWN if fate.escapes else NOTHING])
        [filled] = mapping(items) if value.kind is Kind.DICT else sequence(items, value.type)
        return filled.resting_on(value.basis)

    def part_for(self, name: ast.AST, target: ast.expr, whole: Values) -> Values:
        """What one name in a target such as `a, (b, *c)` gets of a value."""
        if not isinstance(target, ast.Tuple | ast.List):
            return whole
        index, part = next((index, part) for index, part in enumerate(target.elts) if name in ast.walk(part))
        if isinstance(part, ast.Starred):
            return self.as_used(name, sequence(whole.items, "list")) if part.value is name else UNKNOWN
        if any(isinstance(earlier, ast.Starred) for earlier in target.elts[:index]):
            index -= len(target.elts)
        return self.part_for(name, part, whole.items if whole.may_be(Kind.DICT) else whole.item(index))

    def _name(self, name: ast.Name) -> Values:
        if clause := self.scope.clause_binding(name):
            bound = next(each for each in ast.walk(clause.target) if getattr(each, "id", "") == name.id)
            return self.part_for(bound, clause.target, self.read(clause.iter).items)
        flow = self.facts.flow(self.scope)
        if isinstance(self.scope, Function) and flow.is_local(name):
            guards = self.facts.guards(self.scope)
            if rebindings := self.facts.rebindings(self.scope, name.id):
                return self.facts.held([*flow.reaching(name), *rebindings])
            if not guards.asks_about(name.id):
                return self.facts.held(flow.reaching(name))
            return join(guards.narrowed(self.facts.held([each]), each, name) for each in flow.reaching(name))
        if bindings := self.scope.lookup(name.id):
            return self.facts.variable(bindings[0].scope, name.id)
        return join(map(self.referent, self.facts.resolve(name, self.scope)))

    def referent(self, referent: Referent) -> Values:
        match referent:
            case External():
                return library.constant(referent.name)
            case Expression(ast.expr() as node, scope) | Instance(_, ast.Call() as node, scope):
                is_read = isinstance(getattr(node, "ctx", ast.Load()), ast.Load) and not isinstance(node, ast.Name)
                return self.facts.of(node, scope) if is_read else UNKNOWN
            case Expression():
                return UNKNOWN
        return OBJECT

    def _attribute(self, node: ast.Attribute) -> Values:
        owners = self.facts.resolve(node.value, self.scope)
        if not all(map(_has_members, owners)):
            if (found := library.attribute(self.read(node.value), node.attr)) is not None:
                return found
            owners = self.facts.callees.referents(node.value, self.scope)
        return join(self._member(owner, node.attr) for owner in owners)

    def _member(self, owner: Referent, name: str) -> Values:
        match owner:
            case Instance(Class() as cls) | (Class() as cls):
                return self.facts.field(cls, name)
            case Module() if name in owner.bindings:
                return self.facts.variable(owner, name)
            case Module() | External():
                return join(map(self.referent, self.names.attribute(owner, name))) or UNKNOWN
            case Expression(ast.Constant(None)):
                return NOTHING
        return UNKNOWN

    def _subscript(self, node: ast.Subscript) -> Values:
        whole = self.read(node.value)
        key = NOTHING if isinstance(node.slice, ast.Slice) else self.read(node.slice)
        found = join(_subscripted(value, node.slice, key) for value in whole)
        return self.as_used(node, found) if isinstance(node.slice, ast.Slice) else found

    def _call(self, call: ast.Call) -> Values:
        if isinstance(call.func, ast.Attribute) and self._is_data(call.func.value):
            return self._method(call, call.func)
        callees = self.facts.callees.of(call.func, self.scope)
        # A thousand overrides give only a few different results.
        own = dict.fromkeys(self.facts.result(callee) for callee in callees if isinstance(callee, Function))
        others = (self._result(callee, call) for callee in callees if not isinstance(callee, Function | Hook))
        found = join([*(self.as_used(call, each, levels=3) for each in own), *others])
        has_hook = any(isinstance(callee, Hook) for callee in callees)
        return found.resting_on(assumed("no hook changes what a Cell gives")) if has_hook else found

    def _is_data(self, node: ast.expr) -> bool:
        """Whether a value is one of Python's or a Tensor, and so has no methods of the project."""
        may_be_object = any(map(_has_members, self.facts.resolve(node, self.scope)))
        return not may_be_object and not self.facts.of(node, self.scope).may_be(Kind.OBJECT, Kind.UNKNOWN)

    def _result(self, callee: Referent, call: ast.Call) -> Values:
        name = outside_name(callee)
        match callee:
            case Class():
                return OBJECT if self._is_plain(callee) else UNKNOWN
            case External() if builds_operator(callee):
                return OBJECT
            case External():
                return self.as_used(call, library.function(name, self._given(call)))
            case Instance(_, ast.Call()) if name == SEQUENTIAL:
                return TENSOR if self._gives_tensor(callee) else TENSOR.resting_on(assumed("the layers give a Tensor"))
            case Instance(External(), made) if builds_operator(callee.maker):
                is_configured = not made or bool(made.args or made.keywords)
                found = library.function(name, self._given(call), is_configured)
                is_cast = self.facts.casts_inputs and self.names.is_cell(callee.maker)
                return weighing.without_float_dtype(found) if is_cast else found
        return self._method(call, call.func) if isinstance(call.func, ast.Attribute) else UNKNOWN

    def _is_plain(self, cls: Class) -> bool:
        """Whether an instance of a class cannot be a Tensor, a number or a container."""
        return self.names.is_cell(cls) or not self.names.framework_bases(cls)

    def _gives_tensor(self, sequential: Instance) -> bool:
        results = [
            self.facts.result(layer)
            if isinstance(layer, Function)
            else library.listed(catalog.find(outside_name(layer)))
            for layer in self.facts.callees.layers(sequential)
        ]
        return all(value.kind is Kind.TENSOR and value.basis == PROVED for result in results for value in result)

    def _method(self, call: ast.Call, method: ast.Attribute) -> Values:
        receiver = join(self._as_receiver(method))
        if catalog.method("Tensor", method.attr) and self.names.replacements("mindspore.Tensor", method.attr):
            receiver = receiver.resting_on(assumed(f"the project's own `Tensor.{method.attr}` works like MindSpore's"))
        return self.as_used(call, library.method(receiver, method.attr, self._given(call)))

    def _as_receiver(self, method: ast.Attribute) -> Iterator[Values]:
        """The values whose method is called. That the call succeeds is evidence too."""
        is_array_method = method.attr in ARRAY_ATTRIBUTES
        needs_tensor = self.facts.guards(self.scope).needs_tensor(method.value, is_input=False)
        for value in self.facts.of(method.value, self.scope):
            if value.kind is Kind.TENSOR and (needs_tensor or (is_array_method and value.basis.annotation)):
                yield Values([value._replace(basis=PROVED)])
            elif value.kind is Kind.UNKNOWN and needs_tensor:
                yield TENSOR
            elif value.kind is Kind.UNKNOWN and is_array_method:
                yield TENSOR.resting_on(assumed(f"what `.{method.attr}` is called on is a Tensor"))
            else:
                yield Values([value])

    def _given(self, call: ast.Call) -> library.Given:
        return library.Given(call, self.read)


def _has_members(owner: Referent) -> bool:
    """Whether the attributes of something are found in the project's code or by an outside name."""
    if isinstance(owner, Instance):
        return isinstance(owner.maker, Class)
    return isinstance(owner, Class | Module | External)


def _subscripted(whole: Value, index: ast.expr, key: Values) -> Values:
    if whole.kind is Kind.TENSOR:
        is_row = key.are(Kind.INT) and key.basis == PROVED
        return whole.item() if is_row else Values([whole._replace(type="", shape=None)])
    if isinstance(index, ast.Slice) and whole.kind is Kind.SEQUENCE:
        return Values([whole._replace(parts=None)])
    if isinstance(index, ast.Slice) and whole.kind is not Kind.STRING:
        return NOTHING if whole.kind is Kind.NONE else UNKNOWN
    return join(whole.item(each.constant if each.detail_basis == PROVED else None) for each in key or UNKNOWN)
