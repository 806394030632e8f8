"""What a Tensor is beyond its value: a Parameter, a view, or one that lives on after its function has returned."""

import ast
from collections.abc import Callable, Iterator

from ..graph.calls import arguments
from ..graph.framework import words
from ..graph.referents import Expression, Instance
from ..graph.scopes import Binding, Function
from .aliases import origins
from .code import Code
from .control import choices
from .values import Kind

# These never give their operand back, or a view of it.
_CALCULATIONS = words(
    "dense linear conv1d conv2d conv3d embedding layernorm matmul batchmatmul bmm softmax logsoftmax sigmoid tanh exp "
    "log sqrt abs square sum mean argmax argmin concat cat stack where select zeros ones zeroslike oneslike arange "
    "relu add sub mul div maximum minimum max min rnncell grucell lstmcell"
)
# These give memory of its own. Some calculations do not, since they end with a reshape.
_MAKERS = words("zeros ones zeroslike oneslike full fill eye arange rand randn standardnormal copy clone")
_WRAPPERS = ("mindspore.Tensor", "mindspore.tensor", "mindspore.Parameter")
_DESCRIPTIONS = words("shape ndim dtype size")


def is_calculation(code: Code, call: ast.Call) -> bool:
    return code.operation(call) in _CALCULATIONS and code.is_pure(call)


def may_be_parameter(code: Code, node: ast.expr) -> bool:
    """A Parameter is a Tensor too, so neither an annotation nor a run rules one out. Only a calculation does."""
    return _loses_track(code, node, _sources)


def may_be_view(code: Code, node: ast.expr) -> bool:
    """Whether a Tensor may lie in another's memory, as a row does, and a Parameter that is made of one."""
    return _loses_track(code, node, _memory_sources)


def _loses_track(code: Code, node: ast.expr, follow: Callable[[Code, ast.expr], Iterator[Expression | None]]) -> bool:
    pending = [Expression(node, code.scope)]
    for each, scope in pending:
        for source in follow(code.at(scope), each) if isinstance(each, ast.expr) else [None]:
            if source is None:
                return True
            if source not in pending:
                pending.append(source)
    return False


def _sources(code: Code, node: ast.expr) -> Iterator[Expression | None]:
    """The expressions whose Tensor this one may hand on as it is. None stands for one that cannot be followed."""
    found = code.likely(node)
    if found.is_known and not found.may_be(Kind.TENSOR):
        return
    match node:
        case ast.UnaryOp(ast.UAdd(), operand) | ast.Attribute(operand, "T"):
            yield Expression(operand, code.scope)
        case ast.BinOp() | ast.Compare() | ast.UnaryOp():
            pass
        case ast.Subscript(whole, index) if code.likely(whole).is_tensor:
            if _may_take_all(code, index):
                yield Expression(whole, code.scope)
        case ast.IfExp():
            yield from (Expression(each, code.scope) for each in choices(node))
        case ast.Name() if code.flow.is_local(node):
            yield from (source for binding in origins(code, node) for source in _given(code, binding))
        case ast.Call() if not is_calculation(code, node):
            yield from _results(code, node)
        case ast.Call():
            pass
        case _:
            yield None


def _memory_sources(code: Code, node: ast.expr) -> Iterator[Expression | None]:
    """The expressions that must be no views for this one to be none. None stands for one that may be."""
    found = code.likely(node)
    if found.is_known and (not found.may_be(Kind.TENSOR) or found.is_a("ndarray")):
        return
    match node:
        case ast.BinOp(_, ast.Add() | ast.Sub() | ast.Mult() | ast.Div()):
            pass
        case ast.Name() if code.flow.is_local(node):
            yield from (source for binding in origins(code, node) for source in _given(code, binding))
        case ast.Name() | ast.Attribute():
            for each in code.facts.callees.referents(node, code.scope):
                if isinstance(each, Instance) and each.call:
                    yield Expression(each.call, each.scope)
                else:
                    yield each if isinstance(each, Expression) and each.node is not node else None
        case ast.Call(function, [data, *_]) if code.external(function) in _WRAPPERS:
            yield Expression(data, code.scope)
        case ast.Call(function) if code.external(function) == "mindspore.initializer":
            pass
        case ast.Call() if code.operation(node) in _MAKERS or _is_from_numpy(code, node):
            pass
        case _:
            yield None


def _is_from_numpy(code: Code, node: ast.expr) -> bool:
    """Whether an expression is a call of NumPy, or of methods on what that gives."""
    match node:
        case ast.Call(function) if code.external(function).startswith("numpy."):
            return True
        case ast.Call(ast.Attribute(owner)):
            return _is_from_numpy(code, owner)
    return False


def _may_take_all(code: Code, index: ast.expr) -> bool:
    """`w[...]` and `w[:, :length]` may be `w` itself."""
    parts = index.elts if isinstance(index, ast.Tuple) else [index]
    return not any(code.likely(each).are(Kind.INT, Kind.TENSOR) for each in parts if not isinstance(each, ast.Slice))


def _given(code: Code, binding: Binding) -> Iterator[Expression | None]:
    if isinstance(binding.node, ast.arg):
        given, is_complete = code.facts.callees.arguments(binding.node, code.function)
        yield from given if is_complete else [None]
    elif not isinstance(binding.statement, ast.AugAssign):
        yield Expression(binding.value, code.scope) if binding.value else None


def _results(code: Code, call: ast.Call) -> Iterator[Expression | None]:
    """An operation that has nothing to do, such as a cast to the same dtype, gives its operand back."""
    if code.operation(call):
        is_method = isinstance(call.func, ast.Attribute) and not code.names.operation(call, code.scope)
        operands = [vars(call.func)["value"]] if is_method else call.args[:1] or [each.value for each in call.keywords]
        yield from (Expression(each, code.scope) for each in operands)
    elif callee := code.callee(call):
        body = callee.node.body
        values = [body] if isinstance(body, ast.expr) else [each.value for each in callee.nodes(ast.Return)]
        yield from (Expression(value, callee) for value in values if value)
    elif code.external(call.func) not in ("mindspore.Tensor", "mindspore.tensor"):
        yield None


def may_outlive(code: Code, node: ast.expr, asked: set[ast.AST] | None = None) -> bool:
    """Whether a Tensor, or a view of it, may be returned or stored."""
    asked = set() if asked is None else asked
    if node in asked:
        return False
    asked.add(node)
    match user := code.parent(node):
        case ast.Compare() | ast.UnaryOp() | ast.If() | ast.While():
            return False
        case ast.BinOp() | ast.AugAssign() if not _may_be_container(code, node):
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


def _may_be_container(code: Code, node: ast.expr) -> bool:
    """`+` on a tuple or a list keeps its items."""
    return code.likely(node).may_be(Kind.SEQUENCE, Kind.DICT, Kind.UNKNOWN)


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
