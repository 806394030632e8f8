"""How closely a finding is tied to the places in a log."""

import ast
from collections.abc import Iterator
from enum import IntEnum, auto
from functools import cached_property
from pathlib import Path, PurePosixPath

from ..analysis.control import end_position, position, within
from ..analysis.facts import Facts
from ..engine.checking import Case
from ..engine.places import own_lines
from ..graph.names import Instance
from ..graph.reach import GraphCode
from ..graph.scopes import Class, Function, Scope, Site
from .feeding import feeding, statement_at
from .places import Place


class Tie(IntEnum):
    """From the closest to the loosest."""

    # The log points to the finding's own expression, or to its statement.
    EXPRESSION = auto()
    STATEMENT = auto()
    # Of the two statements, one holds the other.
    NESTED = auto()
    # The finding calls the library in which the compiler stopped.
    LIBRARY = auto()
    # The finding is further out in the compiler's call stack, or uses the function in which the compiler stopped.
    CALLER = auto()
    # The finding is in a function or a Cell that the logged statement uses.
    CALLED = auto()
    # The logged statement reads a value that the finding's statement has a part in.
    FEEDS = auto()
    # The finding is somewhere in the graph that the logged statement runs.
    REACHED = auto()
    FUNCTION = auto()
    NONE = auto()


class Scene:
    """The code around the places of a log. `stack` holds the user's statements, and ends with that of `place`."""

    def __init__(self, graph: GraphCode, place: Place | None, stack: list[Site], library: Place | None) -> None:
        self._graph = graph
        self._place = place
        self._stack = stack
        self._library = library

    @cached_property
    def paths(self) -> set[Path]:
        """The files that may hold a finding with any tie. A library can be called from anywhere."""
        if not self._stack or self._library:
            return set(self._graph.project.given)
        scopes = {*(site.scope for site in (*self._callers, *self._feeding)), *self._used, *self._reached}
        return {scope.module.path for scope in scopes}.intersection(self._graph.project.given)

    def tie(self, case: Case) -> Tie:
        statement = statement_at(case.problem.node, case.scope).node
        if self._library:
            is_here = self._stack and statement is self._stack[-1].node
            return Tie.STATEMENT if is_here else Tie.LIBRARY if self._calls_library(case) else Tie.NONE
        if not self._stack:
            return Tie.NONE
        logged, scope = self._stack[-1]
        if statement is logged:
            return Tie.EXPRESSION if self._is_pointed_at(case.problem.node) else Tie.STATEMENT
        if case.scope.module is scope.module and (_holds(statement, logged) or _holds(logged, statement)):
            return Tie.NESTED
        if statement_at(statement, case.scope) in self._callers:
            return Tie.CALLER
        if not self._used.isdisjoint(case.scope.enclosing()):
            return Tie.CALLED
        if self.is_fed_by(case):
            return Tie.FEEDS
        if case.scope in self._reached or (case.scope not in self._graph and case.scope.owner in self._reached):
            return Tie.REACHED
        return Tie.FUNCTION if case.scope is scope else Tie.NONE

    def is_fed_by(self, case: Case) -> bool:
        return statement_at(case.problem.node, case.scope) in self._feeding

    def distance(self, case: Case) -> int:
        """In lines, to order the findings that have the same tie."""
        return abs(position(case.problem.node)[0] - self._stack[-1].node.lineno) if self._stack else 0

    def _is_pointed_at(self, node: ast.AST) -> bool:
        if not self._place or self._place.column is None:
            return False
        return position(node) <= (self._place.line, self._place.column) < end_position(node)

    def _calls_library(self, case: Case) -> bool:
        assert self._library
        folders = PurePosixPath(self._library.path.removesuffix(".py")).parts[-4:]
        callees = (call.func for call in within(case.problem.node, ast.Call))
        return any(self._graph.names.external(each, case.scope).partition(".")[0] in folders for each in callees)

    @cached_property
    def _callers(self) -> set[Site]:
        scope = self._stack[-1].scope
        uses = self._graph.references.get(scope, []) if isinstance(scope, Function) else []
        return {statement_at(*site) for site in (*self._stack, *uses)}

    @cached_property
    def _used(self) -> set[Scope]:
        return set(self._named(self._stack[-1]))

    def _named(self, site: Site) -> Iterator[Scope]:
        """The functions that the head of a statement names, and the classes of the objects that it names."""
        lines = own_lines(site.scope, site.node)
        for node in within(site.node, ast.Name, ast.Attribute, ast.Call):
            if node.lineno not in lines or site.scope.is_self(node):
                continue
            for referent, _ in self._graph.tracer.origins(node, site.scope):
                if isinstance(referent, Function):
                    yield referent
                elif isinstance(referent, Instance) and isinstance(referent.maker, Class):
                    yield from self._graph.names.ancestry(referent.maker)

    @cached_property
    def _reached(self) -> set[Scope]:
        """The graph code that the logged statement leads to, and the classes that hold it."""
        starts = (method for each in self._used for method in (each.methods if isinstance(each, Class) else [each]))
        functions = self._graph.downstream(f for f in starts if isinstance(f, Function) and f in self._graph)
        return {*functions, *(function.owner for function in functions if function.owner)}

    @cached_property
    def _feeding(self) -> set[Site]:
        return feeding(Facts(self._graph), self._stack) if self._place and self._place.compiled else set()


def _holds(outer: ast.AST, inner: ast.AST) -> bool:
    return position(outer) <= position(inner) and end_position(inner) <= end_position(outer)
