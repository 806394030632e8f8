"""Graph code: the entry points, and all that they call or pass on."""

import ast
from collections import Counter, deque
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from pathlib import Path

from ..compilers import Compiler
from .callers import Callers
from .compiled import Compilation, Reference
from .entries import Entries, Entry, Start, Starts
from .names import Names
from .project import Project
from .scopes import Function, Scope, Site
from .tracing import Tracer


class GraphCode:
    """The functions that the compiler reaches. Made again after a change, it costs only what the change touches.

    `requested` names further entry points, and `observed` the functions that a run saw inside a network.
    """

    def __init__(
        self, project: Project, requested: Collection[str] = (), observed: Collection[tuple[Path, str]] = ()
    ) -> None:
        self.project = project
        self.names = Names(project)
        self.callers = Callers(self.names)
        self.tracer = Tracer(self.callers)
        self.compilation = Compilation(self.tracer)
        self.entries = Entries(Starts(self.compilation), requested, observed)
        # For each function, the places in graph code that refer to it. The first is on a shortest chain.
        self.references: dict[Function, list[Site]] = {}
        # For each function, the functions that it refers to, and where.
        self.uses: dict[Scope, list[tuple[ast.expr | ast.stmt, Function]]] = {}
        self._followed: dict[Function, list[Reference]] = {}
        self._spread(self.entries.functions)
        for function in self.entries.observed:
            # A generator that ran may have been written into its callers since.
            if function not in self and not function.is_generator:
                self.entries.starts.append(Start(function, Entry.OBSERVED))
                self.entries.functions[function] = Entry.OBSERVED
                self._spread([function])

    def _spread(self, entries: Iterable[Function]) -> None:
        pending = deque(entries)
        self.references.update({function: [] for function in pending})
        while pending:
            caller = pending.popleft()
            references = self.compilation.references(caller)
            self._followed[caller] = [
                each for each in references if not each.factory or self._is_sole_use(each.factory)
            ]
            self.uses[caller] = [(each.node, each.function) for each in self._followed[caller]]
            for node, function in self.uses[caller]:
                if function not in self.references:
                    pending.append(function)
                self.references.setdefault(function, []).append(Site(node, caller))

    def _is_sole_use(self, factory: Function) -> bool:
        """False for a decorator or wrapper, whose other results may never get near the compiler."""
        closures = (each for each in self.tracer.returned(factory) if isinstance(each, Function))
        return all(each in self.entries.functions for each in closures if each.parent is factory)

    def __contains__(self, scope: Scope) -> bool:
        return scope in self.references

    def is_compiled(self, function: Function, target: Compiler = Compiler.ALL) -> bool:
        """Whether a target is certain to compile a function. One that a setting picks from a table is not."""
        return bool(self._compilers.get(function, Compiler(0)) & target & ~Compiler.STRICT)

    @cached_property
    def _compilers(self) -> dict[Function, Compiler]:
        found: dict[Function, Compiler] = {each: Compiler.ALL for each in self.entries.observed if each in self}
        pending = [(start.function, start.compilers) for start in self.entries.starts]
        pending += [(each.function, each.compilers) for seen in found for each in self._followed[seen]]
        while pending:
            function, compilers = pending.pop()
            known = found.get(function, Compiler(0))
            if compilers not in known:
                found[function] = known | compilers
                pending += [(each.function, each.compilers & compilers) for each in self._followed[function]]
        return found

    def is_strict(self, scope: Scope) -> bool:
        """Whether `jit(fullgraph=True)` reaches a function, and so compiles it at the strict syntax level."""
        return scope in self._strict

    @cached_property
    def _strict(self) -> set[Function]:
        return self.downstream(start.function for start in self.entries.starts if start.is_strict)

    def downstream(self, functions: Iterable[Function]) -> set[Function]:
        """These functions, and all graph code that they lead to."""
        found = set(functions)
        pending = list(found)
        while pending:
            new = {callee for _, callee in self.uses[pending.pop()]} - found
            found |= new
            pending += new
        return found

    def chain(self, function: Function) -> Iterator[Site]:
        """The references that make a function graph code, from the nearest back to an entry point."""
        while function not in self.entries.functions:
            site = self.references[function][0]
            yield site
            assert isinstance(site.scope, Function)
            function = site.scope

    def upstream(self, functions: Iterable[Function]) -> set[Function]:
        """These functions, and all graph code that leads to them."""
        found = set(functions)
        pending = list(found)
        while pending:
            for _, caller in self.references.get(pending.pop(), ()):
                if isinstance(caller, Function) and caller not in found:
                    found.add(caller)
                    pending.append(caller)
        return found

    def is_recursive(self, function: Function) -> bool:
        """Whether a function leads back to itself, directly or through others."""
        found: set[Function] = set()
        pending = [function]
        while pending and function not in found:
            new = self._near_cycles.get(pending.pop(), set()) - found
            found |= new
            pending += new
        return function in found

    @cached_property
    def _near_cycles(self) -> dict[Function, set[Function]]:
        """The callees of each function that a cycle leads to. What remains without uncalled functions is just that."""
        callees = {f: {each.function for each in found if each.is_named} for f, found in self._followed.items()}
        calls = Counter(callee for found in callees.values() for callee in found)
        uncalled = [function for function in callees if not calls[function]]
        for function in uncalled:
            for callee in callees.pop(function):
                calls[callee] -= 1
                if not calls[callee]:
                    uncalled.append(callee)
        return callees
