"""All that a call may run, with whatever a subclass, a mixin, an instance or a caller puts in its place."""

import ast
from collections.abc import Iterable, Iterator
from functools import cache, cached_property

from ..graph import framework
from ..graph.calls import Call, readable_arguments
from ..graph.classes import class_of
from ..graph.filling import additions
from ..graph.index import Role
from ..graph.reach import GraphCode
from ..graph.referents import Expression, External, Instance, Referent, is_none, made_by, may_be_anything
from ..graph.scopes import Binding, Class, Function, Scope, Site, last_name
from .control import without_docstring

_DENSE = "mindspore.nn.Dense"
# These leave a function's arguments, result and effects as they are.
_TRANSPARENT_DECORATORS = {
    *framework.JIT,
    *framework.HOST_DECORATORS,
    "builtins.staticmethod",
    "builtins.classmethod",
    "builtins.property",
    "abc.abstractmethod",
    "typing.override",
    "typing.final",
}
_HOOKS = ("register_forward_hook", "register_forward_pre_hook")
SEQUENTIAL = "mindspore.nn.SequentialCell"


class Hook(Expression):
    """Stands among the callees for the forward hooks that a Cell may have."""


class Callees:
    """An Expression among the answers stands for something that cannot be read."""

    def __init__(self, graph: GraphCode) -> None:
        self.graph = graph
        self.names = graph.names
        self.of = cache(self._of)
        self.referents = cache(self._referents)
        self.arguments = cache(self._arguments)
        self.is_called = cache(self._is_called)
        self.untraced_store = cache(self._untraced_store)
        self.bound_calls = cache(self._bind_calls)
        self._behind = cache(self._find_behind)

    def _of(self, callable: ast.expr, scope: Scope) -> list[Referent]:
        """What calling an expression runs: Functions, Classes, Externals and Instances of Externals."""
        return self._run_by_all(self.referents(callable, scope), Expression(callable, scope))

    def likely(self, callable: ast.expr, scope: Scope) -> list[Referent]:
        """Like `of`, but also through the project's factories. It serves to find faults, and proves nothing."""
        return self._run_by_all(self.products(self.referents(callable, scope)), Expression(callable, scope))

    def products(self, referents: list[Referent]) -> list[Referent]:
        """Referents, with what a function of the project returns in place of each call of it."""
        found, pending = [], list(referents)
        for each in pending:
            makers = []
            if isinstance(each, Expression) and isinstance(each.node, ast.Call):
                makers = self.names.callees(each.node, each.scope)
            returned = dict.fromkeys(result for maker in makers for result in self.graph.tracer.returned(maker))
            pending += (result for result in returned if result not in pending)
            if not returned:
                found.append(each)
        return found

    def run_by_layer(self, layer: Instance) -> list[Referent]:
        """What a built-in layer runs that it was given: its Cells, its activation, or another `construct`."""
        name, call = outside_name(layer), layer.call
        unreadable: list[Referent] = [Expression(call or layer.scope.node, layer.scope)]
        if self._is_patched(layer) or (not call and name in (SEQUENTIAL, _DENSE)):
            return unreadable
        if name == SEQUENTIAL:
            return self.layers(layer)
        found = (each for node in activations(layer) for each in self.of(node, layer.scope))
        return [each for each in found if isinstance(each, Function | Instance)]

    def _is_patched(self, layer: Instance) -> bool:
        for store in (*self.names.outside_stores("construct"), *self.names.outside_stores("activation")):
            if isinstance(target := store.binding.node, ast.Attribute):
                owners = self.referents(target.value, store.binding.scope)
                if layer in owners or (target.attr == "construct" and any(map(may_be_anything, owners))):
                    return outside_name(layer).startswith("mindspore.nn.")
        return False

    def layers(self, sequential: Instance) -> list[Referent]:
        """What the Cells of a SequentialCell run."""
        assert sequential.call
        unreadable = Expression(sequential.call, sequential.scope)
        given = [each for argument in sequential.call.args for each in self.referents(argument, sequential.scope)]
        cells = [cell for each in given for cell in self.names.contents(each) or [each]]
        cells += additions(self.names, sequential.call, sequential.scope)
        return self._run_by_all(self._passed(cells), unreadable) or [unreadable]

    def _referents(self, node: ast.expr, scope: Scope) -> list[Referent]:
        """What an expression refers to, with the callers' arguments in place of each parameter."""
        if not isinstance(node, ast.Attribute) or _is_super(node.value):
            return self._passed(self.names.resolve(node, scope))
        found: list[Referent] = []
        for owner in self.referents(node.value, scope):
            if not is_none(owner):
                found += self.names.attribute(owner, node.attr) or [Expression(node, scope)]
                found += self._stand_ins(owner, node.attr)
        return self._passed(dict.fromkeys(found)) or [Expression(node, scope)]

    def _stand_ins(self, owner: Referent, name: str) -> list[Referent]:
        """What outside code may put in place of an attribute, even through a name that it cannot be traced by."""
        if isinstance(owner, External):
            return self.names.bound(self.names.replacements(owner.name, name))
        cls = class_of(owner)
        return self.names.bound(filter(is_outside_store, self.names.stores(cls, name))) if cls else []

    def _untraced_store(self, cls: Class) -> Site | None:
        """A `setattr(a, name, ...)` that may set any attribute of an instance, though names do not show what `a` is."""
        family = self.names.family(cls)
        for site, holders in self._untraced_stores:
            if any(may_be_anything(each) or class_of(each) in family for each in holders):
                return site
        return None

    @cached_property
    def _untraced_stores(self) -> list[tuple[Site, list[Referent]]]:
        sites = (Site(store.holder, store.binding.scope) for store in self.names.computed_stores() if store.is_open)
        return [(site, self._given_at(site)) for site in sites]

    def _given_at(self, site: Site) -> list[Referent]:
        """Like `referents`, but with plain data too. A parameter stays only if it may have callers out of sight."""
        found, pending = [], list(self.names.resolve(*site))
        for each in pending:
            is_complete = False
            if isinstance(each, Expression) and _is_parameter(each):
                given, is_complete = self.arguments(*each)
                pending += [value for one in given for value in self.names.resolve(*one) if value not in pending]
            if not is_complete:
                found.append(each)
        return found

    def _passed(self, referents: Iterable[Referent]) -> list[Referent]:
        return list(dict.fromkeys(each for r in referents for each in (self._behind(r) if _is_parameter(r) else [r])))

    def _find_behind(self, parameter: Expression) -> list[Referent]:
        """The objects that reach a parameter. It stays among them itself if plain data or anything unreadable does."""
        found: dict[Referent, None] = {}
        pending, seen = [parameter], {parameter}
        for node, function in pending:
            given, is_complete = self.arguments(node, function)
            for each in (each for site in given for each in self.names.resolve(*site)):
                if isinstance(each, Expression) and _is_parameter(each):
                    pending += {each} - seen
                    seen.add(each)
                elif self._is_object(each):
                    found[each] = None
                else:
                    is_complete = False
            if not is_complete:
                found[parameter] = None
        return list(found)

    def _is_object(self, referent: Referent) -> bool:
        if isinstance(referent, Instance):
            return isinstance(referent.maker, Class) or builds_operator(referent.maker)
        return not isinstance(referent, Expression) or is_none(referent) or bool(self.names.contents(referent))

    def _arguments(self, parameter: ast.arg, function: Function) -> tuple[list[Expression], bool]:
        """What the calls in sight give to a parameter, and whether there can be no others."""
        given, calls = [], self.bound_calls(function)
        is_complete = self.has_all_callers(function) and len(calls) == len(self.graph.callers.of(function))
        for (call, scope), bound in calls:
            if parameter.arg in bound:
                given.append(Expression(bound[parameter.arg], scope))
            elif parameter.arg in function.defaults and not has_star(call):
                given.append(Expression(function.defaults[parameter.arg], function.parent or function))
            else:
                is_complete = False
        return list(dict.fromkeys(given)), is_complete

    def _bind_calls(self, function: Function) -> list[tuple[Call, dict[str, ast.expr]]]:
        """The calls that are traced to a function. One on an object that could be anything shows nothing of it."""
        calls = (call for call in self.graph.callers.of(function) if self._is_traced(call, function))
        return [(call, readable_arguments(self.names, *call, function)) for call in calls]

    def _is_traced(self, call: Call, function: Function) -> bool:
        if function in self.names.callees(*call):
            return True
        origins = (origin.referent for origin in self.graph.tracer.origins(call.node.func, call.scope))
        return any(each is function or function in self.names.attribute(each, function.name) for each in origins)

    def has_all_callers(self, function: Function) -> bool:
        """Whether something calls a function, and only calls that are in sight do."""
        return self.is_called(function) and not self.graph.callers.escapes(function)

    def _is_called(self, function: Function) -> bool:
        """Whether a call in sight starts a function from outside its own recursion."""
        callers = {scope for _, scope in self.graph.callers.of(function) if scope is not function}
        in_graph = [scope for scope in callers if isinstance(scope, Function) and scope in self.graph]
        if len(in_graph) < len(callers) or not self.graph.is_recursive(function):
            return bool(callers)
        return any(function not in self.graph.upstream([caller]) for caller in in_graph)

    def _run_by_all(self, referents: list[Referent], unreadable: Expression) -> list[Referent]:
        found = dict.fromkeys(each or unreadable for referent in referents for each in self._run_by(referent))
        if found and all(map(_is_abstract, found)):
            found[unreadable] = None
        has_hook = any(isinstance(each, Instance) and self._may_have_hook(each) for each in referents)
        return [*found, Hook(*unreadable)] if has_hook else list(found)

    def _run_by(self, referent: Referent) -> Iterator[Referent | None]:
        match referent:
            case Expression(ast.Constant(None)):
                pass  # A guard keeps it from being called.
            case Function():
                yield referent
                if not self._is_undecorated(referent):
                    yield None
            case Instance(Class() as cls):
                methods = self.names.attribute(referent, "__call__") or self.names.attribute(referent, "construct")
                bases = (base for base in self.names.lineage(cls) if isinstance(base, External))
                for method in methods:
                    yield from self._run_by(method) if isinstance(method, Function) else [None]
                if not methods:
                    yield next((Instance(base, None, cls) for base in bases), None)
            case _:
                yield referent

    def _is_undecorated(self, function: Function) -> bool:
        is_property = function.is_decorated("property")
        return not is_property and _TRANSPARENT_DECORATORS.issuperset(self.names.decorators(function))

    def _may_have_hook(self, instance: Instance) -> bool:
        if not self.names.is_cell(instance.maker):
            return False
        return any(self._may_be(hooked, instance) for hooked in self._hooked)

    def _may_be(self, hooked: Referent, instance: Instance) -> bool:
        if not isinstance(hooked, Instance):
            return True
        if hooked.call and instance.call:
            return hooked.call is instance.call
        if isinstance(hooked.maker, Class) and isinstance(instance.maker, Class):
            return hooked.maker in self.names.family(instance.maker)
        return False

    @cached_property
    def _hooked(self) -> list[Referent]:
        """The Cells on which the given files register a hook."""
        methods = (site for hook in _HOOKS for site in self._mentions(hook))
        return [
            cell
            for node, scope in methods
            if isinstance(node, ast.Attribute)
            for cell in self.referents(node.value, scope)
        ]

    def _mentions(self, method: str) -> Iterator[Site]:
        return (site for module in self.names.project.modules(Role.READ, method) for site in module.mentions(method))


def _is_abstract(callee: Referent) -> bool:
    """Whether a method only holds the place of a subclass's."""
    if not isinstance(callee, Function) or not callee.receiver:
        return False
    match without_docstring(callee.body):
        case [] | [ast.Raise() | ast.Pass() | ast.Expr(ast.Constant())]:
            return True
    return False


def _is_super(node: ast.expr) -> bool:
    return isinstance(node, ast.Call) and last_name(node.func) == "super"


def _is_parameter(referent: Referent) -> bool:
    return isinstance(referent, Expression) and isinstance(referent.node, ast.arg)


def has_star(call: ast.Call) -> bool:
    return any(isinstance(each, ast.Starred) for each in call.args) or not all(each.arg for each in call.keywords)


def is_outside_store(store: Binding) -> bool:
    """Whether an attribute is set in another way than by a class's body or by `self.name = ...`."""
    is_own = isinstance(store.node, ast.Attribute) and store.scope.is_self(store.node.value)
    return not is_own and not isinstance(store.scope, Class)


def outside_name(callee: Referent) -> str:
    """The canonical name of the outside function that a callee is, or of the class whose instance it is, or ""."""
    return callee.name if isinstance(callee, External) else made_by(callee)


def activations(layer: Instance) -> list[ast.expr]:
    """The argument that gives a Dense layer its activation, if there is one."""
    if made_by(layer) != _DENSE or not (call := layer.call):
        return []
    return [*call.args[5:6], *(each.value for each in call.keywords if each.arg == "activation")]


def builds_operator(callee: Referent) -> bool:
    """Whether a callee is the class of a Primitive or a layer, whose call only makes an instance."""
    name = callee.name if isinstance(callee, External) else ""
    return bool(framework.operation(name)) and name.rpartition(".")[2][:1].isupper()
