"""Whether an expression is a Tensor, a Python number or something else."""

import ast
from collections.abc import Iterable, Mapping
from functools import cache

from ..graph import framework
from ..graph.calls import arguments
from ..graph.names import External, Instance, made_by
from ..graph.reach import GraphCode
from ..graph.scopes import Binding, Class, Function, Scope, last_name
from . import operations, values
from .control import always_leaves, position, within
from .flow import Flow, name_of
from .values import COMPARISONS, NUMBERS, TENSOR, UNKNOWN, Kind, Values, of, sequence, union

MAX_DEPTH = 10
MAX_CALL_DEPTH = 3
_ASSUMED = of(Kind.TENSOR, assumed=True)
_TYPES = {"int": Kind.INT, "float": Kind.FLOAT, "bool": Kind.BOOL, "str": Kind.STRING, "dict": Kind.DICT}
_BUILTINS = _TYPES | {"len": Kind.INT, "isinstance": Kind.BOOL, "hasattr": Kind.BOOL, "callable": Kind.BOOL}


class Inference:
    """The flow and the kinds of every scope that has been asked about."""

    def __init__(self, graph: GraphCode) -> None:
        self.graph = graph
        self.callers = graph.callers
        self.flow = cache(Flow)
        self.depth = 0
        self._kinds: dict[Scope, Kinds] = {}
        self._results: dict[tuple[Function, frozenset[tuple[str, Values]]], Values] = {}
        self._calls = 0

    def kinds(self, scope: Scope) -> "Kinds":
        if scope not in self._kinds:
            self._kinds[scope] = Kinds(self, scope)
        return self._kinds[scope]

    def result(self, function: Function, given: Mapping[str, Values]) -> Values:
        """What a function returns for these arguments. A recursive call adds nothing."""
        key = function, frozenset(given.items())
        if key not in self._results:
            if self._calls >= MAX_CALL_DEPTH or function.is_generator:
                return UNKNOWN
            self._results[key] = Values()
            self._calls += 1
            self._results[key] = Kinds(self, function, given).returned()
            self._calls -= 1
        return self._results[key]


class Kinds:
    """Values in one scope. Parameters have what `given` says, or else what the callers pass."""

    def __init__(self, inference: Inference, scope: Scope, given: Mapping[str, Values] | None = None) -> None:
        self.inference = inference
        self.names = inference.graph.names
        self.scope = scope
        self._given = given
        self._known: dict[Binding, Values] = {}

    def of(self, node: ast.expr) -> Values:
        match node:
            case ast.Constant(value):
                return values.literal(value)
            case ast.Name():
                return self._name(node)
            case ast.Attribute():
                return self._attribute(node)
            case ast.Call():
                return self._call(node)
            case ast.BinOp(left, op, right):
                return values.arithmetic(op, self.of(left), self.of(right))
            case ast.UnaryOp(ast.USub(), operand):
                return values.arithmetic(ast.Mult(), self.of(operand), values.literal(-1))
            case ast.UnaryOp(ast.Not()) | ast.Compare() if not _compares_sizes(node):
                return of(Kind.BOOL)
            case ast.UnaryOp(_, operand) | ast.NamedExpr(_, operand):
                return self.of(operand)
            case ast.Compare(left, _, others):
                return values.comparison([self.of(side) for side in (left, *others)])
            case ast.BoolOp(_, parts):
                return union(map(self.of, parts))
            case ast.IfExp(_, body, _) if _replaces_numbers(node):
                return union([self.of(body), (each for each in self.of(node.orelse) if each.kind not in NUMBERS)])
            case ast.IfExp(_, body, orelse):
                return union([self.of(body), self.of(orelse)])
            case ast.Tuple(parts) | ast.List(parts):
                return sequence(union(map(self.of, parts)))
            case ast.ListComp(part):
                return sequence(self.of(part))
            case ast.Dict(keys, parts) if all(keys) and (held := union(map(self.of, parts))).is_tensor:
                return sequence(held, Kind.DICT)
            case ast.Dict() | ast.DictComp():
                return of(Kind.DICT)
            case ast.JoinedStr():
                return of(Kind.STRING)
            case ast.Subscript(value, ast.Slice()):
                return union(UNKNOWN if each.assumed else [each] for each in self.of(value))
            case ast.Subscript(value):
                return self.of(value).indexed
        return UNKNOWN

    def returned(self) -> Values:
        if isinstance(self.scope.node, ast.Lambda):
            return self.of(self.scope.node.body)
        results = [self.of(each.value) if each.value else of(Kind.NONE) for each in self.scope.nodes(ast.Return)]
        return union(results if always_leaves(self.scope.body) else [*results, of(Kind.NONE)])

    def held(self, bindings: Iterable[Binding]) -> Values:
        """What some bindings, of any scope, may hold."""
        return union((self if b.scope is self.scope else self.inference.kinds(b.scope))._solve(b) for b in bindings)

    def _solve(self, binding: Binding) -> Values:
        """Iterate over all that a binding depends on, in source order, until nothing changes."""
        if binding in self._known:
            return self._known[binding]
        if self.inference.depth >= MAX_DEPTH:
            return UNKNOWN
        group = [binding]
        self._known[binding] = Values()
        for member in group:
            for use in within([*_inputs(member), *filter(None, self._stored(member))], ast.Name):
                for other in self.inference.flow(self.scope).reaching(use) if use.id in self.scope.bindings else ():
                    if other not in self._known and not isinstance(other.node, ast.arg):
                        self._known[other] = Values()
                        group.append(other)
        group.sort(key=lambda member: position(member.node))
        self.inference.depth += 1
        changed = True
        while changed:
            changed = False
            for member in group:
                new = union([self._known[member], self._filled(member)])
                changed |= new != self._known[member] and not isinstance(member.node, ast.arg)
                self._known[member] = new
        self.inference.depth -= 1
        return self._known[binding]

    def _stored(self, binding: Binding) -> list[ast.expr | None]:
        is_local = isinstance(self.scope, Function)
        return self.inference.flow(self.scope).stored.get(name_of(binding), []) if is_local else []

    def _filled(self, binding: Binding) -> Values:
        """A binding's values, where a list or dict may also hold whatever the function later puts into it."""
        found = self._binding(binding)
        if not any(each.items for each in found):
            return found
        added = union(self.of(item) if item else UNKNOWN for item in self._stored(binding))
        return union(values.extended(each, added) for each in found)

    def _binding(self, binding: Binding) -> Values:
        node, statement, value, scope = binding
        if value:
            return self.of(value)
        match statement:
            case ast.AugAssign(target, op, operand):
                return values.arithmetic(op, self.of(target), self.of(operand))
            case ast.For(target, source):
                return self._item(node, target, source)
            case ast.Assign([ast.Tuple(parts) | ast.List(parts)], source) if node in parts:
                return self.of(source).items
            case ast.Delete():
                return Values()
        if isinstance(node, ast.arg) and isinstance(scope, Function):
            return self._parameter(node, scope)
        return UNKNOWN

    def _item(self, name: ast.AST, target: ast.expr, source: ast.expr) -> Values:
        """What a loop over `source` gives to one name of its target."""
        match target, source:
            case ast.Name(), _:
                return self.of(source).items
            case ast.Tuple([first, second]), ast.Call(ast.Name("enumerate"), [inner, *_]):
                return of(Kind.INT) if name is first else self._item(name, second, inner)
            case ast.Tuple(parts), ast.Call(ast.Name("zip"), sources) if name in parts and len(parts) == len(sources):
                return next(self.of(each).items for part, each in zip(parts, sources, strict=True) if part is name)
        return UNKNOWN

    def _parameter(self, parameter: ast.arg, function: Function) -> Values:
        signature, graph = function.node.args, self.inference.graph
        if parameter.arg == function.receiver:
            return of(Kind.OBJECT)
        if parameter in (signature.vararg, signature.kwarg):
            return of(Kind.SEQUENCE if parameter is signature.vararg else Kind.DICT)
        written = function.defaults.get(parameter.arg)
        default = self.inference.kinds(function.parent or function).of(written) if written else UNKNOWN
        if self._given is not None:
            return self._given.get(parameter.arg, default)
        passed = []
        for call, scope in self.inference.callers.of(function):
            if scope is not function:
                bound = arguments(self.names, call, scope, function)
                argument = bound.get(parameter.arg) if bound else None
                passed.append(
                    self.inference.kinds(scope).of(argument) if argument else UNKNOWN if bound is None else default
                )
        unseen = _declared(parameter, default, function in graph.entries.functions)
        return union(unseen if each.kind is Kind.UNKNOWN else [each] for each in union(passed)) or unseen

    def _name(self, name: ast.Name) -> Values:
        if clause := self.scope.clause_binding(name):
            return self._item(
                next(n for n in within(clause.target, ast.Name) if n.id == name.id), clause.target, clause.iter
            )
        if name.id in self.scope.bindings and (flow := self.inference.flow(self.scope)).is_local(name):
            return self.held(flow.reaching(name))
        return self.held(self.scope.lookup(name.id)) or UNKNOWN

    def _attribute(self, node: ast.Attribute) -> Values:
        for owner in self.names.resolve(node.value, self.scope):
            if isinstance(owner, Instance) and isinstance(owner.maker, Class):
                stores = self.names.field_bindings(owner.maker, node.attr) or owner.maker.bindings.get(node.attr, [])
                return self.held(stores) or UNKNOWN
        if node.attr == "shape":
            return sequence(of(Kind.INT))
        if node.attr in ("ndim", "size", "dtype"):
            return of(Kind.OBJECT if node.attr == "dtype" else Kind.INT)
        if self.names.external(node, self.scope) in ("math.pi", "math.e", "math.inf"):
            return of(Kind.FLOAT)
        return self.of(node.value) if node.attr == "T" else UNKNOWN

    def _call(self, call: ast.Call) -> Values:
        callees = self.names.resolve(call.func, self.scope)
        if all(isinstance(callee, External) or made_by(callee) for callee in callees):
            return union(self._external(c.name if isinstance(c, External) else made_by(c), call) for c in callees)
        if functions := self.names.callees(call, self.scope):
            is_plain = len(functions) == 1 and functions[0].name != "__init__"
            bound = arguments(self.names, call, self.scope, functions[0]) if is_plain else None
            if bound is None or self.names.is_cell(getattr(callees[0], "maker", None)):
                return UNKNOWN
            return self.inference.result(functions[0], {name: self.of(value) for name, value in bound.items()})
        return self._method(call.func, call) if isinstance(call.func, ast.Attribute) else UNKNOWN

    def _external(self, name: str, call: ast.Call) -> Values:
        package, _, last = name.rpartition(".")
        first = call.args[0] if call.args else None
        if name in ("mindspore.Tensor", "mindspore.tensor", "mindspore.Parameter"):
            return of(Kind.TENSOR, dtype=self._dtype_in(call) or (self._dtype_of_data(first) if first else ""))
        if package == "builtins":
            return self._builtin(last, call)
        if operation := framework.operation(name):
            builds_layer = last[:1].isupper() and self.names.external(call.func, self.scope)
            return of(Kind.OBJECT) if builds_layer else self._operation(operation, first, call)
        if package == "math":
            return of(Kind.INT if last in ("ceil", "floor") else Kind.FLOAT)
        return of(Kind.OBJECT) if name.startswith("numpy.") else UNKNOWN

    def _builtin(self, name: str, call: ast.Call) -> Values:
        if name in _BUILTINS:
            return of(_BUILTINS[name])
        if name == "range":
            return sequence(of(Kind.INT))
        if name in ("list", "tuple", "reversed", "sorted"):
            return sequence(union(self.of(argument).items for argument in call.args))
        if name in ("abs", "min", "max", "sum") and call.args:
            found = union(map(self.of, call.args))
            found = found.items if name != "abs" and (name == "sum" or len(call.args) == 1) else found
            return Values(each._replace(constant=None) for each in found)
        return UNKNOWN

    def _operation(self, operation: str, operand: ast.expr | None, call: ast.Call) -> Values:
        if operation == "shape":
            return sequence(of(Kind.INT))
        if operation in operations.GIVE_INT:
            return of(Kind.INT)
        if operation in operations.GIVE_SEQUENCE:
            return sequence(TENSOR)
        if operations.GIVE_PYTHON.fullmatch(operation):
            return UNKNOWN
        if operation in ("astype", "cast", "to", "zeros", "ones"):
            return of(Kind.TENSOR, dtype=self._dtype_in(call))
        keeps = operation in operations.UNARY or operation in operations.RESHAPES
        if operand and (keeps or operation in ("sum", "mean")):
            inner = self.of(operand)
            exact = operation in ("zeroslike", "oneslike", "abs") or operation in operations.RESHAPES
            dtype = inner.dtype if exact or inner.dtype in framework.FLOAT_DTYPES else ""
            return of(Kind.TENSOR, dtype=dtype) if inner else inner
        return TENSOR

    def _method(self, method: ast.Attribute, call: ast.Call) -> Values:
        receiver, operation = self.of(method.value), operations.of_method(method.attr)
        if not receiver:
            return receiver
        if operation in ("asnumpy", "numpy"):
            return of(Kind.OBJECT)
        certain = receiver.is_surely_tensor and method.attr not in operations.READING_METHODS
        if certain or (operation in operations.TENSOR_METHODS and receiver.may_be(Kind.TENSOR, Kind.UNKNOWN)):
            return self._operation(operation, method.value, call)
        return UNKNOWN

    def _dtype_in(self, call: ast.Call) -> str:
        given = (self.names.external(each, self.scope) for each in [*call.args, *(k.value for k in call.keywords)])
        return next((dtype for name in given if (dtype := name.rpartition(".")[2]) in framework.DTYPES), "")

    def _dtype_of_data(self, data: ast.expr) -> str:
        if isinstance(data, ast.Call) and (dtype := self._dtype_in(data)):
            return dtype
        inner = self.of(data)
        inner = inner.items if inner.are(Kind.SEQUENCE) else inner
        return "int64" if inner.are(Kind.INT) else "float32" if inner.are(Kind.FLOAT) else inner.dtype


def _replaces_numbers(choice: ast.IfExp) -> bool:
    """Whether this is `... if isinstance(n, int) else n`."""
    match choice.test, choice.orelse:
        case ast.Call(ast.Name("isinstance"), [ast.Name(tested), ast.Name("int" | "float")]), ast.Name(other):
            return tested == other
    return False


def _compares_sizes(node: ast.expr) -> bool:
    if isinstance(node, ast.UnaryOp):
        return _compares_sizes(node.operand) or isinstance(node.operand, ast.BoolOp | ast.Call)
    return isinstance(node, ast.Compare) and all(type(op) in COMPARISONS for op in node.ops)


def _inputs(binding: Binding) -> list[ast.expr]:
    match binding.statement:
        case _ if binding.value:
            return [binding.value]
        case ast.AugAssign(target, _, value):
            return [target, value]
        case ast.For(_, value) | ast.Assign(_, value):
            return [value]
    return []


def _declared(parameter: ast.arg, default: Values, is_entry: bool) -> Values:
    """What a parameter is taken for when no caller shows it."""
    annotation = last_name(parameter.annotation) if parameter.annotation else ""
    if annotation in _TYPES or annotation == "Tensor":
        return of(_TYPES.get(annotation, Kind.TENSOR))
    if not default.are(Kind.UNKNOWN, Kind.NONE):
        return default
    unseen = _ASSUMED if is_entry else UNKNOWN
    return union([unseen, default]) if default.are(Kind.NONE) else unseen
