"""Values that pass through the Python interpreter.

From 2.1 on, the compiler hands what it cannot translate to Python: NumPy, a new object, an attribute that the graph
assigns. The forward pass is right. But no gradient comes back through such a value, and arithmetic on it runs in Python
too, so that the weights beside it lose theirs as well. Without an interpreter the same code fails to compile.
"""

import ast
from collections.abc import Container, Iterator
from typing import NamedTuple

from ..graph import framework
from ..graph.entries import Entry
from ..graph.referents import made_by
from ..graph.scopes import Binding, Class, Function
from .aliases import put_into
from .code import Code
from .control import end_position, may_follow, within
from .values import Kind, Values

TENSOR_MAKERS = ("mindspore.Tensor", "mindspore.tensor")
ARRAY_EXPORTS = ("asnumpy", "numpy")
NUMBER_EXPORTS = ("item", "tolist")
# Arrays and Tensors both have these, and they hold no data.
METADATA = ("shape", "ndim", "size", "dtype")
LIMITS = ("numpy.finfo", "numpy.iinfo")
# The standard library's makers of objects that only hold what they are given.
HOLDERS = (
    "types.SimpleNamespace",
    "argparse.Namespace",
    "collections.OrderedDict",
    "collections.deque",
    "dataclasses.replace",
)
_CALCULATING_BUILTINS = ("float", "int", "abs")


# The way in


def host_function(code: Code, call: ast.Call) -> str:
    """The name of the function of NumPy, `math` or `random` that a call runs, or ""."""
    root = call.func
    while isinstance(root, ast.Attribute):
        root = root.value
    name = code.external(call.func) if isinstance(root, ast.Name) and root.id not in code.scope.bindings else ""
    return name if name.startswith(("numpy.", "math.", "random.")) else ""


def makes_tensor(code: Code, node: ast.AST) -> bool:
    return isinstance(node, ast.Call) and code.external(node.func) in TENSOR_MAKERS


def exported(code: Code, call: ast.Call) -> ast.expr | None:
    """The Tensor that a call hands to NumPy or `math`, or turns into Python numbers."""
    match call:
        case ast.Call(ast.Attribute(tensor, "asnumpy"), []):
            return tensor
        case ast.Call(ast.Attribute(tensor, "numpy" | "item" | "tolist"), []) if code.likely(tensor).is_tensor:
            return tensor
    if host_function(code, call).startswith(("numpy.", "math.")):
        return next((each for each in call.args if code.likely(each).is_tensor), None)
    return None


def is_computed(code: Code, node: ast.expr) -> bool:
    """Whether a value may hold a Tensor that exists only as the graph runs. The compiler folds any other."""
    return _may_hold_tensor(code.likely(node)) and _depends_on_inputs(code, node)


def _may_hold_tensor(values: Values) -> bool:
    items = (value.items for value in values if value.items is not None)
    return values.may_be(Kind.TENSOR, Kind.UNKNOWN) or any(map(_may_hold_tensor, items))


def _depends_on_inputs(code: Code, node: ast.expr) -> bool:
    """Whether an argument, a Parameter or a layer has a part in a value."""
    pending, seen = [node], set[Binding]()
    for source in pending:
        parts = list(_parts_with_data(source))
        if any(_is_weighted(code, each) for each in parts if isinstance(each, ast.Attribute)):
            return True
        for name in (each for each in parts if isinstance(each, ast.Name)):
            home = code.scope.home_of(name.id)
            if not isinstance(home, Function) or name.id == home.receiver:
                continue
            for binding in set(code.flow.reaching(name) or home.bindings[name.id]) - seen:
                if isinstance(binding.node, ast.arg) or home is not code.scope:
                    return True
                seen.add(binding)
                pending += [binding.value] if binding.value else _own_expressions(binding.statement)
                pending += (each for use in code.flow.uses(binding) for each in put_into(code, use))
    return False


def _parts_with_data(node: ast.AST) -> Iterator[ast.AST]:
    """The nodes of an expression, without those such as `x.shape` and its `x`."""
    pending = [node]
    for part in pending:
        if not (isinstance(part, ast.Attribute) and part.attr in METADATA):
            yield part
            pending += ast.iter_child_nodes(part)


def _is_weighted(code: Code, attribute: ast.Attribute) -> bool:
    if not code.scope.is_self(attribute.value):
        return False
    return code.is_cell(attribute) or "mindspore.Parameter" in map(made_by, code.resolve(attribute))


def _own_expressions(statement: ast.AST) -> list[ast.expr]:
    return [each for each in ast.iter_child_nodes(statement) if isinstance(each, ast.expr)]


# The way through


class Detour(NamedTuple):
    """Calculations that Python does on values of its own, in one function."""

    # The calls that make the first such values, in the order in which they run.
    starts: list[ast.Call]
    # All expressions that give one, the reads of variables among them.
    values: set[ast.expr]

    def ends(self, code: Code) -> list[ast.expr]:
        """The values that are stored, or that go to something other than Python's calculations."""
        return sorted((each for each in self.values if user_of(code, each) not in self.values), key=end_position)


def detour_of_tensor(code: Code, start: ast.Call) -> Detour:
    """What Python does with an exported Tensor, and with the others that it is combined with."""
    return _detour(code, start, [call for call in code.nodes(ast.Call) if exported(code, call)])


def is_on_detour(code: Code, node: ast.expr) -> bool:
    """Whether a value is one that Python has made of an exported Tensor."""
    exports = (call for call in code.nodes(ast.Call) if exported(code, call))
    return any(node in detour_of_tensor(code, call).values for call in exports)


def detour_of_constant(code: Code, start: ast.Call) -> Detour:
    return _detour(code, start, [start])


def numbers_from_tensors(code: Code) -> set[ast.expr]:
    """The Python numbers that exist only as the graph runs: `int(t)`, `float(t)`, `t.item()` and what they give."""
    starts = [call for call in code.nodes(ast.Call) if _gives_number(code, call)]
    return {value for start in starts for value in _detour(code, start, starts).values}


def _gives_number(code: Code, call: ast.Call) -> bool:
    match call:
        case ast.Call(ast.Name("int" | "float"), [tensor]) | ast.Call(ast.Attribute(tensor, "item"), []):
            return code.likely(tensor).is_surely_tensor and is_computed(code, tensor)
    return False


def _detour(code: Code, start: ast.Call, starts: list[ast.Call]) -> Detour:
    links: dict[ast.expr, set[ast.expr]] = {each: set() for each in starts}
    pending = list(links)
    while pending:
        value = pending.pop()
        for follower in _followers(code, value, links):
            if follower not in links:
                links[follower] = set(within(follower, ast.expr)) & links.keys()
                pending.append(follower)
            links[follower].add(value)
            for linked in links[follower]:
                links[linked].add(follower)
    found, pending = set[ast.expr](), [start]
    while pending:
        found.add(value := pending.pop())
        pending += links[value] - found
    return Detour(sorted((each for each in starts if each in found), key=end_position), found)


def _followers(code: Code, value: ast.expr, known: Container[ast.expr]) -> list[ast.expr]:
    """The expressions that are Python's because this one is."""
    match user := user_of(code, value):
        case ast.Assign([ast.Name() as target]):
            return list(_reads_of(code, target))
        case ast.Attribute(_, name) if name not in METADATA:
            return [user]
        case ast.Subscript(whole) if whole is value:
            return [user]
        case ast.UnaryOp(ast.USub() | ast.UAdd() | ast.Invert()):
            return [user]
        case ast.Call(function) if function is value or code.builtin(user) in _CALCULATING_BUILTINS:
            return [user]
        case ast.Call() if host_function(code, user):
            return [user]
        case ast.BinOp() | ast.Compare():
            others = (each for each in _own_expressions(user) if each not in known)
            return [] if any(code.likely(each).is_tensor for each in others) else [user]
    return []


def user_of(code: Code, value: ast.AST) -> ast.AST:
    """The node round a value. For a keyword argument that is the call."""
    parent = code.parent(value)
    return code.parent(parent) if isinstance(parent, ast.keyword) else parent


# The way back


def loses_gradient(code: Code, value: ast.expr) -> bool:
    """Whether a gradient may be asked of something that a value from the interpreter has a part in."""
    return _reaches_result(code, value) and _may_be_differentiated(code)


def _reaches_result(code: Code, value: ast.expr) -> bool:
    """A test, a message and `stop_gradient` take a value no further."""
    pending: list[ast.AST] = [value]
    seen = set(pending)
    for node in pending:
        user = code.parent(node)
        if isinstance(user, ast.Return | ast.Yield) or user is code.scope.node:
            return True
        onward = [each for each in _onward(code, node, user) if each not in seen]
        seen.update(onward)
        pending += onward
    return False


def _onward(code: Code, node: ast.AST, user: ast.AST) -> Iterator[ast.AST]:
    match user:
        case ast.IfExp(test) if test is node:
            pass
        case ast.Call() if code.builtin(user) == "print" or code.operation(user) == "stopgradient":
            pass
        case ast.Assign(targets):
            yield from (read for target in targets for read in _reads_of(code, target))
        case ast.AugAssign(target) | ast.AnnAssign(target) | ast.For(target):
            yield from _reads_of(code, target)
        case ast.Expr(ast.Call(ast.Attribute(container))):
            yield from _reads_of(code, container)
        case ast.NamedExpr(target):
            yield from (user, *_reads_of(code, target))
        case _ if not isinstance(user, ast.stmt):
            yield user


def _reads_of(code: Code, target: ast.expr) -> Iterator[ast.Name]:
    """The reads of variables that may find what is put into a target, such as `a`, `a, b` or `a[i]`."""
    match target:
        case ast.Name(name, ast.Store()):
            bindings = (each for each in code.scope.bindings[name] if each.node is target)
            yield from (read for binding in bindings for read in code.flow.uses(binding))
        case ast.Name(name):
            yield from (read for read in code.flow.reads.get(name, ()) if may_follow(code.scope, target, read))
        case ast.Subscript(inner) | ast.Starred(inner):
            yield from _reads_of(code, inner)
        case ast.Tuple(parts) | ast.List(parts):
            yield from (read for part in parts for read in _reads_of(code, part))


def _may_be_differentiated(code: Code) -> bool:
    """Whether a way leads here from a Cell or a gradient function, and through nothing that has its own gradient."""
    entries = code.graph.entries
    pending = [code.function]
    for function in pending:
        if _has_no_derived_gradient(code, function):
            continue
        if function in entries.differentiated or entries.functions.get(function, Entry.JIT) is not Entry.JIT:
            return True
        callers = dict.fromkeys(scope for _, scope in code.graph.references.get(function, ()))
        pending += (each for each in callers if isinstance(each, Function) and each not in pending)
    return False


def _has_no_derived_gradient(code: Code, function: Function) -> bool:
    """A Cell with a `bprop` gives its gradient itself, and an optimizer has none."""
    cls = function.parent
    if not isinstance(cls, Class) or function.name not in ("construct", "bprop"):
        return False
    return bool(code.names.attribute(cls, "bprop")) or any(map(framework.is_optimizer, code.names.framework_bases(cls)))
