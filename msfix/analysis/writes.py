"""The changes in place that a function makes through its variables, and who is there to see them."""

import ast
from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

from .. import catalog
from ..compilers import since
from ..graph.calls import readable_arguments
from ..graph.framework import words
from ..graph.scopes import Binding, Function, Scope, last_name
from .aliases import access_path
from .callees import outside_name
from .code import Code
from .control import follows_in_round, is_in_loop_without, names_bound, names_read, position, within
from .flow import name_of, stands_between
from .holders import holders, sources
from .parts import are_apart
from .survey import Survey
from .values import Kind

# From 2.8 on, the compiler runs `+=` and these others on a Tensor in place.
IN_PLACE = (ast.Add, ast.Sub, ast.Mult, ast.Div, ast.FloorDiv, ast.Mod)
_LAYOUT = words("shape dtype ndim dim rank size numel")


class Reader(NamedTuple):
    """A variable that shares a value with another, and is read after a change."""

    name: str
    scope: Scope
    # False where the call may run another function, or the read may look at another item.
    is_certain: bool = True

    def as_seen_from(self, code: Code) -> str:
        return f"`{self.name}`" if self.scope is code.scope else f"`{self.name}` in `{self.scope.qualified_name}`"


def changed_variable(code: Code, node: ast.AST) -> ast.Name | None:
    """The `a` of `a[i] = ...`, `a.append(...)` or `a += [...]`. This looks at the syntax alone, which costs little."""
    changed = _changed(node)
    root = changed and access_path(changed)[0]
    return root if isinstance(root, ast.Name) and not code.scope.is_self(root) else None


def is_in_place(code: Code, node: ast.AST) -> bool:
    """Whether such a node is seen to change its value. A tuple's `+=` and a Tensor's `sort` do not."""
    changed = _changed(node)
    if not changed or isinstance(node, ast.Subscript):
        return bool(changed)
    found = code.likely(changed)
    if not isinstance(node, ast.Call):
        return found.is_a("list")
    owners = ("list", Kind.SEQUENCE), ("dict", Kind.DICT)
    return any(found.may_be(kind) and _writes(catalog.method(owner, last_name(node.func))) for owner, kind in owners)


def reaches_all_holders(code: Survey, write: ast.AST) -> bool:
    """Whether a write is `a[i] += b` on a Tensor in a container, and the target changes that very Tensor."""
    match code.parent(write):
        case ast.AugAssign(ast.Subscript(container) as item, op) if item is write and isinstance(op, IN_PLACE):
            found = code.likely(container)
            # The update itself leaves an unknown among the items.
            is_tensor = found.item().may_be(Kind.TENSOR) and found.item().are(Kind.TENSOR, Kind.UNKNOWN)
            is_item = found.are(Kind.SEQUENCE, Kind.DICT) and is_tensor
            return is_item and bool(code.target & since("2.8"))
    return False


def changed_container(code: Code, node: ast.AST) -> ast.expr | None:
    """The list or dict that such a node may change, whatever it is reached through."""
    changed = _changed(node)
    if isinstance(node, ast.AugAssign) and code.likely(node.target).may_be(Kind.SEQUENCE):
        return node.target if not code.likely(node.target).is_a("tuple") else None
    return changed if changed and code.likely(changed).may_be(Kind.SEQUENCE, Kind.DICT, Kind.UNKNOWN) else None


def written_tensor(code: Code, node: ast.AST) -> ast.expr | None:
    """The `t` of `t[i] = ...`, `t.add_(...)` or `ops.assign(t, ...)`."""
    match node:
        case ast.Subscript(changed, ctx=ast.Store()):
            return changed if not code.likely(changed).are(Kind.SEQUENCE, Kind.DICT) else None
        case ast.Call(ast.Attribute(owner, method)) if _writes(catalog.method("Tensor", method)):
            if code.likely(owner).may_be(Kind.TENSOR):
                return owner
    if isinstance(node, ast.Call) and node.args:
        names = (name for name in map(outside_name, code.callees(node)) if name.startswith("mindspore.ops."))
        return node.args[0] if any(_writes(catalog.find(name)) for name in names) else None
    return None


def _writes(api: catalog.Api | None) -> bool:
    return api is not None and api.effect is catalog.Effect.WRITES


def is_done_by_python(write: ast.AST) -> bool:
    """Whether new versions also make a change to the Python list, where the caller of the graph can see it."""
    return isinstance(write, ast.Call) and last_name(write.func) in ("extend", "insert", "pop", "reverse")


def _changed(node: ast.AST) -> ast.expr | None:
    match node:
        case ast.Subscript(changed, ctx=ast.Store()):
            return changed
        case ast.AugAssign(ast.Name() as changed, ast.Add(), ast.List() | ast.ListComp()):
            return changed
        case ast.Call(ast.Attribute(changed, method)) if is_changing_method(method):
            return changed
    return None


@cache
def is_changing_method(method: str) -> bool:
    """Whether a method of a list or dict changes it."""
    return any(_writes(catalog.method(owner, method)) for owner in ("list", "dict"))


def local_reader(code: Code, name: ast.Name, statement: ast.stmt) -> str:
    """Another variable that shares the value of `name`, and is read after a statement."""
    shared = [name, *(each for each in sources(code, name) if isinstance(each, ast.Name))]
    given = ((each, binding) for each in shared[1:] for binding in code.flow.reaching(each))
    others = [binding for each, binding in given if not stands_between(each, binding, statement)]
    return reader_after(code, name, statement, [*others, *holders(code, name, statement)])


def reader_after(code: Code, name: ast.Name, statement: ast.stmt, sharing: Iterable[Binding]) -> str:
    """One of some variables that is read after a statement has changed `name`, and is not given the result."""
    others = [each for each in sharing if name_of(each) != name.id]
    reads = (use for use in code.flow.reads_after(statement, others) if sees_items(code, use))
    return next(
        (use.id for use in reads if not _is_stored_back(code, name, use) and not _is_apart(code, name, use)), ""
    )


def sees_items(code: Code, use: ast.Name) -> bool:
    """Whether a read looks at more than the shape and dtype."""
    match code.parent(use):
        case ast.Attribute(_, name):
            return name not in _LAYOUT and not name.startswith("new_")
        case ast.Subscript(whole, _, ast.Store()):
            return whole is not use
        case ast.Compare(_, [ast.Is() | ast.IsNot()], [ast.Constant(None)]):
            return False
        case ast.Call(function, [model]) as call if model is use and code.operation(call):
            name = code.operation(call)
            return name not in _LAYOUT and not name.endswith("like") and not last_name(function).endswith("_as")
        case ast.Call() as call if code.builtin(call) == "len":
            return not code.likely(use).is_tensor
    return True


def _is_apart(code: Code, changed: ast.Name, use: ast.Name) -> bool:
    """Whether a read is the `a[1]` or `a[:, 2:]` of a Tensor, and the changed variable its `a[0]` or `a[:, :2]`."""
    read = code.parent(use)
    if not (isinstance(read, ast.Subscript) and read.value is use and code.likely(use).is_tensor):
        return False
    parts = [each.value for each in code.flow.reaching(changed)]
    whole = set(code.flow.reaching(use))
    return all(
        isinstance(each, ast.Subscript) and whole.intersection(code.flow.reaching(each.value)) and are_apart(each, read)
        for each in parts
    )


def _is_stored_back(code: Code, changed: ast.Name, use: ast.Name) -> bool:
    """Whether something like `use[i] = changed` follows a change."""
    return any(
        position(store) > position(changed) and changed.id in names_read(store.value)
        for store in code.nodes(ast.Assign)
        for target in store.targets
        if isinstance(target, ast.Subscript) and last_name(access_path(target)[0]) == use.id
    )


def parameters_behind(code: Code, name: ast.Name) -> list[str]:
    """The parameters whose argument, or an item of it, a variable may hold."""
    names = [name, *(each for each in sources(code, name) if isinstance(each, ast.Name))]
    bindings = (binding for each in names for binding in code.flow.reaching(each))
    return [name_of(each) for each in bindings if isinstance(each.node, ast.arg) and not code.scope.is_self(each.node)]


def calling_reader(code: Code, parameter: str) -> Reader | None:
    """A variable of graph code that is passed for a parameter, at any remove, and read after the call."""
    pending = [(code.function, parameter)]
    for function, name in pending:
        for caller, call, statement in calls_of(code, function):
            argument = readable_arguments(code.names, call, caller.scope, function).get(name)
            if not isinstance(argument, ast.Name):
                continue
            bindings = caller.flow.reaching(argument)
            reads = reads_after_call(caller, argument.id, bindings, call, statement)
            if seeing := [use for use in reads if sees_items(caller, use)]:
                may_be_apart = all(_takes_other_key(caller, use, function) for use in seeing)
                return Reader(argument.id, caller.scope, caller.callee(call) is function and not may_be_apart)
            if reader := local_reader(caller, argument, statement):
                return Reader(reader, caller.scope, caller.callee(call) is function)
            if bindings and is_in_loop_without(caller.scope, call, bindings):
                return Reader(argument.id, caller.scope, is_certain=False)
            behind = ((caller.function, each) for each in parameters_behind(caller, argument))
            pending += (each for each in behind if each not in pending)
    return None


def _takes_other_key(code: Code, use: ast.Name, function: Function) -> bool:
    """Whether a read is `a["key"]`, and a function stores only under other literal keys."""
    read = code.parent(use)
    keys = [each.slice for each in function.nodes(ast.Subscript) if isinstance(each.ctx, ast.Store)]
    if not (keys and isinstance(read, ast.Subscript) and isinstance(read.slice, ast.Constant)):
        return False
    return all(isinstance(each, ast.Constant) and each.value != read.slice.value for each in keys)


def is_kept_by_python(code: Code, name: str) -> bool:
    """Whether a variable may hold a copy that the interpreter makes, and shares as Python does."""
    values = [each.value for each in code.scope.bindings.get(name, ()) if each.value]
    return any(_is_copied_by_python(code, call) for call in within(values, ast.Call))


def _is_copied_by_python(code: Code, call: ast.Call) -> bool:
    match call.func:
        case ast.Attribute(original, "copy"):
            return code.likely(original).may_be(Kind.SEQUENCE, Kind.DICT)
    return code.builtin(call) in ("dict", "reversed")


def reads_after_call(
    code: Code, name: str, bindings: list[Binding], call: ast.Call, statement: ast.stmt
) -> Iterator[ast.Name]:
    """The reads that may see what a variable held when a call had run."""
    for use in code.flow.reads.get(name, ()):
        if code.scope.statement_of(use) is statement and not code.scope.contains(call, use):
            # The `x` of `x + f(x)` stands first, but is used last.
            is_waiting = isinstance(parent := code.parent(use), ast.BinOp) and code.scope.contains(parent, call)
            if is_waiting or follows_in_round(code.scope, call, use):
                yield use
    if not (isinstance(statement, ast.Assign) and name in names_bound(statement)):
        yield from code.flow.reads_after(statement, bindings)


def calls_of(code: Code, function: Function) -> Iterator[tuple[Code, ast.Call, ast.stmt]]:
    """The calls of a function in graph code."""
    named = ((code.at(scope).call_of(node), scope) for node, scope in code.graph.references.get(function, ()))
    for call, scope in dict.fromkeys([*named, *(each for each, _ in code.facts.callees.bound_calls(function))]):
        if call and scope in code.graph and (statement := scope.statement_of(call)):
            yield code.at(scope), call, statement


def lasting_source(code: Code, name: ast.Name) -> ast.expr | None:
    """The global, or the attribute of `self`, whose value a variable is or was taken from."""
    for each in (name, *sources(code, name)):
        if isinstance(each, ast.Name) and not code.flow.is_local(each):
            home = code.scope.home_of(each.id)
            if home and not home.parent and not code.scope.clause_binding(each):
                return each
        elif isinstance(each, ast.Attribute) and code.scope.is_self(each.value):
            return each
    return None
