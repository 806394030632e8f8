"""What a Tensor is beyond its value: a Parameter, or a view that lives on after its function has returned."""

import ast

from ..graph.calls import arguments
from ..graph.framework import words
from ..graph.scopes import Binding, Function
from .code import Code
from .evidence import PROVED

# These never give their operand back, or a view of it.
_CALCULATIONS = words(
    "dense linear conv1d conv2d conv3d embedding layernorm matmul batchmatmul bmm softmax logsoftmax sigmoid tanh exp "
    "log sqrt abs square sum mean argmax argmin concat cat stack where select zeros ones zeroslike oneslike arange "
    "relu add sub mul div maximum minimum max min rnncell grucell lstmcell"
)
_DESCRIPTIONS = words("shape ndim dtype size")


def is_calculation(code: Code, call: ast.Call) -> bool:
    return code.operation(call) in _CALCULATIONS and code.is_pure(call)


def may_be_parameter(code: Code, node: ast.expr) -> bool:
    """A Parameter is a Tensor too, so neither an annotation nor a run rules one out."""
    if isinstance(node, ast.BinOp | ast.Compare | ast.UnaryOp):
        return False
    found = code.likely(node)
    if isinstance(node, ast.Call) and code.operation(node):
        return any(value.type == "Parameter" for value in found)
    if not found.is_known or any(value.type == "Parameter" for value in found):
        return True
    if not isinstance(node, ast.Name) or not code.flow.is_local(node):
        return found.basis != PROVED
    pending = code.flow.reaching(node)
    for binding in pending:
        if isinstance(binding.value, ast.Name):
            pending += [each for each in code.flow.reaching(binding.value) if each not in pending]
    return any(_may_hold_parameter(code, binding) for binding in pending)


def _may_hold_parameter(code: Code, binding: Binding) -> bool:
    if isinstance(binding.node, ast.arg):
        given, is_complete = code.facts.callees.arguments(binding.node, code.function)
        return not is_complete or not all(code.facts.of(node, scope).is_surely_tensor for node, scope in given)
    if binding.value and not isinstance(binding.value, ast.Name):
        return may_be_parameter(code, binding.value)
    return not binding.value and code.likely_held([binding]).basis != PROVED


def may_outlive(code: Code, node: ast.expr, asked: set[ast.AST] | None = None) -> bool:
    """Whether a Tensor, or a view of it, may be returned or stored."""
    asked = set() if asked is None else asked
    if node in asked:
        return False
    asked.add(node)
    match user := code.parent(node):
        case ast.BinOp() | ast.Compare() | ast.UnaryOp() | ast.AugAssign() | ast.If() | ast.While():
            return False
        case ast.Attribute(_, name) if name in _DESCRIPTIONS:
            return False
        case ast.Subscript(whole) if whole is not node:
            return False
        case ast.Assign([ast.Name(name) as target]):
            bindings = [each for each in code.scope.bindings[name] if each.node is target]
            return _may_outlive_in(code, name, bindings, asked)
        case ast.Call() | ast.keyword():
            call = code.parent(user) if isinstance(user, ast.keyword) else user
            if isinstance(call, ast.Call):
                return _may_give_back(code, call, node) and may_outlive(code, call, asked)
        case ast.expr():
            return may_outlive(code, user, asked)
    return True


def _may_outlive_in(code: Code, name: str, bindings: list[Binding], asked: set[ast.AST]) -> bool:
    uses = (use for binding in bindings for use in code.flow.uses(binding))
    return name in code.flow.captured | code.scope.outer_names or any(may_outlive(code, use, asked) for use in uses)


def _may_give_back(code: Code, call: ast.Call, argument: ast.expr) -> bool:
    callee = code.callee(call)
    if not isinstance(callee, Function) or code.graph.is_recursive(callee):
        return not is_calculation(code, call)
    bound = arguments(code.names, call, code.scope, callee) or {}
    name = next((name for name, value in bound.items() if value is argument), None)
    return name is None or _may_outlive_in(code.at(callee), name, callee.bindings[name][:1], set())
