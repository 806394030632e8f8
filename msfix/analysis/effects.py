"""Whether code may be skipped, repeated or moved without anyone noticing. Only what is known to be pure is."""

import ast
import builtins
from collections.abc import Collection, Iterable, Iterator
from typing import TYPE_CHECKING

from .. import catalog
from ..graph.framework import OPERATOR_METHODS, words
from ..graph.referents import Expression, External, Instance, Referent, is_none
from ..graph.scopes import Binding, Class, Function, Module, Scope
from .aliases import access_path, is_fresh, origins, shared_at
from .callees import builds_operator, outside_name
from .control import within
from .evidence import PROVED
from .guards import ARRAY_ATTRIBUTES, TENSOR_ATTRIBUTES
from .values import NUMBERS, Kind, Value

if TYPE_CHECKING:
    from .code import Code

_ALWAYS_EFFECTS = (ast.Global, ast.Nonlocal, ast.With, ast.AsyncWith, ast.AsyncFor, ast.Await, ast.ClassDef)
_CALCULATIONS = words(
    "mindspore.Tensor mindspore.tensor builtins.super builtins.callable builtins.issubclass builtins.set builtins.iter "
    "collections.OrderedDict numpy.finfo numpy.iinfo numpy.prod numpy.float16 numpy.float32 numpy.float64"
)
_CALLING_BUILTINS = ("builtins.map", "builtins.filter")
_OWNERS = {Kind.TENSOR: "Tensor", Kind.SEQUENCE: "list", Kind.DICT: "dict", Kind.STRING: "str"}
_NOT_CHANGED = (Kind.TENSOR, *NUMBERS, Kind.BOOL, Kind.STRING, Kind.NONE)

# What one node does: it has an effect of its own (None), or runs a function of the project.
Step = Function | None


def side_effect(code: "Code", nodes: Iterable[ast.AST], harmless: Iterable[Scope] = ()) -> ast.AST | None:
    """The first node that may change state or draw random numbers. Calls of `harmless` functions are passed over."""
    passed = set(harmless)
    for node, step in Region(code, nodes).steps():
        if step is None or _has_effect(code, step, passed):
            return node
    return None


def changes_nothing(code: "Code", nodes: Iterable[ast.AST], but: Collection[ast.AST] = ()) -> bool:
    """Stricter than pure: the code does not even change a buffer or list of its own, which another may hold by then."""
    suspects = within(nodes, ast.Call, ast.AugAssign, ast.Subscript, ast.Attribute)
    return all(side_effect(code, [each]) is not each for each in suspects if each not in but)


def _has_effect(code: "Code", function: Function, passed: set[Scope]) -> bool:
    """Whether a function, or any that it leads to, has an effect of its own."""
    pending: list[Step] = [function]
    while pending:
        current = pending.pop()
        if current is None:
            return True
        if current not in passed:
            passed.add(current)
            pending += code.at(current).once(_steps_of_function)
    return False


def _steps_of_function(code: "Code") -> list[Step]:
    body = code.function.node.body
    found: list[Step] = []
    for _, step in Region(code, body if isinstance(body, list) else [body]).steps():
        if step is None:
            return [None]
        found.append(step)
    return found


class Region:
    """Some code of one scope. It may change what it has made itself."""

    def __init__(self, code: "Code", nodes: Iterable[ast.AST]) -> None:
        self.code = code
        self.nodes = dict.fromkeys(_evaluated(nodes))
        self._entered: set[Instance] = set()

    def steps(self) -> Iterator[tuple[ast.AST, Step]]:
        return ((node, step) for node in self.nodes for step in self._steps(node))

    def _steps(self, node: ast.AST) -> Iterator[Step]:
        yield from _special_methods(self.code, node)
        match node:
            case ast.Attribute(ctx=ast.Load()):
                yield from _properties(self.code, node)
            case ast.Attribute():
                yield None
            case ast.Subscript(container, ctx=ast.Store() | ast.Del()) if not self._owns(container):
                yield None
            case ast.AugAssign(ast.Name() as target) if not (self._only_rebinds(node) or self._owns(target)):
                yield None
            case ast.For(iter=source) | ast.comprehension(iter=source) | ast.Starred(source) if self._drains(source):
                yield None
            case ast.Call():
                for callee in self.code.callees(node):
                    yield from self._call(callee, node)
            case _ if isinstance(node, _ALWAYS_EFFECTS):
                yield None

    def _only_rebinds(self, update: ast.AugAssign) -> bool:
        """Whether `+=` makes a new value, as it does for all but a list, a dict and an array."""
        found = self.code.likely(update.target)
        may_take_list = isinstance(update.op, ast.Add) and not self.code.likely(update.value).are(*_NOT_CHANGED)
        is_sure = found.basis == PROVED or not may_take_list
        return is_sure and all(each.kind in _NOT_CHANGED or each.type == "tuple" for each in found)

    def _owns(self, container: ast.expr) -> bool:
        root, keys = access_path(container)
        bindings = origins(self.code, root)
        is_made_here = bool(bindings) and all(self._has_made(each, len(keys)) for each in bindings)
        return is_made_here and not (keys and shared_at(self.code, container))

    def _has_made(self, binding: Binding, depth: int) -> bool:
        if binding.node not in self.nodes:
            return False
        if isinstance(binding.statement, ast.AugAssign):
            return depth == 0
        value = binding.value
        return isinstance(value, ast.Constant) or (value is not None and is_fresh(self.code, value, depth))

    def _drains(self, source: ast.expr) -> bool:
        """Whether iterating takes items from an iterator that was made elsewhere."""
        if not isinstance(source, ast.Name | ast.Attribute):
            return False
        bindings = self.code.flow.reaching(source)
        is_made_here = bool(bindings) and all(each.node in self.nodes for each in bindings)
        return not is_made_here and any(each.type == "iterator" for each in self.code.likely(source))

    def _call(self, callee: Referent, call: ast.Call) -> Iterator[Step]:
        name = outside_name(callee)
        if isinstance(callee, Function):
            yield callee
        elif type(callee) is Expression and callee.node is call.func and isinstance(call.func, ast.Attribute):
            if not all(self._is_pure_method(each, call, call.func) for each in self.code.likely(call.func.value)):
                yield None
        elif not _is_pure_outside(callee, call):
            yield None
        elif name.startswith("builtins."):
            yield from self._builtin(name, call)
        elif isinstance(callee, Instance) and callee not in self._entered:
            self._entered.add(callee)
            for inner in self.code.facts.callees.run_by_layer(callee):
                yield from self._call(inner, call)
            self._entered.remove(callee)

    def _builtin(self, name: str, call: ast.Call) -> Iterator[Step]:
        """A pure builtin still runs the functions, and drains the iterators, that it is given."""
        if any(map(self._drains, call.args)):
            yield None
        keys = [keyword.value for keyword in call.keywords if keyword.arg == "key"]
        for function in call.args[:1] if name in _CALLING_BUILTINS else keys:
            for callee in self.code.facts.callees.of(function, self.code.scope):
                if isinstance(callee, Function) or not _is_pure_outside(callee, call):
                    yield callee if isinstance(callee, Function) else None

    def _is_pure_method(self, receiver: Value, call: ast.Call, method: ast.Attribute) -> bool:
        names, name = self.code.names, method.attr
        if receiver.kind in (Kind.NONE, Kind.BOOL, *NUMBERS):
            return True
        owner = "Tensor" if receiver.type == "ndarray" else _OWNERS.get(receiver.kind, "")
        if receiver.kind is Kind.UNKNOWN and (name in ARRAY_ATTRIBUTES or name in TENSOR_ATTRIBUTES):
            owner = "" if names.methods_named(name) else "Tensor"
        api = catalog.method(owner, name) if owner else None
        if not api or (owner == "Tensor" and names.replacements("mindspore.Tensor", name)):
            return False
        has_key = any(keyword.arg in ("key", "out") for keyword in call.keywords)
        return not has_key and (api.is_pure_call(call) or (owner != "Tensor" and self._owns(method.value)))


def _is_pure_outside(callee: Referent, call: ast.Call) -> bool:
    name = outside_name(callee)
    package, _, last = name.rpartition(".")
    if isinstance(callee, Instance):
        api = catalog.find(name) if builds_operator(callee.maker) else None
        return api is not None and api.is_pure_call(call)
    if builds_operator(callee):
        # A new layer draws its weights.
        return package == "mindspore.ops"
    if name in _CALCULATIONS or package == "math" or (package == "builtins" and _is_exception(last)):
        return True
    # NumPy's function is as pure as MindSpore's copy of it.
    api = catalog.find(f"mindspore.{name}" if package == "numpy" else name)
    return api is not None and api.is_pure_call(call) and all(keyword.arg != "out" for keyword in call.keywords)


def _is_exception(name: str) -> bool:
    found = getattr(builtins, name, None)
    return isinstance(found, type) and issubclass(found, BaseException)


def _properties(code: "Code", attribute: ast.Attribute) -> Iterator[Function]:
    """The functions that reading an attribute may run."""
    for referent in code.facts.callees.referents(attribute, code.scope):
        if isinstance(referent, Function) and referent.is_decorated("property"):
            yield referent
    for owner in code.resolve(attribute.value):
        if isinstance(owner, Instance) and isinstance(cls := owner.maker, Class):
            fallbacks = [each for each in code.names.attribute(owner, "__getattr__") if isinstance(each, Function)]
            if fallbacks and not code.names.stores(cls, attribute.attr):
                yield from fallbacks


def _special_methods(code: "Code", node: ast.AST) -> Iterator[Function]:
    """The methods of the project's that an index, an operator or a loop may run."""
    match node:
        case ast.Subscript(whole):
            operands, methods = [whole], ["__getitem__"]
        case ast.BinOp(left, operator, right) if plain := OPERATOR_METHODS.get(type(operator)):
            operands, methods = [left, right], [plain, plain.replace("__", "__r", 1)]
        case ast.For(iter=source) | ast.comprehension(iter=source) | ast.Starred(source):
            operands, methods = [source], ["__iter__", "__next__", "__getitem__"]
        case ast.Call(_, operands) if code.builtin(node):
            methods = ["__iter__", "__next__", "__getitem__", "__len__"]
        case _:
            return
    for owner in (each for operand in operands for each in code.resolve(operand) if isinstance(each, Instance)):
        yield from (
            each for name in methods for each in code.names.attribute(owner, name) if isinstance(each, Function)
        )


def _evaluated(nodes: Iterable[ast.AST]) -> Iterator[ast.AST]:
    """Some nodes and all within them, but for the bodies of inner functions."""
    pending = list(nodes)[::-1]
    while pending:
        node = pending.pop()
        yield node
        if isinstance(node, ast.Lambda | ast.FunctionDef):
            pending += node.args.defaults
        elif not isinstance(node, ast.ClassDef):
            pending += list(ast.iter_child_nodes(node))[::-1]


def is_stable(code: "Code", node: ast.expr) -> bool:
    """Whether no call can change what an expression gives: it is a literal, a variable or a fixed attribute."""
    match node:
        case ast.Name(name):
            home = code.scope.home_of(name)
            if isinstance(home, Module):
                return all(store.scope is home for store in code.names.global_stores(home, name))
            return not (home and code.facts.rebindings(home, name))
        case ast.Attribute(owner):
            owners = (each for each in code.resolve(owner) if not is_none(each))
            return is_stable(code, owner) and all(_is_fixed(code, each, node) for each in owners)
        case ast.UnaryOp(_, ast.Constant()):
            return True
    return isinstance(node, ast.Constant)


def _is_fixed(code: "Code", owner: Referent, attribute: ast.Attribute) -> bool:
    name = attribute.attr
    match owner:
        case External():
            return not code.names.replacements(owner.name, name)
        case Module():
            return all(store.scope is owner for store in code.names.global_stores(owner, name))
        case Instance(Class() as cls) | (Class() as cls):
            stores = code.names.stores(cls, name)
            return not any(_properties(code, attribute)) and all(map(_is_set_up_once, stores))
    if not code.likely(attribute.value).are(*_OWNERS):
        return name in ARRAY_ATTRIBUTES and code.call_of(attribute) is not None
    return name in ("shape", "ndim", "dtype", "size") or code.call_of(attribute) is not None


def _is_set_up_once(store: Binding) -> bool:
    if not isinstance(store.scope, Function):
        return True
    return store.scope.name == "__init__" and "self.__init__(" not in store.scope.module.source.text
