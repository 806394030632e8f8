"""Whether code may be skipped, repeated or moved without anyone noticing."""

import ast
from collections.abc import Iterable, Iterator

from ..graph.scopes import COMPREHENSIONS, Function, Scope
from . import operations
from .code import Code
from .values import NUMBERS, Kind

MAX_CALL_DEPTH = 8


def side_effect(code: Code, nodes: Iterable[ast.AST], harmless: Iterable[Scope] = ()) -> ast.AST | None:
    """The first node that may change state or draw random numbers. Calls of `harmless` functions are passed over."""
    seen = frozenset(harmless)
    return next((node for node in _evaluated(nodes) if _has_effect(code, node, seen)), None)


def is_pure(code: Code, *nodes: ast.AST) -> bool:
    return side_effect(code, nodes) is None


def is_stable(code: Code, node: ast.expr) -> bool:
    """Whether no call can change what an expression gives: it is a literal, a variable or a fixed attribute."""
    if isinstance(node, ast.Attribute):
        stores = code.names.field_bindings(code.owner, node.attr) if code.owner and code.own_attribute(node) else []
        return all(store.scope.name == "__init__" for store in stores) and is_stable(code, node.value)
    if isinstance(node, ast.Name):
        return not any(node.id in code.scope.child(inner).outer_names for inner in code.scope.definitions)
    return isinstance(node, ast.Constant)


def _evaluated(nodes: Iterable[ast.AST]) -> Iterator[ast.AST]:
    pending = list(nodes)[::-1]
    while pending:
        node = pending.pop()
        yield node
        if not isinstance(node, ast.Lambda | ast.FunctionDef):
            pending += list(ast.iter_child_nodes(node))[::-1]


def _has_effect(code: Code, node: ast.AST, seen: frozenset[Scope]) -> bool:
    match node:
        case ast.Attribute(ctx=ast.Store() | ast.Del()) | ast.Global() | ast.Nonlocal() | ast.With() | ast.Await():
            return True
        case ast.Subscript(container, ctx=ast.Store() | ast.Del()):
            return not _is_own(code, container)
        case ast.AugAssign(target):
            return not (code.values(target).are(*NUMBERS, Kind.STRING) or _is_own(code, target))
        case ast.Call():
            return _call_has_effect(code, node, seen)
    return False


def _is_own(code: Code, node: ast.expr) -> bool:
    """Whether a variable holds an object that the function made itself."""
    bindings = code.flow.reaching(node) if isinstance(node, ast.Name) else []
    made = (ast.List, ast.Dict, ast.Constant, ast.BinOp, *COMPREHENSIONS)
    return bool(bindings) and all(isinstance(b.value, made) or isinstance(b.statement, ast.AugAssign) for b in bindings)


def _call_has_effect(code: Code, call: ast.Call, seen: frozenset[Scope]) -> bool:
    if functions := code.names.callees(call, code.scope):
        return any(_function_has_effect(code, function, seen) for function in functions if function not in seen)
    if isinstance(call.func, ast.Attribute) and not code.external(call.func):
        method = call.func.attr
        if method in operations.MUTATING_METHODS or method.endswith("_") or method.startswith(("set_", "assign")):
            return not _is_own(code, call.func.value)
        if method in operations.READING_METHODS and not code.own_attribute(call.func):
            return False
    if operation := code.operation(call):
        return bool(operations.IMPURE.fullmatch(operation)) and operation != "stopgradient"
    name = code.external(call.func)
    is_calculation = name.startswith(("math.", "numpy.")) and ".random" not in name
    return not (is_calculation or name == "mindspore.Tensor" or code.builtin(call) in operations.PURE_BUILTINS)


def _function_has_effect(code: Code, function: Function, seen: frozenset[Scope]) -> bool:
    body = [function.node.body] if isinstance(function.node, ast.Lambda) else function.body
    return len(seen) > MAX_CALL_DEPTH or side_effect(code.at(function), body, seen | {function}) is not None
