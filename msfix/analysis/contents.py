"""What becomes of a list or dict: all that any code puts into it, through any name."""

import ast
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

from .. import catalog
from ..graph import framework
from ..graph.calls import arguments
from ..graph.classes import class_of
from ..graph.framework import words
from ..graph.referents import Expression, Instance, Referent, may_be_anything
from ..graph.scopes import Binding, Class, Function, Module, Scope, last_name
from .callees import SEQUENTIAL, Callees, builds_operator, outside_name
from .flow import Flow
from .guards import ARRAY_ATTRIBUTES, TENSOR_ATTRIBUTES
from .library import GIVE_PYTHON, HAND_BACK, RESHAPES
from .values import MAX_NESTING

_REORDERING_METHODS = words("pop popitem remove clear sort reverse")
_READING_METHODS = words("get keys values items index count copy")
_LOOKING_BUILTINS = words("len isinstance print any all bool str repr type hasattr")
_COPYING_BUILTINS = words("list tuple sorted reversed dict")


@dataclass
class Fate:
    """The expressions that are stored as items, and those whose items are."""

    stored: list[Expression] = field(default_factory=list)
    spread: list[Expression] = field(default_factory=list)
    is_changed: bool = False
    # Code that cannot be read may hold it.
    escapes: bool = False


class Trail:
    """Follows one container from where it is made. `depth` counts the containers that it lies in at a place."""

    def __init__(self, callees: Callees, flow: Callable[[Scope], Flow], start: Expression, depth: int = 0) -> None:
        self.fate = Fate()
        self._callees, self._graph, self._names = callees, callees.graph, callees.names
        self._flow = flow
        # Whoever calls the maker follows the result anew. That is all, unless the container is also kept somewhere.
        self._maker: Scope | None = start.scope
        self._returned: list[int] = []
        self._pending = [(start.node, start.scope, depth)]
        self._seen = set(self._pending)
        while self._pending and not self.fate.escapes:
            self._step(*self._pending.pop())

    def _go(self, node: ast.AST, scope: Scope, depth: int) -> None:
        if depth > MAX_NESTING:
            self.fate.escapes = True
        elif depth >= 0 and (node, scope, depth) not in self._seen:
            self._seen.add((node, scope, depth))
            self._pending.append((node, scope, depth))

    def _step(self, node: ast.AST, scope: Scope, depth: int) -> None:
        if isinstance(node, ast.arg) or isinstance(getattr(node, "ctx", None), ast.Store):
            return self._target(node, scope, depth)
        match parent := scope.parent_of(node):
            case ast.Assign(targets):
                for target in targets:
                    self._go(target, scope, depth)
            case ast.AnnAssign(target):
                self._go(target, scope, depth)
            case ast.NamedExpr(target):
                self._go(target, scope, depth)
                self._go(parent, scope, depth)
            case ast.For(target) | ast.AugAssign(target) | ast.comprehension(target) if depth:
                self._go(target, scope, depth if isinstance(parent, ast.AugAssign) else depth - 1)
            case ast.Subscript(whole) if whole is node:
                self._subscript(parent, scope, depth)
            case ast.Attribute():
                self._method(parent, scope, depth)
            case ast.Call() | ast.keyword():
                self._argument(node, scope, depth)
            case ast.Dict(keys, parts) if any(not key and part is node for key, part in zip(keys, parts, strict=True)):
                if depth:
                    self._go(parent, scope, depth)
            case ast.Tuple() | ast.List() | ast.Dict() | ast.ListComp() | ast.DictComp() | ast.GeneratorExp():
                self._go(parent, scope, depth + 1)
            case ast.Starred():
                self._go(parent, scope, depth - 1)
            case ast.BinOp() if depth:
                self._go(parent, scope, depth)
            case ast.IfExp(test) if test is node:
                pass
            case ast.IfExp() | ast.BoolOp():
                self._go(parent, scope, depth)
            case ast.Return() | ast.Lambda():
                self._result(scope, depth)
            case ast.Yield() | ast.YieldFrom() | ast.arguments() | ast.withitem() | ast.Match():
                self.fate.escapes = True

    def _target(self, target: ast.AST, scope: Scope, depth: int) -> None:
        match target:
            case ast.Tuple(parts) | ast.List(parts):
                for part in parts:
                    if isinstance(part, ast.Starred) and depth > 0:
                        self._go(part.value, scope, depth)
                    else:
                        self._go(part, scope, depth - 1)
            case ast.Name(name) | ast.arg(name):
                self._reads(self._variable_reads(target, name, scope), depth)
            case ast.Attribute(owner, name):
                self._keep()
                self._reads(self._field_reads(owner, name, scope), depth)
            case ast.Subscript(holder, key):
                self._put_into(holder, scope, depth - 1 if isinstance(key, ast.Slice) else depth)

    def _reads(self, reads: Iterable[Expression], depth: int) -> None:
        for node, scope in reads:
            match scope.parent_of(node):
                case ast.AugAssign(target, _, value) if target is node:
                    self._change(depth, spread=Expression(value, scope))
                    self._go(target, scope, depth)
                case _ if isinstance(getattr(node, "ctx", None), ast.Load):
                    self._go(node, scope, depth)

    def _variable_reads(self, target: ast.AST, name: str, scope: Scope) -> Iterator[Expression]:
        binding = next((each for each in scope.bindings.get(name, ()) if each.node is target), None)
        if isinstance(scope, Class):
            self._keep()
            yield from self._attribute_reads(scope, name)
        elif isinstance(scope, Module) or name in scope.outer_names:
            self._keep()
            yield from self._global_reads(name, scope, binding)
        elif binding and name not in self._flow(scope).captured:
            yield from (Expression(use, scope) for use in self._flow(scope).uses(binding))
        else:
            self._keep()
            for inner in scope.scopes_mentioning(name):
                yield from (Expression(node, inner) for node in inner.nodes(ast.Name) if node.id == name)

    def _global_reads(self, name: str, scope: Scope, binding: Binding | None) -> Iterator[Expression]:
        held = set(self._names.bound([binding])) if binding else set()
        for node, where in dict.fromkeys([*scope.module.mentions(name), *self._names.mentions(name)]):
            if not held or held.intersection(self._names.resolve(node, where)):
                yield Expression(node, where)

    def _field_reads(self, owner: ast.expr, name: str, scope: Scope) -> Iterator[Expression]:
        for referent in self._names.resolve(owner, scope):
            if isinstance(referent, Instance) and isinstance(referent.maker, Class):
                yield from self._attribute_reads(referent.maker, name)
            else:
                self.fate.escapes = True

    def _attribute_reads(self, cls: Class, name: str) -> Iterator[Expression]:
        """Each `a.name` where `a` may be an instance of a class."""
        family = self._names.family(cls)
        for scope in (scope for each in family for scope in each.scopes_mentioning(name)):
            own = (
                node for node in scope.spelled(name) if isinstance(node, ast.Attribute) and scope.is_self(node.value)
            )
            yield from (Expression(node, scope) for node in own)
        for node, scope in self._names.project.reads(name):
            owners = self._names.resolve(node.value, scope) if isinstance(node, ast.Attribute) else []
            if not owners or any(may_be_anything(each) or class_of(each) in family for each in owners):
                yield Expression(node, scope)

    def _put_into(self, holder: ast.expr, scope: Scope, depth: int) -> None:
        """Go on from where the container that receives ours was made."""
        for referent in self._names.resolve(holder, scope):
            if isinstance(referent, Expression) and isinstance(referent.node, ast.List | ast.Dict | ast.ListComp):
                self._go(referent.node, referent.scope, depth + 1)
            else:
                self.fate.escapes = True

    def _subscript(self, item: ast.Subscript, scope: Scope, depth: int) -> None:
        is_slice = isinstance(item.slice, ast.Slice)
        if isinstance(item.ctx, ast.Load):
            if depth:
                self._go(item, scope, depth if is_slice else depth - 1)
            return
        match scope.parent_of(item):
            case ast.Assign(_, value) if is_slice:
                self._change(depth, spread=Expression(value, scope))
            case ast.Assign(_, value):
                self._change(depth, stored=Expression(value, scope))
            case ast.Delete():
                self._change(depth)
            case _:
                self.fate.escapes |= depth <= 1

    def _method(self, method: ast.Attribute, scope: Scope, depth: int) -> None:
        call = scope.parent_of(method)
        if not isinstance(call, ast.Call) or call.func is not method:
            self.fate.escapes |= method.attr not in ("shape", "dtype", "ndim")
            return
        match method.attr, call.args, call.keywords:
            case "append" | "insert" | "setdefault", [*_, item], []:
                self._change(depth, stored=Expression(item, scope))
            case "extend" | "update", [items], []:
                self._change(depth, spread=Expression(items, scope))
            case name, _, _ if name in _REORDERING_METHODS:
                self._change(depth)
            case name, _, _ if name not in _READING_METHODS:
                # Inside another container, a neighbour may have any method.
                self.fate.escapes |= depth == 0 and any(catalog.method(each, name) for each in ("list", "dict"))
        if depth:
            levels = {"pop": -1, "get": -1, "setdefault": -1, "copy": 0, "values": 0, "popitem": 0, "items": 1}
            if method.attr in levels:
                self._go(call, scope, depth + levels[method.attr])

    def _change(self, depth: int, stored: Expression | None = None, spread: Expression | None = None) -> None:
        if depth == 0:
            self.fate.is_changed = True
            if stored:
                self.fate.stored.append(stored)
            if spread:
                self.fate.spread.append(spread)

    def _argument(self, node: ast.AST, scope: Scope, depth: int) -> None:
        call = next(each for each in scope.ancestors(node) if isinstance(each, ast.Call | ast.ClassDef))
        parent = scope.parent_of(node)
        if isinstance(parent, ast.keyword) and parent.arg is None:
            self.fate.escapes |= depth > 0
        elif isinstance(call, ast.Call) and call.func is not node:
            for callee in self._callees.of(call.func, scope):
                self._passed_to(callee, node, call, scope, depth)

    def _passed_to(self, callee: Referent, node: ast.AST, call: ast.Call, scope: Scope, depth: int) -> None:
        name = outside_name(callee)
        builtin = name.removeprefix("builtins.")
        if isinstance(callee, Function | Class):
            for function in self._names.attribute(callee, "__init__") if isinstance(callee, Class) else [callee]:
                self._parameter(function, node, call, scope, depth)
            self.fate.escapes |= isinstance(callee, Class) and not self._names.attribute(callee, "__init__")
        elif isinstance(call.func, ast.Attribute) and not name and call.func.attr in ("append", "insert", "extend"):
            if call.func.attr != "extend":
                self._put_into(call.func.value, scope, depth)
            elif depth:
                self._put_into(call.func.value, scope, depth - 1)
        elif builtin in ("enumerate", "zip") or builtin in _COPYING_BUILTINS:
            if depth:
                self._go(call, scope, depth if builtin in _COPYING_BUILTINS else depth + 1)
        elif builtin in ("sum", "min", "max"):
            self._go(call, scope, depth - 1)
        elif not (builtin in _LOOKING_BUILTINS or only_reads(callee, call)):
            self.fate.escapes = True

    def _parameter(self, function: Referent, node: ast.AST, call: ast.Call, scope: Scope, depth: int) -> None:
        bound = arguments(self._names, call, scope, function) if isinstance(function, Function) else None
        names = [name for name, argument in (bound or {}).items() if argument is node]
        if names and isinstance(function, Function):
            self._go(function.bindings[names[0]][0].node, function, depth)
        else:
            self.fate.escapes = True

    def _result(self, scope: Scope, depth: int) -> None:
        if scope is self._maker:
            self._returned.append(depth)
        elif isinstance(scope, Function) and not scope.is_decorated("property"):
            for call, caller in self._graph.callers.of(scope):
                self._go(call, caller, depth)
            self.fate.escapes |= not self._callees.has_all_callers(scope)
        else:
            self.fate.escapes = True

    def _keep(self) -> None:
        """The container outlives the call that made it, so what the callers do with the result matters here."""
        if maker := self._maker:
            self._maker = None
            for depth in self._returned:
                self._result(maker, depth)


def only_reads(callee: Referent, call: ast.Call) -> bool:
    """Whether outside code takes the numbers or Tensors out of a container, and leaves it alone."""
    name = outside_name(callee)
    if name in ("mindspore.Tensor", "mindspore.tensor", "numpy.array", "numpy.asarray") or builds_operator(callee):
        return True
    if operation := framework.operation(name):
        # Dropout gives its input back outside training, and a layer with no listed effect may wrap any Cell.
        api = catalog.find(name)
        if "dropout" in operation or (framework.is_cell(name) and not (api and api.is_pure_call(call))):
            return False
        return operation not in HAND_BACK and not GIVE_PYTHON.fullmatch(operation) and name != SEQUENTIAL
    if not name:
        return last_name(call.func) in ARRAY_ATTRIBUTES | TENSOR_ATTRIBUTES | RESHAPES
    api = catalog.find(name)
    return api is not None and api.result not in ("", "list", "dict")
