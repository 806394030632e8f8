"""Whether a list or dict can be reached by more than one name."""

import ast
from typing import TYPE_CHECKING, NamedTuple

from .. import catalog
from ..graph.calls import arguments
from ..graph.framework import words
from ..graph.referents import Referent
from ..graph.scopes import Binding, Function, Scope
from .callees import outside_name
from .contents import only_reads
from .control import loops_around, may_follow
from .evidence import PROVED
from .values import NUMBERS, Kind

if TYPE_CHECKING:
    from .code import Code

# These are done with their argument when they return, and give no container that it holds.
_LOOKING_BUILTINS = words("len isinstance print any all bool str repr type")
_COPYING_BUILTINS = words("sum min max list tuple sorted dict")
_LAZY_BUILTINS = words("enumerate zip reversed iter map filter")
_NEW_CONTAINERS = words("builtins.list builtins.dict builtins.sorted")
_PLAIN = (Kind.TENSOR, *NUMBERS, Kind.BOOL, Kind.STRING, Kind.NONE)


class Original(NamedTuple):
    node: ast.expr
    scope: Scope


def access_path(node: ast.expr) -> tuple[ast.expr, list[ast.expr]]:
    """`a[i][j]` as `a` and `[i, j]`."""
    keys: list[ast.expr] = []
    while isinstance(node, ast.Subscript) and not isinstance(node.slice, ast.Slice):
        keys.insert(0, node.slice)
        node = node.value
    return node, keys


def origins(code: "Code", name: ast.expr) -> list[Binding]:
    """The bindings that a variable may have, and those that `+=` extends to make them."""
    found = code.flow.reaching(name)
    seen = set(found)
    for binding in found:
        if isinstance(binding.statement, ast.AugAssign) and isinstance(binding.node, ast.Name):
            earlier = [each for each in code.flow.reaching(binding.node) if each not in seen]
            seen.update(earlier)
            found += earlier
    return found


def put_into(code: "Code", container: ast.Name) -> list[ast.expr]:
    """The `b` of `a.append(b)` or `a[i] = b`."""
    match user := code.parent(container):
        case ast.Attribute(_, "append" | "insert" | "extend" | "update") if call := code.call_of(user):
            return call.args
        case ast.Subscript(whole, _, ast.Store()) if whole is container:
            return [store.value] if isinstance(store := code.parent(user), ast.Assign) else []
    return []


def stored_in(code: "Code", container: ast.Name) -> list[ast.expr]:
    """What is put into a list or dict, or the sequence that it is a copy of."""
    stored: list[ast.expr] = []
    for binding in origins(code, container):
        match binding.value:
            case ast.List(items) | ast.Dict(_, items) | ast.BinOp(ast.List(items), ast.Mult()):
                stored += items
            case ast.ListComp(item) | ast.DictComp(_, item):
                stored.append(item)
            case ast.Call(ast.Name("list"), [original]):
                stored.append(original)
        stored += (each for use in code.flow.uses(binding) for each in put_into(code, use))
    return stored


def shared_at(code: "Code", container: ast.expr) -> ast.AST | None:
    """A place through which other code may hold a container such as `a` or `a[i]`, or None if there is none."""
    root, keys = access_path(container)
    return Ownership(code).shared_at(root, len(keys), container)


def copied_dicts(code: "Code", mapping: ast.expr) -> list[Original]:
    """The dicts from elsewhere of which this one may be a `copy()`, and so of the same class."""
    root, keys = access_path(mapping)
    ownership = Ownership(code)
    ownership.shared_at(root, len(keys), mapping)
    dicts = (each for each in ownership.copied if code.at(each.scope).likely(each.node).may_be(Kind.DICT))
    return [each for each in dicts if shared_at(code.at(each.scope), each.node)]


def is_fresh(code: "Code", value: ast.expr, depth: int = 0) -> bool:
    """Whether an expression gives a container that nothing else holds, and so are those in it, down to `depth`."""
    return Ownership(code).is_fresh(value, depth)


class Ownership:
    """`depth` says how many levels inside a value the container in question lies."""

    def __init__(self, code: "Code", outer: "Ownership | None" = None) -> None:
        self.code = code
        # A question that comes round again adds nothing to its own answer.
        self._asked: set[tuple[ast.AST, int]] = outer._asked if outer else set()
        self.copied: list[Original] = outer.copied if outer else []

    def _is_repeated(self, node: ast.AST, depth: int) -> bool:
        is_repeated = (node, depth) in self._asked
        self._asked.add((node, depth))
        return is_repeated

    def shared_at(self, root: ast.expr, depth: int, place: ast.expr) -> ast.AST | None:
        code = self.code
        if not isinstance(root, ast.Name) or not code.flow.is_local(root) or root.id in code.flow.captured:
            return root
        if self._is_repeated(root, depth):
            return None
        for binding in origins(code, root):
            if not self._takes_ownership(binding, depth):
                return binding.node
            for use in code.flow.uses(binding):
                is_in_time = may_follow(code.scope, use, place) or self._is_returned_with(use, place)
                if use is not root and is_in_time and self._leaks(use, depth, place):
                    return use
        return None

    def _is_returned_with(self, use: ast.Name, place: ast.expr) -> bool:
        statement = self.code.scope.statement_of(place)
        return isinstance(statement, ast.Return) and self.code.scope.statement_of(use) is statement

    def _takes_ownership(self, binding: Binding, depth: int) -> bool:
        match binding:
            case Binding(ast.arg() as parameter):
                return depth == 0 and parameter is self.code.function.node.args.kwarg
            case Binding(_, ast.AugAssign(_, _, added)):
                return depth == 0 or self.is_fresh(added, depth)
            case Binding(_, ast.Assign([_, _, *_]) | ast.NamedExpr()):
                return False
            case Binding(_, ast.Assign([ast.Name()]) as statement, ast.Name() as giver):
                return self._is_given_up(giver, statement) and self._hands_over(giver, depth)
            case Binding(_, _, ast.expr() as value):
                return self.is_fresh(value, depth)
            case Binding(name, ast.Assign([ast.Tuple(targets)], source)):
                if any(isinstance(each, ast.Starred) for each in targets):
                    return depth == 0 and isinstance(self.code.parent(name), ast.Starred)
                index = next((index for index, each in enumerate(targets) if each is name), None)
                return isinstance(source, ast.Call) and index is not None and self._gives_fresh(source, depth, index)
        return False

    def _is_given_up(self, giver: ast.Name, statement: ast.stmt) -> bool:
        """Whether `a = b` is the last that anything reads of this value through `b`."""
        code = self.code
        loops = loops_around(code.scope, statement)
        is_in_step = all(loops_around(code.scope, each.node) == loops for each in code.flow.reaching(giver))
        return is_in_step and not code.flow.is_read_after(statement, giver.id)

    def is_fresh(self, value: ast.expr, depth: int) -> bool:
        match value:
            case ast.List(parts) | ast.Dict(_, parts):
                return depth == 0 or all(self._is_fresh_item(part, depth - 1) for part in parts)
            case ast.ListComp(part) | ast.DictComp(_, part):
                return depth == 0 or self._is_fresh_item(part, depth - 1)
            case ast.IfExp(_, body, orelse):
                return self.is_fresh(body, depth) and self.is_fresh(orelse, depth)
            case ast.Subscript(whole, ast.Slice()):
                # A slice of a Tensor or an array is a view.
                return depth == 0 and self.code.likely(whole).are(Kind.SEQUENCE)
            case ast.BinOp() if depth == 0:
                return True
            case ast.BinOp(left, ast.Add(), right):
                return self.is_fresh(left, depth) and self.is_fresh(right, depth)
            case ast.Call(ast.Attribute(owner, "copy")) if self.code.likely(owner).are(Kind.SEQUENCE, Kind.DICT):
                self.copied.append(Original(owner, self.code.scope))
                return depth == 0
            case ast.Call():
                return self._gives_fresh(value, depth, None)
        return False

    def _is_fresh_item(self, item: ast.expr, depth: int) -> bool:
        return self.is_fresh(item, depth) or self._holds_nothing(item)

    def _holds_nothing(self, value: ast.expr) -> bool:
        found = self.code.likely(value)
        return found.are(*_PLAIN) and (found.basis == PROVED or found.is_tensor)

    def _gives_fresh(self, call: ast.Call, depth: int, index: int | None) -> bool:
        """Whether a call's result is fresh, or with `index` that item of the tuple that it returns."""
        return all(self._returns_fresh(callee, depth, index) for callee in self.code.callees(call))

    def _returns_fresh(self, callee: Referent, depth: int, index: int | None) -> bool:
        if not isinstance(callee, Function):
            return outside_name(callee) in _NEW_CONTAINERS and depth == 0 and index is None
        body = callee.node.body
        results = [body] if isinstance(body, ast.expr) else [each.value for each in callee.nodes(ast.Return)]
        if index is not None:
            results = [_item(result, index) for result in results]
        inner = Ownership(self.code.at(callee), self)
        return not callee.is_generator and all(result and inner._hands_over(result, depth) for result in results)

    def _hands_over(self, result: ast.expr, depth: int) -> bool:
        if isinstance(result, ast.Name):
            return not self.shared_at(result, depth, result)
        return self._is_repeated(result, depth) or self.is_fresh(result, depth)

    def _leaks(self, use: ast.expr, depth: int, place: ast.expr | None) -> bool:
        """Whether a read hands the container to something that still holds it at `place`, or else after the call."""
        code = self.code
        match parent := code.parent(use):
            case ast.Subscript(whole, key, ast.Load()) if whole is use and depth:
                is_slice = isinstance(key, ast.Slice)
                return not self._holds_nothing(parent) and self._leaks(parent, depth if is_slice else depth - 1, place)
            case ast.Subscript(whole, _, ast.Store()) if whole is use and depth:
                store = code.parent(parent)
                if not isinstance(store, ast.Assign) or store.targets != [parent]:
                    return True
                return not self._is_fresh_item(store.value, depth - 1)
            case ast.Subscript() | ast.Compare() | ast.UnaryOp() | ast.If() | ast.While() | ast.FormattedValue():
                return False
            case ast.IfExp(test) | ast.Expr(test) if test is use:
                return False
            case ast.BoolOp():
                return self._leaks(parent, depth, place)
            case ast.Return():
                return place is None
            case ast.Tuple() if isinstance(result := code.parent(parent), ast.Return):
                return place is None or code.scope.contains(result, place)
            case ast.Attribute():
                return self._method_leaks(parent, depth, place)
            case ast.Call() | ast.keyword():
                return self._argument_leaks(use, depth, place)
            case _ if depth:
                return True
            case ast.BinOp() | ast.Starred() | ast.AugAssign() | ast.Assign([ast.Tuple()]) | ast.Assert():
                return False
            case ast.Dict(keys, parts):
                return (None, use) not in zip(keys, parts, strict=True)
            case ast.For():
                return place is not None and code.scope.contains(parent, place)
            case ast.comprehension() if isinstance(loop := code.parent(parent), ast.expr):
                is_under_way = place is not None and code.scope.contains(loop, place)
                return is_under_way or (isinstance(loop, ast.GeneratorExp) and self._leaks(loop, 0, place))
        return True

    def _method_leaks(self, method: ast.Attribute, depth: int, place: ast.expr | None) -> bool:
        call = self.code.call_of(method)
        if not call or not (catalog.method("list", method.attr) or catalog.method("dict", method.attr)):
            return True
        if method.attr in ("keys", "values", "items"):
            return (depth > 0 and method.attr != "keys") or self._leaks(call, 0, place)
        if depth and method.attr in ("append", "insert") and call.args:
            return not self._is_fresh_item(call.args[-1], depth - 1)
        return depth > 0

    def _argument_leaks(self, use: ast.expr, depth: int, place: ast.expr | None) -> bool:
        code = self.code
        parent = code.parent(use)
        call = code.parent(parent) if isinstance(parent, ast.keyword) else parent
        if not isinstance(call, ast.Call):
            return True
        if isinstance(parent, ast.keyword) and parent.arg is None:
            return depth > 0
        builtin = code.builtin(call)
        if builtin in _LOOKING_BUILTINS:
            return False
        if builtin in _COPYING_BUILTINS or builtin in _LAZY_BUILTINS:
            is_item = (builtin in ("min", "max") and len(call.args) > 1) or isinstance(parent, ast.keyword)
            return depth > 0 or is_item or (builtin in _LAZY_BUILTINS and self._leaks(call, 0, place))
        return any(self._keeps(callee, call, use, depth) for callee in code.callees(call))

    def _keeps(self, callee: Referent, call: ast.Call, argument: ast.expr, depth: int) -> bool:
        if not isinstance(callee, Function):
            return not only_reads(callee, call)
        bound = arguments(self.code.names, call, self.code.scope, callee) or {}
        name = next((name for name, value in bound.items() if value is argument), None)
        inner = Ownership(self.code.at(callee), self)
        if name is None or callee.is_generator or name in inner.code.flow.captured:
            return True
        if self._is_repeated(callee.bindings[name][0].node, depth):
            return False
        return any(inner._leaks(use, depth, None) for use in inner.code.flow.reads.get(name, ()))


def _item(result: ast.expr | None, index: int) -> ast.expr | None:
    match result:
        case ast.Tuple(parts) if index < len(parts) and not any(isinstance(each, ast.Starred) for each in parts):
            return parts[index]
    return None
