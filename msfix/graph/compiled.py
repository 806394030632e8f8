"""What the compiler goes on to compile when it meets a value, or the body of a function."""

import ast
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ..compilers import Compiler, since
from . import framework
from .memo import remembered
from .names import first_function
from .referents import Expression, External, Instance, Referent, is_none, made_by
from .scopes import Class, Function, Scope
from .tracing import Origin, Tracer

_NONE = Compiler(0)
# Older compilers hand the call of a plain object to Python.
PLAIN_CALLS = since("2.8")
_REFLECTIVE = ("super", "getattr")


class Compiled(NamedTuple):
    function: Function
    # The compilers that are certain to compile it. For the others it is only possible.
    compilers: Compiler = Compiler.ALL


class Reference(NamedTuple):
    """A place in one function that makes another graph code."""

    node: ast.expr | ast.stmt
    function: Function
    compilers: Compiler = Compiler.ALL
    # False where the function arrives through a parameter, a result or a table, and may be meant for another instance.
    is_named: bool = True
    # The enclosing function whose parameter brings it.
    factory: Function | None = None


class Compilation:
    def __init__(self, tracer: Tracer) -> None:
        self.tracer = tracer
        self.names = tracer.names
        self.memo = tracer.memo

    def runs_on_host(self, function: Function) -> bool:
        """Whether a function runs as ordinary Python even when graph code calls it."""
        if not function.decorators:
            return False
        calls = (decorator for decorator in function.decorators if isinstance(decorator, ast.Call))
        return not framework.HOST_DECORATORS.isdisjoint(self.names.decorators(function)) or any(
            map(is_not_parsed, calls)
        )

    def is_skipped(self, wrapper: Function) -> bool:
        """The compiler follows `functools.wraps` to the wrapped function, and leaves the wrapper out."""
        return bool(wrapper.decorators) and "functools.wraps" in self.names.decorators(wrapper)

    def of_value(self, value: Referent) -> list[Compiled]:
        """The functions that are compiled when graph code uses a value."""
        if isinstance(value, Function):
            return self._of_function(value) if value.decorators else [Compiled(value)]
        if isinstance(value, Instance) and value.call:
            is_inert = isinstance(value.maker, External) and not framework.may_hold_code(value.maker.name)
            return [] if is_inert else self._of_object(value.scope, value)
        return (
            self._of_object(value.scope, value) if isinstance(value, Expression) and self.names.contents(value) else []
        )

    def of_argument(self, node: ast.expr, scope: Scope) -> list[Compiled]:
        """The functions that are compiled when host code hands a value to the compiler."""
        origins = self.tracer.origins(node, scope)
        own = (
            origin.referent for origin in origins if isinstance(origin.referent, Instance) and not origin.referent.call
        )
        constructs = (Origin(method) for each in own for method in self.names.attribute(each, "construct"))
        return list(self._of_origins([*origins, *constructs]))

    def _of_origins(self, origins: Iterable[Origin]) -> Iterator[Compiled]:
        for referent, is_sure in origins:
            yield from _limited(self.of_value(referent), Compiler.ALL if is_sure else _NONE)

    def of_decorated(self, function: Function) -> list[Compiled]:
        """The functions that a transform compiles as a decorator. Those written above it run on the host."""
        names = self.names.decorators(function)
        first = next((number for number, name in enumerate(names) if name in framework.TRANSFORMS), len(names))
        return self._with_wrappers(function, function.decorators[first + 1 :])

    @remembered
    def _of_function(self, function: Function) -> list[Compiled]:
        return self._with_wrappers(function, function.decorators)

    def _with_wrappers(self, function: Function, decorators: list[ast.expr]) -> list[Compiled]:
        if self.runs_on_host(function) or self.is_skipped(function):
            return []
        found = [Compiled(function)]
        for decorator in decorators:
            wrappers = self.wrappers(decorator, function.parent or function)
            compiled = (each for each in wrappers if not self.runs_on_host(each) and not self.is_skipped(each))
            found += (Compiled(each, Compiler.ALL if len(wrappers) == 1 else _NONE) for each in compiled)
        return found

    def wrappers(self, decorator: ast.expr, scope: Scope) -> list[Function]:
        """The inner functions that a decorator of the project puts in a function's place."""
        makers = (each for each, _ in self.tracer.origins(decorator, scope) if isinstance(each, Function))
        results = ((maker, result) for maker in makers for result in self.tracer.returned(maker))
        return [result for maker, result in results if isinstance(result, Function) and result.parent is maker]

    @remembered
    def _of_object(self, scope: Scope, value: Instance | Expression) -> list[Compiled]:
        found = [each for item in self.names.contents(value) for each in self.of_value(item)]
        if isinstance(value, Expression):
            is_table = isinstance(value.node, ast.Dict | ast.DictComp)
            found = _limited(found, _NONE if is_table else Compiler.ALL)
        elif isinstance(value.maker, Class):
            found += self._of_call(value, value.maker)
        elif made_by(value) == "mindspore.ops.MultitypeFuncGraph":
            found += map(Compiled, self._registered(value, scope))
        elif value.call and framework.holds_function(made_by(value)) and (function := first_function(value.call)):
            is_compiled = made_by(value) != "functools.partial"
            found += _limited(self.of_argument(function, scope), Compiler.ALL if is_compiled else _NONE)
        return list(dict.fromkeys(found))

    def _of_call(self, instance: Instance, cls: Class) -> list[Compiled]:
        """The compiler goes straight to a Cell's `construct`, past any `__call__`."""
        is_cell = self.names.is_cell(cls)
        methods = self.names.attribute(instance, "construct" if is_cell else "__call__")
        is_declared = is_cell or not {"mindspore.jit_class", "mindspore.ms_class"}.isdisjoint(
            self.names.decorators(cls)
        )
        found = [each for method in methods for each in self.of_value(method)]
        return _limited(found, Compiler.ALL if is_declared else PLAIN_CALLS)

    def _registered(self, registry: Referent, scope: Scope) -> Iterator[Function]:
        for function in map(scope.child, scope.definitions):
            for decorator in function.decorators:
                match decorator:
                    case ast.Call(ast.Attribute(owner, "register")) if isinstance(function, Function):
                        if registry in self.names.referents(owner, scope):
                            yield function

    @remembered
    def references(self, caller: Function) -> list[Reference]:
        """The functions that a function defines, names, or calls under another name."""
        inner = (caller.child(node) for node in [*caller.definitions, *caller.nodes(ast.Lambda)])
        found = [
            Reference(function.node, function)
            for function in inner
            if isinstance(function, Function) and not self.runs_on_host(function)
        ]
        for node in self._possibly_ours(caller):
            found += self._named(node, caller)
            found += self._indexed(node, caller)
        for call in caller.nodes(ast.Call):
            if _may_be_handed_in(call.func, caller):
                found += self._handed_in(call.func, caller)
                found += self._put_on_tensor(call.func, caller)
        return found

    def _put_on_tensor(self, callee: ast.expr, caller: Function) -> Iterator[Reference]:
        """The project's function behind `Tensor.expand(x, ...)`."""
        match callee:
            case ast.Attribute(ast.Name("Tensor") | ast.Attribute(_, "Tensor"), name):
                for value in self.names.bound(self.names.replacements("mindspore.Tensor", name)):
                    yield from (Reference(callee, function, _NONE, False) for function, _ in self.of_value(value))

    def _possibly_ours(self, caller: Function) -> Iterator[ast.Name | ast.Attribute]:
        """The names and attributes that are read, but for those that can only be a Tensor's or a library's."""
        is_ours: dict[str, bool] = {}
        nodes: list[ast.Name | ast.Attribute] = [*caller.nodes(ast.Name), *caller.nodes(ast.Attribute)]
        for node in nodes:
            if type(node) is ast.Name and _is_plain_local(node.id, caller):
                continue
            root = _root(node)
            if isinstance(root, ast.Name):
                if root.id not in is_ours:
                    referents = self.names.named(root.id, caller)
                    is_ours[root.id] = root.id in _REFLECTIVE or any(map(self._leads_inward, referents))
                if not is_ours[root.id] and not caller.clause_binding(root):
                    continue
            if isinstance(node.ctx, ast.Load):
                yield node

    def _leads_inward(self, value: Referent) -> bool:
        if isinstance(value, Instance):
            return isinstance(value.maker, Class) or framework.may_hold_code(value.maker.name)
        return isinstance(value, Scope) or bool(self.names.contents(value))

    def _named(self, node: ast.Name | ast.Attribute, caller: Function) -> Iterator[Reference]:
        referents = self.names.referents(node, caller)
        if isinstance(node, ast.Attribute) and any(map(_is_property, referents)):
            yield from self._properties(node, caller)
        elif compiled := dict.fromkeys(each for referent in referents for each in self.of_value(referent)):
            is_choice = len(referents) > 1 and not self.tracer.is_sure(node, referents)
            is_choice = is_choice or isinstance(caller.parent_of(node), ast.Subscript)
            yield from (Reference(node, function, _NONE if is_choice else sure) for function, sure in compiled)

    def _indexed(self, node: ast.Name | ast.Attribute, caller: Function) -> Iterator[Reference]:
        """The `__getitem__` of a plain object, which Python may run instead where the index is a constant."""
        match caller.parent_of(node):
            case ast.Subscript(whole, index, ast.Load()) if whole is node and not isinstance(index, ast.Constant):
                for each in self.names.referents(node, caller):
                    for method in self.names.attribute(each, "__getitem__") if self._is_plain_object(each) else ():
                        yield from (Reference(node, function, _NONE) for function, _ in self.of_value(method))

    def _properties(self, node: ast.Attribute, caller: Function) -> Iterator[Reference]:
        """Only a property of the instance's very class is compiled. One that it inherits runs as ordinary Python."""
        for owner in self.names.referents(node.value, caller):
            if isinstance(owner, Instance) and isinstance(cls := owner.maker, Class):
                heirs = [] if owner.call else self.names.subclasses(cls)
                for getter in self.names.attribute(owner, node.attr):
                    if isinstance(getter, Function) and getter.parent in (cls, *heirs):
                        is_sure = owner.call or not self.names.subclasses(getter.parent)
                        compiled = _limited(self.of_value(getter), Compiler.NEW if is_sure else _NONE)
                        yield from (Reference(node, *each) for each in compiled)

    def _handed_in(self, callee: ast.expr, caller: Function) -> Iterator[Reference]:
        """What is called through a field, a global or an enclosing function's parameter that names do not resolve."""
        referents = self.names.referents(callee, caller)
        unread = [each for each in referents if isinstance(each, Expression) and not is_none(each)]
        if not unread or any(each.scope is caller and isinstance(each.node, ast.arg) for each in unread):
            return
        around = (each.scope for each in unread if isinstance(each.node, ast.arg) and each.scope in caller.enclosing())
        factory = next((scope for scope in around if isinstance(scope, Function)), None)
        origins = [
            origin
            for origin in self.tracer.origins(callee, caller)
            if origin.referent not in referents and not self._is_cell(origin.referent)
        ]
        for function, compilers in dict.fromkeys(self._of_origins([*origins, *self._chosen_by_name(unread)])):
            if function is not caller:
                yield Reference(callee, function, compilers, False, factory)

    def _chosen_by_name(self, unread: list[Expression]) -> Iterator[Origin]:
        """The methods that `getattr(self, f"_{kind}_step")` may give. A name without a fixed part could be any."""
        for node, scope in unread:
            match node:
                case ast.Call(ast.Name("getattr"), [owner, name, *_]) if scope.owner and scope.is_self(owner):
                    start, end = _fixed_ends(name)
                    methods = (method for cls in self.names.family(scope.owner) for method in cls.methods)
                    matching = (each for each in methods if each.name.startswith(start) and each.name.endswith(end))
                    yield from (Origin(each, False) for each in matching if (start + end).strip("_"))

    def _is_plain_object(self, value: Referent) -> bool:
        maker = value.maker if isinstance(value, Instance) else None
        return isinstance(maker, Class) and not self.names.framework_bases(maker)

    def _is_cell(self, value: Referent) -> bool:
        """A Cell is an entry point anyway. Following it would make a wrapper within a wrapper look like recursion."""
        return isinstance(value, Instance) and self.names.is_cell(value.maker)


def is_not_parsed(jit: ast.Call) -> bool:
    """Whether the options of `jit` make it run the function as Python, to capture bytecode or a trace."""
    values = (keyword.value for keyword in jit.keywords if keyword.arg in ("capture_mode", "mode"))
    return any(isinstance(value, ast.Constant) and value.value in ("bytecode", "trace", "PIJit") for value in values)


def _limited(found: list[Compiled], compilers: Compiler) -> list[Compiled]:
    return (
        found if compilers is Compiler.ALL else [Compiled(each.function, each.compilers & compilers) for each in found]
    )


def _is_property(value: Referent) -> bool:
    return isinstance(value, Function) and bool(value.decorators) and value.is_decorated("property")


def _is_plain_local(name: str, function: Function) -> bool:
    """Whatever such a name holds was referred to where it was assigned."""
    bindings = function.bindings.get(name)
    return bool(bindings and isinstance(bindings[-1].node, ast.Name | ast.arg))


def _root(node: ast.expr) -> ast.expr:
    """The `a` of `a.b(c)[d].e`."""
    while True:
        if isinstance(node, ast.Attribute | ast.Subscript):
            node = node.value
        elif isinstance(node, ast.Call):
            node = node.func
        else:
            return node


def _may_be_handed_in(callee: ast.expr, caller: Function) -> bool:
    """False for the methods of what flows through the graph, such as `x.sum` and `self.norm(x).sum`."""
    if not isinstance(callee, ast.Attribute):
        return True
    while isinstance(callee, ast.Attribute | ast.Subscript):
        callee = callee.value
    return isinstance(callee, ast.Name) and (callee.id == caller.receiver or callee.id not in caller.bindings)


def _fixed_ends(name: ast.expr) -> tuple[str, str]:
    """The literal text at the start and at the end of a computed string."""
    match name:
        case ast.JoinedStr([first, *_, last]) | ast.BinOp(first, ast.Add(), last):
            return _fixed_ends(first)[0], _fixed_ends(last)[1]
        case ast.Constant(str(text)):
            return text, text
    return "", ""
