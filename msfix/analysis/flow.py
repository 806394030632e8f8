"""Reaching definitions: which bindings of a name each use can see."""

import ast
from collections.abc import Iterable
from functools import cached_property

from ..graph.scopes import Binding, Scope, assignments, blocks
from .control import Loop, is_endless, may_follow, within

_REACHABLE = 1


class Flow:
    """A state is a set of bits: one for each binding, and one for each name that stands for "not bound yet"."""

    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self._bindings: list[Binding | None] = [None]
        self._masks: dict[str, int] = {}
        self._effects: dict[ast.AST | None, tuple[int, int]] = {}
        self._before: dict[ast.AST | None, int] = {}
        self._after: dict[ast.AST | None, int] = {}
        self._heads: dict[ast.AST | None, int] = {}
        self._jumps: list[dict[type, int]] = []
        start = _REACHABLE
        for name, bindings in scope.bindings.items():
            unbound = 1 << len(self._bindings)
            start |= unbound
            mask = self._masks[name] = (unbound << len(bindings) + 1) - unbound
            self._bindings += [None, *bindings]
            for index, binding in enumerate(bindings, 1):
                # An assignment expression may be skipped by a short circuit, so it hides no earlier binding.
                is_walrus = isinstance(binding.statement, ast.NamedExpr)
                where = scope.statement_of(binding.node) if is_walrus else binding.statement
                kill, gen = self._effects.get(where, (0, 0))
                self._effects[where] = kill | (unbound if is_walrus else mask), gen | unbound << index
        self._unbound = start
        self._before[None] = self._bind(scope.node, start)
        self._block(scope.body, self._before[None])

    def _bind(self, statement: ast.AST, state: int) -> int:
        kill, gen = self._effects.get(statement, (0, 0))
        return state and state & ~kill | gen

    def _block(self, body: Iterable[ast.stmt], state: int) -> int:
        for statement in body:
            self._before[statement] = state
            state = self._after[statement] = self._statement(statement, state)
        return state

    def _statement(self, statement: ast.stmt, state: int) -> int:
        if isinstance(statement, Loop):
            return self._loop(statement, state)
        state = self._bind(statement, state)
        match statement:
            case ast.If(_, body, orelse):
                return self._block(body, state) | self._block(orelse, state)
            case ast.Break() | ast.Continue() if self._jumps:
                self._jumps[-1][type(statement)] |= state
                return 0
            case ast.Return() | ast.Raise():
                return 0
            case ast.With(_, body):
                return self._block(body, state)
            case ast.Try(body, handlers, orelse, finalbody):
                anywhere = end = self._block(body, state)
                for inner in within(body, ast.stmt):
                    anywhere |= self._before.get(inner, 0)
                end = self._block(orelse, end)
                for handler in handlers:
                    end |= self._block(handler.body, anywhere)
                after = self._block(finalbody, end or anywhere)
                return after if end else 0
            case ast.Match() | ast.AsyncFor() | ast.AsyncWith() | ast.TryStar():
                ends = [self._block(block, state) for block in blocks(statement)]
                state = 0 if _is_exhaustive(statement) else state
                for end in ends:
                    state |= end
        return state

    def _loop(self, loop: Loop, state: int) -> int:
        head = state | self._heads.get(loop, 0)
        while True:
            self._jumps.append({ast.Break: 0, ast.Continue: 0})
            end = self._block(loop.body, self._bind(loop, head))
            jumped = self._jumps.pop()
            if not (end | jumped[ast.Continue]) & ~head:
                break
            head |= end | jumped[ast.Continue]
        self._heads[loop] = head
        finished = self._bind(loop, head) if isinstance(loop, ast.While) else head
        # Even where the body surely runs, the compiler takes a name that only the body binds for unbound.
        if isinstance(loop, ast.For) and _is_never_empty(loop.iter):
            finished = end | jumped[ast.Continue] | (head & self._unbound if end | jumped[ast.Continue] else 0)
        if is_endless(loop):
            finished = 0
            jumped[ast.Break] |= jumped[ast.Break] and head & self._unbound
        return self._block(loop.orelse, finished) | jumped[ast.Break]

    def _select(self, state: int, name: str) -> list[Binding | None]:
        bits, found = state & self._masks.get(name, 0), []
        while bits:
            lowest = bits & -bits
            found.append(self._bindings[lowest.bit_length() - 1])
            bits ^= lowest
        return found

    def _seen_by(self, use: ast.Name) -> list[Binding | None]:
        statement = self.scope.statement_of(use)
        state = (self._heads if isinstance(statement, ast.While) else self._before).get(statement, 0)
        found = self._select(state, use.id)
        if self.scope.module.has_walrus:
            own = [b for b in self.scope.bindings.get(use.id, ()) if isinstance(b.statement, ast.NamedExpr)]
            if own := [b for b in own if self.scope.statement_of(b.node) is statement]:
                return [*filter(None, found), *own]
        return found

    def is_local(self, use: ast.Name) -> bool:
        """Whether a name is one of this scope's variables, and not that of a comprehension or an outer scope."""
        return use.id in self._masks and use.id not in self.scope.outer_names and not self.scope.clause_binding(use)

    def reaching(self, use: ast.Name) -> list[Binding]:
        return list(filter(None, self._seen_by(use))) if self.is_local(use) else []

    def may_be_unbound(self, use: ast.Name) -> bool:
        return self.is_local(use) and None in self._seen_by(use)

    def before(self, statement: ast.stmt, name: str) -> list[Binding]:
        """The bindings that a name may have as a statement starts."""
        return list(filter(None, self._select(self._before[statement], name)))

    def after(self, statement: ast.stmt, name: str) -> list[Binding]:
        return list(filter(None, self._select(self._after[statement], name)))

    def is_bound_before(self, statement: ast.stmt, name: str) -> bool:
        return None not in self._select(self._before[statement], name)

    def may_be_unbound_after(self, statement: ast.stmt, name: str) -> bool:
        return None in self._select(self._after[statement], name)

    def each_round(self, loop: Loop, name: str) -> list[Binding]:
        """The bindings that a name may have as a round of a loop starts."""
        return list(filter(None, self._select(self._heads[loop], name)))

    @cached_property
    def reads(self) -> dict[str, list[ast.Name]]:
        """Each variable's reads, among them the target of `+=`."""
        updated = {statement.target for statement in self.scope.nodes(ast.AugAssign)}
        found: dict[str, list[ast.Name]] = {}
        for name in self.scope.nodes(ast.Name):
            if (isinstance(name.ctx, ast.Load) or name in updated) and self.is_local(name):
                found.setdefault(name.id, []).append(name)
        return found

    @cached_property
    def captured(self) -> set[str]:
        """The names that inner functions and classes mention, and so may read at any time."""
        inner = [*self.scope.definitions, *self.scope.nodes(ast.Lambda)]
        return {name.id for name in within(inner, ast.Name)}

    @cached_property
    def stored(self) -> dict[str, list[ast.expr | None]]:
        """What this scope puts into each variable's list or dict, also through an alias. None is an unknown item."""
        found: dict[str, list[ast.expr | None]] = {}
        for statement in self.scope.statements:
            for target, value in assignments(statement) if not isinstance(statement, ast.Delete) else ():
                if isinstance(target, ast.Subscript) and isinstance(target.value, ast.Name):
                    found.setdefault(target.value.id, []).append(None if isinstance(target.slice, ast.Slice) else value)
        for call in self.scope.nodes(ast.Call):
            match call:
                case ast.Call(ast.Attribute(ast.Name(name), "append" | "insert"), [*_, item]):
                    found.setdefault(name, []).append(item)
                case ast.Call(ast.Attribute(ast.Name(name), "extend" | "update" | "setdefault")):
                    found.setdefault(name, []).append(None)
        for name, items in list(found.items()):
            for binding in self.scope.bindings.get(name, ()):
                if isinstance(binding.value, ast.Name) and binding.value.id != name:
                    found.setdefault(binding.value.id, []).extend(items)
        return found

    def uses(self, binding: Binding) -> list[ast.Name]:
        """The reads that a binding reaches."""
        return [use for use in self.reads.get(name_of(binding), ()) if binding in self._seen_by(use)]

    def is_read_after(self, statement: ast.stmt, name: str) -> bool:
        """Whether the value that a name has after a statement may still be read, outside that statement."""
        left = set(self._select(self._after[statement], name))
        return name in self.captured or any(
            may_follow(self.scope, statement, use)
            and not self.scope.contains(statement, use)
            and left.intersection(self._seen_by(use))
            for use in self.reads.get(name, ())
        )


def name_of(binding: Binding) -> str:
    node = binding.node
    return (
        node.id if isinstance(node, ast.Name) else node.arg if isinstance(node, ast.arg) else getattr(node, "name", "")
    )


def _is_never_empty(source: ast.expr) -> bool:
    match source:
        case ast.Call(ast.Name("range"), [ast.Constant(int(count))]):
            return count > 0
    return isinstance(source, ast.Tuple | ast.List) and any(not isinstance(each, ast.Starred) for each in source.elts)


def _is_exhaustive(statement: ast.stmt) -> bool:
    match statement:
        case ast.Match(_, [*_, ast.match_case(ast.MatchAs(None), None)]):
            return True
    return False
