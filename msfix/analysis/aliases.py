"""Whether a list or dict can be reached by more than one name."""

import ast

from ..graph.scopes import Binding
from . import operations
from .code import Code
from .control import may_follow
from .values import Kind

_COPYING_BUILTINS = {"len", "sum", "min", "max", "any", "all", "isinstance", "print", "list", "tuple", "sorted", "dict"}


def access_path(node: ast.expr) -> tuple[ast.expr, list[ast.expr]]:
    """`a[i][j]` as `a` and `[i, j]`."""
    keys: list[ast.expr] = []
    while isinstance(node, ast.Subscript) and not isinstance(node.slice, ast.Slice):
        keys.insert(0, node.slice)
        node = node.value
    return node, keys


def shared_at(code: Code, container: ast.expr) -> ast.AST | None:
    """A place through which other code may hold a container such as `a` or `a[i]`, or None if there is none."""
    root, keys = access_path(container)
    if not isinstance(root, ast.Name) or not code.flow.is_local(root) or root.id in code.flow.captured:
        return root
    depth = len(keys)
    for binding in origins(code, root):
        made_here = binding.value and is_fresh(code, binding.value, depth) and _has_one_target(binding)
        if not (made_here or _keeps_ownership(code, binding, depth)):
            return binding.node
        for use in code.flow.uses(binding):
            if may_follow(code.scope, use, container) and use is not root and _leaks(code, use, depth, container):
                return use
    return None


def origins(code: Code, name: ast.Name) -> list[Binding]:
    """The bindings that a variable may have, and those that `+=` extends to make them."""
    found = code.flow.reaching(name)
    for binding in found:
        if isinstance(binding.statement, ast.AugAssign) and isinstance(binding.node, ast.Name):
            found += [earlier for earlier in code.flow.reaching(binding.node) if earlier not in found]
    return found


def _has_one_target(binding: Binding) -> bool:
    return not isinstance(binding.statement, ast.Assign) or len(binding.statement.targets) == 1


def _keeps_ownership(code: Code, binding: Binding, depth: int) -> bool:
    is_keywords = isinstance(binding.node, ast.arg) and binding.node is code.function.node.args.kwarg
    return depth == 0 and (is_keywords or isinstance(binding.statement, ast.AugAssign))


def is_fresh(code: Code, value: ast.expr, depth: int = 0) -> bool:
    """Whether an expression makes a new container, whose own containers are new too, down to `depth`."""
    match value:
        case ast.List(parts) | ast.Dict(_, parts):
            pass
        case ast.ListComp(part) | ast.DictComp(_, part):
            parts = [part]
        case ast.BinOp() | ast.Subscript(_, ast.Slice()):
            return depth == 0 and not code.values(value).may_be(Kind.TENSOR)
        case ast.Call(ast.Attribute(_, "copy")):
            return depth == 0
        case _:
            return depth == 0 and code.builtin(value) in ("list", "dict", "sorted")
    return depth == 0 or all(is_fresh(code, part, depth - 1) or _holds_nothing(code, part) for part in parts)


def _holds_nothing(code: Code, value: ast.expr) -> bool:
    return code.values(value).are(Kind.TENSOR, Kind.INT, Kind.FLOAT, Kind.BOOL, Kind.STRING, Kind.NONE)


def _leaks(code: Code, use: ast.AST, depth: int, container: ast.expr) -> bool:
    """Whether a read of the variable hands out the container that lies `depth` levels inside it."""
    parent = code.parent(use)
    match parent:
        case ast.Subscript(owner, key, context) if owner is use:
            if depth == 0 or isinstance(context, ast.Del):
                return False
            if isinstance(context, ast.Store):
                store = code.parent(parent)
                return not (isinstance(store, ast.Assign) and is_fresh(code, store.value, depth - 1))
            return isinstance(key, ast.Slice) or _leaks(code, parent, depth - 1, container)
        case ast.Compare() | ast.UnaryOp() | ast.If() | ast.While() | ast.Return():
            return False
        case ast.Call() if code.builtin(parent) == "len":
            return False
        case _ if depth:
            return True
        case ast.BinOp() | ast.Starred() | ast.AugAssign() | ast.comprehension() | ast.Assign([ast.Tuple()]):
            return False
        case ast.For():
            return code.scope.contains(parent, container)
        case ast.Attribute(_, "keys" | "values" | "items"):
            return _leaks(code, code.parent(parent), 0, container)
        case ast.Attribute(_, method):
            return method not in operations.MUTATING_METHODS | operations.READING_METHODS
        case ast.Call():
            return not (code.builtin(parent) in _COPYING_BUILTINS or code.operation(parent))
    return True
