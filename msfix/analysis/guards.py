"""What the code around a variable shows of it: the tests that guard a read, and uses that only a Tensor survives."""

import ast
from collections.abc import Iterator
from functools import cached_property

from ..graph.framework import words
from ..graph.names import Names
from ..graph.scopes import Binding, Scope
from .annotations import declared
from .control import always_runs_with, end_position, position
from .evidence import PROVED
from .flow import Flow
from .values import NONE, Kind, Values, join

# Of all that graph code handles, only a Tensor has these, or may be the first operand of these.
TENSOR_ATTRIBUTES = words("asnumpy expand_dims unsqueeze masked_fill permute broadcast_to gather_elements")
_TENSOR_OPERATIONS = words(
    "dense linear conv1d conv2d conv3d conv2dtranspose embedding layernorm batchnorm1d batchnorm2d groupnorm maxpool2d "
    "avgpool2d matmul batchmatmul bmm transpose softmax logsoftmax"
)
# A NumPy array has these as well, but the compiler takes no array for an input.
ARRAY_ATTRIBUTES = words(
    "shape ndim dtype T sum mean std var max min prod all any argmax argmin cumsum astype reshape view transpose "
    "swapaxes squeeze flatten ravel clip abs square sqrt exp log pow"
)


class Guards:
    def __init__(self, names: Names, flow: Flow) -> None:
        self.names = names
        self.flow = flow
        self.scope: Scope = flow.scope

    def needs_tensor(self, use: ast.expr, is_input: bool) -> bool:
        """Whether what is done with a value raises unless it is a Tensor."""
        match self.scope.parent_of(use):
            case ast.Attribute(_, name):
                return name in TENSOR_ATTRIBUTES or (is_input and name in ARRAY_ATTRIBUTES)
            case ast.BinOp(_, ast.MatMult()):
                return is_input
            case ast.Call(_, [first, *_]) as call if first is use:
                is_numpy_style = self.names.external(call.func, self.scope).startswith("mindspore.numpy.")
                return self.names.operation(call, self.scope) in _TENSOR_OPERATIONS and not is_numpy_style
        return False

    def is_tensor(self, binding: Binding, is_input: bool) -> bool:
        """Whether each run that makes a binding goes on to a use that only a Tensor survives."""
        return any(
            self.needs_tensor(use, is_input) and always_runs_with(self.scope, binding.statement, use)
            for use in self.flow.uses(binding)
        )

    def asks_about(self, name: str) -> bool:
        """Whether some condition tests a variable's type."""
        return name in self._choices

    def narrowed(self, values: Values, binding: Binding, use: ast.Name) -> Values:
        """What is left of a binding's values after the tests on the way to a read."""
        for choice in self._choices.get(use.id, ()):
            if (outcome := self._outcome(choice, binding, use)) is not None:
                for test, holds in implied(choice.test, outcome):
                    values = self._tested(values, test, holds, use.id)
        return values

    @cached_property
    def _choices(self) -> dict[str, list[ast.If | ast.IfExp]]:
        """For each variable, the conditions that ask for its type."""
        found: dict[str, list[ast.If | ast.IfExp]] = {}
        choices: list[ast.If | ast.IfExp] = [*self.scope.nodes(ast.If), *self.scope.nodes(ast.IfExp)]
        for choice in choices:
            tests = (test for outcome in (True, False) for test, _ in implied(choice.test, outcome))
            for name in set(map(_subject, tests)) - {""}:
                found.setdefault(name, []).append(choice)
        return found

    def _outcome(self, choice: ast.If | ast.IfExp, binding: Binding, use: ast.Name) -> bool | None:
        """How a condition came out on every path from a binding to a read, if all paths pass it and agree."""
        if position(binding.node) > position(choice) or self.scope.contains(choice, binding.node):
            return None
        path = [use, *self.scope.ancestors(use)]
        if choice in path:
            side = path[path.index(choice) - 1]
            in_body = side is choice.body if isinstance(choice, ast.IfExp) else side in choice.body
            return None if side is choice.test else in_body
        if isinstance(choice, ast.IfExp) or position(use) < end_position(choice):
            return None
        block = self.scope.block_of(choice)
        if not any(isinstance(each, ast.stmt) and self.scope.block_of(each) is block for each in path[:-1]):
            return None
        if binding not in self.flow.after(choice.body[-1], use.id):
            return False
        return True if choice.orelse and binding not in self.flow.after(choice.orelse[-1], use.id) else None

    def _tested(self, values: Values, test: ast.expr, holds: bool, name: str) -> Values:
        match test:
            case _ if _subject(test) != name:
                return values
            case ast.Compare(_, [op]):
                return _only(values, NONE, holds == isinstance(op, ast.Is))
            case ast.Call(function, [_, types]) if self.names.external(function, self.scope) == "builtins.isinstance":
                listed = types.elts if isinstance(types, ast.Tuple) else [types]
                allowed = join(declared(self.names, each, self.scope) for each in listed)
                return _only(values, allowed, holds) if allowed.is_known else values
        return values


def implied(test: ast.expr, outcome: bool) -> Iterator[tuple[ast.expr, bool]]:
    """The simple tests whose outcome follows from that of a condition."""
    match test:
        case ast.UnaryOp(ast.Not(), operand):
            yield from implied(operand, not outcome)
        case ast.BoolOp(connective, parts):
            if isinstance(connective, ast.And) == outcome:
                for part in parts:
                    yield from implied(part, outcome)
        case _:
            yield test, outcome


def _subject(test: ast.expr) -> str:
    """The variable of `x is None` or `isinstance(x, ...)`, or ""."""
    match test:
        case ast.Compare(ast.Name(name), [ast.Is() | ast.IsNot()], [ast.Constant(None)]):
            return name
        case ast.Call(ast.Name("isinstance"), [ast.Name(name), _]):
            return name
    return ""


def _only(values: Values, types: Values, holds: bool) -> Values:
    """The values that are of some types, or those that are not."""
    if not holds:
        excluded = {(each.kind, each.type) for each in types}
        return Values(value for value in values if excluded.isdisjoint({(value.kind, value.type), (value.kind, "")}))
    kinds = {each.kind for each in types} | ({Kind.BOOL} if types.may_be(Kind.INT) else set())
    kept = [value._replace(basis=PROVED) for value in values if value.kind in kinds]
    if not values or (values.is_known and values.basis == PROVED):
        return Values(kept)
    # The test is better evidence than a guess.
    return join([kept, (each for each in types if all(each.kind is not value.kind for value in kept))])
