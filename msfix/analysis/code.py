"""The view of one scope that a rule is given."""

import ast
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import Self, TypeVar

from ..graph.names import Instance, Referent
from ..graph.scopes import Binding, Class, Function, N, Scope
from . import certainty, conditions, effects
from .control import conditions_around
from .facts import Facts
from .flow import Flow
from .guards import ARRAY_ATTRIBUTES, TENSOR_ATTRIBUTES
from .values import Kind, Values

T = TypeVar("T")


class Code:
    """A function, class or module, with the shared analyses. Each is worked out when it is first asked for."""

    def __init__(self, facts: Facts, scope: Scope) -> None:
        self.facts = facts
        self.graph = facts.graph
        self.names = facts.names
        self.scope = scope
        self.source = scope.module.source

    def at(self, scope: Scope) -> Self:
        return type(self)(self.facts, scope)

    @property
    def function(self) -> Function:
        assert isinstance(self.scope, Function)
        return self.scope

    @property
    def owner(self) -> Class | None:
        """The class around this code."""
        return next((scope for scope in self.scope.enclosing() if isinstance(scope, Class)), None)

    @property
    def flow(self) -> Flow:
        return self.facts.flow(self.scope)

    def once(self, analysis: "Callable[[Code], T]") -> T:
        """What an analysis gives for this scope. It runs on the first call only."""
        return self.facts.kept(analysis, self.scope, lambda: analysis(Code(self.facts, self.scope)))

    def nodes(self, *kinds: type[N]) -> list[N]:
        return self.scope.nodes(*kinds)

    def parent(self, node: ast.AST) -> ast.AST:
        return self.scope.parent_of(node)

    def likely(self, node: ast.expr) -> Values:
        """What an expression probably is, on evidence of any strength."""
        return self.facts.of(node, self.scope)

    def likely_held(self, bindings: Iterable[Binding]) -> Values:
        return self.facts.held(bindings)

    def is_certain(self, node: ast.AST) -> bool:
        """Whether the compiler must meet a node. Behind a flag that may be false it need not."""
        return certainty.is_certain(self, node)

    def is_pure(self, *nodes: ast.AST) -> bool:
        """Whether some code is known to have no effect."""
        return effects.side_effect(self, nodes) is None

    def is_stable(self, node: ast.expr) -> bool:
        """Whether no call can change what an expression gives."""
        return effects.is_stable(self, node)

    def resolve(self, node: ast.AST) -> list[Referent]:
        return self.facts.resolve(node, self.scope)

    def external(self, node: ast.AST) -> str:
        """The canonical name of the outside thing that an expression is, such as "numpy.abs", or ""."""
        return self.facts.external(node, self.scope)

    def builtin(self, call: ast.AST) -> str:
        """The name of the builtin that a node calls, or ""."""
        name = self.external(call.func) if isinstance(call, ast.Call) and isinstance(call.func, ast.Name) else ""
        return name.removeprefix("builtins.") if name.startswith("builtins.") else ""

    def callee(self, call: ast.Call) -> Function | None:
        """The one function of the project that a call runs."""
        match self.callees(call):
            case [Function() as function]:
                return function
        return None

    def callees(self, call: ast.Call) -> list[Referent]:
        """All that a call may run. An Expression among them stands for something that cannot be read."""
        return self.facts.callees.of(call.func, self.scope)

    def call_of(self, node: ast.AST) -> ast.Call | None:
        """The call that has a node as its function."""
        parent = self.parent(node)
        return parent if isinstance(parent, ast.Call) and parent.func is node else None

    def is_elif(self, statement: ast.AST) -> bool:
        return isinstance(statement, ast.If) and self.source.text.startswith("elif", self.source.span(statement)[0])

    def operation(self, call: ast.Call) -> str:
        """The MindSpore operation that a call runs, as a function, Primitive, layer or Tensor method, or ""."""
        found, method = self.names.operation(call, self.scope), call.func
        if found or not isinstance(method, ast.Attribute) or self.external(method) or self.own_attribute(method):
            return found
        is_method = method.attr in ARRAY_ATTRIBUTES | TENSOR_ATTRIBUTES or self.likely(method.value).may_be(Kind.TENSOR)
        return method.attr.replace("_", "") if is_method and not self.names.callees(call, self.scope) else ""

    def is_cell(self, node: ast.AST) -> bool:
        """Whether an expression may be an instance of a Cell."""
        return any(isinstance(each, Instance) and self.names.is_cell(each.maker) for each in self.resolve(node))

    def may_define(self, node: ast.AST, method: str) -> bool:
        """Whether an expression may be an instance of a class that has a method of the project's by some name."""
        instances = (each for each in self.resolve(node) if isinstance(each, Instance))
        return any(isinstance(found, Function) for each in instances for found in self.names.attribute(each, method))

    def own_attribute(self, node: ast.AST) -> str:
        """The `name` of `self.name`, or ""."""
        if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name):
            owners = self.resolve(node.value)
            return node.attr if all(isinstance(each, Instance) and not each.call for each in owners) else ""
        return ""

    def is_tensor_test(self, test: ast.expr) -> bool:
        """Whether a condition is decided as the graph runs, and not by the compiler."""
        return conditions.is_tensor_test(self, test)

    def is_tensor_count(self, test: ast.expr, moved: Collection[str]) -> bool:
        """Whether a condition asks if a Tensor has reached zero. A name that is `moved` each round is no flag."""
        return conditions.is_tensor_count(self, test, moved)

    def tensor_bound(self, loop: ast.While) -> ast.expr | None:
        """The condition on a Tensor that ends a loop."""
        return conditions.tensor_bound(self, loop)

    def tensor_tests_around(self, node: ast.AST) -> Iterator[ast.expr]:
        return filter(self.is_tensor_test, conditions_around(self.scope, node))

    def assumption(self, test: ast.expr) -> str:
        """A sentence for a finding that rests on taking a parameter for a Tensor, or ""."""
        if not self.likely(test).assumed:
            return ""
        names = (node for node in ast.walk(test) if isinstance(node, ast.Name) and self.likely(node).assumed)
        return next((f" This takes `{name.id}` for a Tensor." for name in names), " This takes the inputs for Tensors.")

    def quote(self, node: ast.AST) -> str:
        """A node's text in backticks, short enough for a message."""
        text = " ".join(self.source.segment(node).split())
        return f"`{text if len(text) <= 50 else text[:47] + '...'}`"
