"""Which conditions the graph decides as it runs, and which the compiler decides beforehand."""

import ast
from collections.abc import Collection
from typing import TYPE_CHECKING

from ..graph.referents import made_by
from ..graph.scopes import Binding
from .annotations import declared
from .control import is_endless, names_bound, simple_tests, ways_out
from .values import Kind

if TYPE_CHECKING:
    from .code import Code


def is_tensor_test(code: "Code", test: ast.expr) -> bool:
    return any(_is_on_tensor(code, each) for each in simple_tests(test))


def _is_on_tensor(code: "Code", test: ast.expr) -> bool:
    if _is_flag(code, test) or _rests_on_sizes(code, test):
        return False
    found = code.likely(test)
    if isinstance(test, ast.Compare | ast.BinOp):
        return found.may_be(Kind.TENSOR)
    # A bare value in a test is far more often a Python flag than a Tensor.
    return found.may_be(Kind.TENSOR) and not (found.assumed or found.may_be(Kind.BOOL))


def is_tensor_count(code: "Code", test: ast.expr, moved: Collection[str]) -> bool:
    name = test.operand if isinstance(test, ast.UnaryOp) else test
    return isinstance(name, ast.Name) and name.id in moved and code.likely(name).may_be(Kind.TENSOR)


def tensor_bound(code: "Code", loop: ast.While) -> ast.expr | None:
    if is_tensor_test(code, loop.test) or is_tensor_count(code, loop.test, names_bound(loop.body)):
        return loop.test
    if not is_endless(loop):
        return None
    tests = (test for each in ways_out(loop) for test in code.tensor_tests_around(each))
    return next((test for test in tests if code.scope.contains(loop, test)), None)


def _is_flag(code: "Code", test: ast.expr) -> bool:
    """Whether a test is a bare parameter that is not declared to be a Tensor, or a setting that stands in for it."""
    if not isinstance(test, ast.Name):
        return False
    bindings = code.scope.lookup(test.id)
    parameters = [each.node for each in bindings if isinstance(each.node, ast.arg)]
    if not parameters or declared(code.names, parameters[0].annotation, code.scope).is_tensor:
        return False
    values = (each.value for each in bindings if each.node not in parameters)
    return all(value and _is_fallback(code, value, test.id) for value in values)


def _is_fallback(code: "Code", value: ast.expr, name: str) -> bool:
    """As in `use_cache if use_cache is not None else self.use_cache`."""
    match value:
        case ast.IfExp(_, body, orelse):
            return _is_fallback(code, body, name) and _is_fallback(code, orelse, name)
        case ast.BoolOp(_, choices):
            return all(_is_fallback(code, choice, name) for choice in choices)
        case ast.Name() if value.id == name:
            return True
    return _rests_on_sizes(code, value)


def _rests_on_sizes(code: "Code", test: ast.expr) -> bool:
    """Whether a test goes back to sizes, counters and settings alone, as `n > self.limit` does after `n = len(x)`."""
    pending, seen = [test], set[Binding]()
    while pending:
        match node := pending.pop():
            case ast.Compare(_, [ast.Is() | ast.IsNot() | ast.In() | ast.NotIn()]) | ast.Constant():
                pass
            case ast.Compare(_, _, [ast.Constant(str())]):
                pass
            case ast.Compare(left, _, [right]) | ast.BinOp(left, _, right) | ast.IfExp(_, left, right):
                pending += [left, right]
            case ast.Subscript(inner) | ast.UnaryOp(_, inner):
                pending.append(inner)
            case ast.Tuple(parts) | ast.BoolOp(_, parts):
                pending += parts
            case ast.Name() if code.flow.is_local(node):
                bindings = [each for each in code.flow.reaching(node) if each not in seen]
                seen.update(bindings)
                if not all(inputs := list(map(_inputs, bindings))):
                    return False
                pending += (each for found in inputs for each in found)
            case ast.Attribute() if not any(made_by(each).startswith("mindspore.") for each in code.resolve(node)):
                pass
            case _ if code.builtin(node) not in ("len", "isinstance", "hasattr", "range"):
                return False
    return True


def _inputs(binding: Binding) -> list[ast.expr]:
    """The expressions that a binding's value is made from. A parameter has none."""
    match binding.statement:
        case ast.AugAssign(target, _, value):
            return [target, value]
        case ast.Assign(_, value) | ast.For(_, value):
            return [binding.value or value]
    return [binding.value] if binding.value else []
