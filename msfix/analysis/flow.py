"""Reaching definitions: which bindings of a name each use can see."""

import ast
from collections.abc import Iterable
from functools import cached_property, reduce
from operator import or_

from ..graph.framework import words
from ..graph.scopes import Binding, Scope, blocks
from .control import Loop, end_position, follows_in_round, is_endless, loops_around, position, within

_UNREACHABLE = 0
_REACHABLE = 1
_CONSUMERS = words("sum min max any all next list tuple set frozenset dict sorted")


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
        self._walruses: dict[tuple[ast.AST | None, str], list[Binding]] = {}
        self._uses: dict[str, dict[Binding | None, list[ast.Name]]] = {}
        self._selected: dict[int, list[Binding | None]] = {}
        self._jumps: list[dict[type, int]] = []
        self._unbound = _REACHABLE
        for name, bindings in scope.bindings.items():
            self._number(name, bindings)
        self._before[None] = self._bind(scope.node, self._unbound)
        self._block(scope.body, self._before[None])

    def _number(self, name: str, bindings: list[Binding]) -> None:
        """Give a name its bits, and note which of them each statement clears and sets."""
        first = len(self._bindings)
        self._bindings += [None, *bindings]
        unbound = 1 << first
        self._unbound |= unbound
        self._masks[name] = (1 << len(self._bindings)) - unbound
        for index, binding in enumerate(bindings, first + 1):
            # A short circuit, another `case` or another handler may skip these, so they hide no earlier binding.
            may_be_skipped = isinstance(binding.statement, ast.NamedExpr | ast.Match | ast.Try)
            is_walrus = isinstance(binding.statement, ast.NamedExpr)
            where = self.scope.statement_of(binding.node) if is_walrus else binding.statement
            cleared, made = self._effects.get(where, (0, 0))
            self._effects[where] = cleared | (unbound if may_be_skipped else self._masks[name]), made | (1 << index)
            if is_walrus:
                self._walruses.setdefault((where, name), []).append(binding)

    def _bind(self, statement: ast.AST, state: int) -> int:
        if state == _UNREACHABLE or statement not in self._effects:
            return state
        cleared, made = self._effects[statement]
        return (state & ~cleared) | made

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
                return _UNREACHABLE
            case ast.Return() | ast.Raise():
                return _UNREACHABLE
            case ast.With(_, body):
                return self._block(body, state)
            case ast.Try():
                return self._try(statement, state)
            case ast.Match() | ast.AsyncFor() | ast.AsyncWith() | ast.TryStar():
                ends = [self._block(block, state) for block in blocks(statement)]
                state = _UNREACHABLE if _is_exhaustive(statement) else state
                for end in ends:
                    state |= end
        return state

    def _try(self, statement: ast.Try, state: int) -> int:
        end = self._block(statement.body, state)
        raised = state | self._anywhere_in(statement.body)
        end = self._block(statement.orelse, end)
        for handler in statement.handlers:
            end |= self._block(handler.body, raised)
        after = self._block(statement.finalbody, end)
        if statement.finalbody:
            # It runs on the way out of an exception too, but then nothing follows it.
            self._block(statement.finalbody, raised | self._anywhere_in(statement.handlers + statement.orelse) | end)
        return after

    def _anywhere_in(self, nodes: Iterable[ast.AST]) -> int:
        return reduce(or_, (self._after.get(inner, _UNREACHABLE) for inner in within(nodes, ast.stmt)), _UNREACHABLE)

    def _loop(self, loop: Loop, state: int) -> int:
        head = state | self._heads.get(loop, _UNREACHABLE)
        while True:
            self._jumps.append({ast.Break: _UNREACHABLE, ast.Continue: _UNREACHABLE})
            end = self._block(loop.body, self._bind(loop, head))
            jumped = self._jumps.pop()
            repeated, broken = end | jumped[ast.Continue], jumped[ast.Break]
            if head | repeated == head:
                break
            head |= repeated
        self._heads[loop] = head
        if is_endless(loop):
            finished, broken = _UNREACHABLE, self._as_unbound_as(head, broken)
        elif isinstance(loop, ast.While):
            finished = self._bind(loop, head)
        else:
            finished = self._as_unbound_as(head, repeated) if _is_never_empty(loop.iter) else head
            broken = self._as_unbound_as(head, broken)
        return self._block(loop.orelse, finished) | broken

    def _as_unbound_as(self, head: int, state: int) -> int:
        """Even where a loop's body surely runs, the compiler takes a name that only the body binds for unbound."""
        return state if state == _UNREACHABLE else state | (head & self._unbound)

    def _select(self, state: int, name: str) -> list[Binding | None]:
        chosen = state & self._masks.get(name, 0)
        if chosen not in self._selected:
            bits, found = chosen, []
            while bits:
                lowest = bits & -bits
                found.append(self._bindings[lowest.bit_length() - 1])
                bits ^= lowest
            self._selected[chosen] = found
        return self._selected[chosen]

    def _seen_by(self, use: ast.Name) -> list[Binding | None]:
        statement = self.scope.statement_of(use)
        state = (self._heads if isinstance(statement, ast.While) else self._before).get(statement, 0)
        found = self._select(state, use.id)
        own = self._walruses.get((statement, use.id))
        return [*filter(None, found), *own] if own else found

    def is_local(self, use: ast.Name) -> bool:
        """Whether a name is one of this scope's variables, and not that of a comprehension or an outer scope."""
        return use.id in self._masks and use.id not in self.scope.outer_names and not self.scope.clause_binding(use)

    def reaching(self, use: ast.AST) -> list[Binding]:
        """The bindings that a read may find. Anything but one of this scope's variables has none."""
        if not isinstance(use, ast.Name) or not self.is_local(use):
            return []
        return list(filter(None, self._seen_by(use)))

    def may_be_unbound(self, use: ast.Name) -> bool:
        return self.is_local(use) and None in self._seen_by(use)

    def before(self, statement: ast.stmt, name: str) -> list[Binding]:
        """The bindings that a name may have as a statement starts."""
        return list(filter(None, self._select(self._before[statement], name)))

    def after(self, statement: ast.stmt, name: str) -> list[Binding]:
        return list(filter(None, self._select(self._after[statement], name)))

    def is_bound_before(self, statement: ast.stmt, name: str) -> bool:
        return None not in self._select(self._before[statement], name)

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
        """The names that inner functions, classes and waiting generator expressions may read at any time."""
        scope = self.scope
        names = within([*scope.definitions, *scope.nodes(ast.Lambda)], ast.Name)
        for terms in self.kept_for_later():
            # The first clause's iterable is evaluated at once.
            later = set(within(terms, ast.Name)).difference(within(terms.generators[0].iter, ast.Name))
            names += [name for name in later if not scope.clause_binding(name)]
        return {name.id for name in names}

    def kept_for_later(self, node: ast.AST | None = None) -> list[ast.GeneratorExp]:
        """The generator expressions, within a node if one is given, that no builtin runs at once."""
        found = (each for each in self.scope.nodes(ast.GeneratorExp) if not node or self.scope.contains(node, each))
        return [each for each in found if not self._runs_at_once(each)]

    def _runs_at_once(self, terms: ast.GeneratorExp) -> bool:
        match self.scope.parent_of(terms):
            case ast.Call(ast.Name(name)):
                return name in _CONSUMERS and not self.scope.lookup(name)
            case ast.Call(ast.Attribute(_, "extend" | "join")) | ast.Starred() | ast.Assign([ast.Tuple() | ast.List()]):
                return True
        return False

    def uses(self, binding: Binding) -> list[ast.Name]:
        """The reads that a binding reaches."""
        name = name_of(binding)
        if name not in self._uses:
            uses: dict[Binding | None, list[ast.Name]] = {}
            for use in self.reads.get(name, ()):
                for seen in dict.fromkeys(self._seen_by(use)):
                    uses.setdefault(seen, []).append(use)
            self._uses[name] = uses
        return self._uses[name].get(binding, [])

    def is_read_after(self, statement: ast.stmt, name: str) -> bool:
        """Whether the value that a name has after a statement may still be read, outside that statement."""
        left = set(self._select(self._after[statement], name))
        reads = (use for use in self.reads.get(name, ()) if left.intersection(self._seen_by(use)))
        return name in self.captured or any(self._comes_after(statement, use) for use in reads)

    def reads_after(self, statement: ast.stmt, bindings: Iterable[Binding]) -> list[ast.Name]:
        """The reads outside a statement that may see what some bindings held when it had run."""
        live = (each for each in bindings if each in self.after(statement, name_of(each)))
        reads = (use for each in live for use in self.uses(each) if not stands_between(statement, each, use))
        return [use for use in dict.fromkeys(reads) if self._comes_after(statement, use)]

    def is_among_reads_after(self, use: ast.Name, statement: ast.stmt, bindings: Iterable[Binding]) -> bool:
        """Whether `reads_after` would give one read."""
        live = set(bindings).intersection(self.after(statement, use.id), self.reaching(use))
        return any(not stands_between(statement, each, use) for each in live) and self._comes_after(statement, use)

    def _comes_after(self, statement: ast.stmt, use: ast.Name) -> bool:
        scope = self.scope
        if scope.contains(statement, use):
            return False
        if follows_in_round(scope, statement, use):
            return True
        loop = next((loop for loop in loops_around(scope, statement) if scope.contains(loop, use)), None)
        # A later round finds the value only if it does not bind the name afresh before it reads.
        return loop is not None and not all(
            each and scope.contains(loop, each.node) and stands_before(each, use) for each in self._seen_by(use)
        )


def stands_between(first: ast.AST, binding: Binding, second: ast.AST) -> bool:
    """Whether a binding is made anew between two places, so that what it held at the first is an earlier round's."""
    return end_position(first) <= position(binding.node) and stands_before(binding, second)


def stands_before(binding: Binding, use: ast.AST) -> bool:
    is_loop = isinstance(binding.statement, ast.For)
    return end_position(binding.node if is_loop else binding.statement) <= position(use)


def name_of(binding: Binding) -> str:
    match binding.node:
        case ast.Name(name) | ast.arg(name) | ast.Attribute(_, name):
            return name
        case ast.alias(imported, renamed):
            return renamed or imported.partition(".")[0]
    return getattr(binding.node, "name", None) or getattr(binding.node, "rest", None) or ""


def has_sole_target(binding: Binding) -> bool:
    """Whether a binding is not one of those of `a = b = value`."""
    return not isinstance(binding.statement, ast.Assign) or len(binding.statement.targets) == 1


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
