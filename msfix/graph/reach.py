"""Graph code: the entry points, and all that they call or pass on."""

import ast
from collections import deque
from collections.abc import Iterable, Iterator
from pathlib import Path

from .calls import Callers, Site
from .entries import Entries, runs_on_host
from .names import Expression, Instance, Names, Referent, made_by
from .project import Project
from .scopes import Class, Function, Scope


class GraphCode:
    """The functions that the compiler reaches from the entry points in `roots`."""

    def __init__(self, project: Project, roots: Iterable[Path], requested: Iterable[str] = ()) -> None:
        self.project = project
        self.names = Names(project)
        self.callers = Callers(self.names)
        self._nearby = Callers(self.names, {})
        self._with_lambdas = [source for source in project.sources if source.mentions("lambda")]
        self.entries = Entries(self.names, roots, requested)
        # For each function, the places in graph code that refer to it. The first is on a shortest chain.
        self.references: dict[Function, list[Site]] = {function: [] for function in self.entries.functions}
        # For each function, the functions that it refers to, and where.
        self.uses: dict[Scope, list[tuple[ast.expr | ast.stmt, Function]]] = {}
        self._held: dict[Referent, list[Function]] = {}
        pending = deque(self.references)
        while pending:
            caller = pending.popleft()
            self.uses[caller] = [use for use in self._referred_to(caller) if not runs_on_host(self.names, use[1])]
            for node, function in self.uses[caller]:
                if function not in self.references:
                    pending.append(function)
                self.references.setdefault(function, []).append(Site(node, caller))

    def __contains__(self, scope: Scope) -> bool:
        return scope in self.references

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
        upstream = self.upstream([function])
        return any(callee in upstream for _, callee in self.uses[function])

    def roots_for(self, paths: Iterable[Path]) -> list[Path]:
        """The given files from which to start again in order to find the same graph code in `paths`."""
        wanted = set(paths)
        functions = self.upstream(function for function in self.references if function.module.path in wanted)
        wanted |= {self.entries.origins[function] for function in functions if function in self.entries.origins}
        return [path for path in self.project.given if path in wanted]

    def _referred_to(self, caller: Function) -> Iterator[tuple[ast.expr | ast.stmt, Function]]:
        for definition in caller.definitions:
            if isinstance(inner := caller.child(definition), Function):
                yield definition, inner
        for node in caller.nodes(ast.Name, ast.Attribute, ast.Lambda):
            if isinstance(node, ast.Name) and self._is_plain_local(node, caller):
                continue
            if isinstance(node, ast.Lambda) or isinstance(getattr(node, "ctx", None), ast.Load):
                referents = self.names.resolve(node, caller)
                if isinstance(node, ast.Attribute) and getattr(caller.parent_of(node), "func", None) is node:
                    referents = [*referents, *self._passed_in(referents, caller)]
                for referent in dict.fromkeys(referents):
                    for function in self._functions_in(referent):
                        yield node, function

    def _passed_in(self, referents: list[Referent], caller: Function) -> Iterator[Function]:
        """The functions that host code hands to a Cell. Other files are searched only where they hold a lambda."""
        if caller.parent and any(isinstance(each, Expression) and isinstance(each.node, ast.arg) for each in referents):
            is_far = any(
                source.mentions(caller.parent.name)
                for source in self._with_lambdas
                if source is not caller.module.source
            )
            traced = (self.callers if is_far else self._nearby).traced(referents)
            yield from (each for each in traced if isinstance(each, Function))

    @staticmethod
    def _is_plain_local(name: ast.Name, function: Function) -> bool:
        """Whatever such a name holds was referred to where it was assigned."""
        bindings = function.bindings.get(name.id)
        return bool(bindings and isinstance(bindings[-1].node, ast.Name | ast.arg))

    def _functions_in(self, referent: Referent) -> list[Function]:
        if isinstance(referent, Function):
            return [referent]
        if referent not in self._held:
            self._held[referent] = []
            inner = [*self.names.contents(referent), *self._standing_for(referent)]
            self._held[referent] = [function for each in inner for function in self._functions_in(each)]
        return self._held[referent]

    def _standing_for(self, referent: Referent) -> Iterator[Referent]:
        """What else is compiled when graph code uses a value."""
        match referent:
            case Instance(Class(), ast.Call()):
                yield from self.names.attribute(referent, "__call__") or self.names.attribute(referent, "construct")
            case Instance(_, ast.Call(_, [function, *_]), scope) if made_by(referent).endswith(".partial"):
                yield from self.names.resolve(function, scope)
            case Instance(_, _, scope) if made_by(referent) == "mindspore.ops.MultitypeFuncGraph":
                yield from self._registered(referent, scope)

    def _registered(self, registry: Referent, scope: Scope) -> Iterator[Scope]:
        for definition in scope.definitions:
            for decorator in definition.decorator_list:
                match decorator:
                    case ast.Call(ast.Attribute(owner, "register")) if registry in self.names.resolve(owner, scope):
                        yield scope.child(definition)
