"""Calls to the project's functions: where they are, and which argument goes to which parameter."""

import ast
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from .names import Expression, Names, Referent
from .scopes import Class, Function, Scope, assignments, last_name


class Site(NamedTuple):
    """A node, with the scope that it is in."""

    node: ast.expr | ast.stmt
    scope: Scope


class Call(NamedTuple):
    node: ast.Call
    scope: Scope


def arguments(names: Names, call: ast.Call, scope: Scope, callee: Function) -> dict[str, ast.expr] | None:
    """A call's arguments by parameter, in the order of evaluation and without `self`. None if that cannot be told."""
    parameters = [parameter.arg for parameter in callee.positional]
    given = call.args
    if callee.receiver:
        parameters = parameters[1:]
        owners = names.resolve(call.func.value, scope) if isinstance(call.func, ast.Attribute) else []
        if any(isinstance(owner, Class) for owner in owners) and not callee.is_decorated("classmethod"):
            given = given[1:]
    if len(given) > len(parameters) or any(isinstance(argument, ast.Starred) for argument in given):
        return None
    bound = dict(zip(parameters, given, strict=False))
    by_keyword = parameters + [parameter.arg for parameter in callee.node.args.kwonlyargs]
    for keyword in call.keywords:
        if keyword.arg is None or keyword.arg not in by_keyword or keyword.arg in bound:
            return None
        bound[keyword.arg] = keyword.value
    return bound


class Callers:
    """Searches for the calls of a function, in graph code or not.

    A search of all given files is slow. With `references`, it covers only those and the function's own file.
    """

    def __init__(self, names: Names, references: Mapping[Function, list[Site]] | None = None) -> None:
        self.names = names
        self._references = references
        self._sites: dict[Function, list[Call]] = {}
        self._by_callee: dict[Scope, dict[Function, list[Call]]] = {}

    def of(self, function: Function) -> list[Call]:
        if function not in self._sites:
            scopes = dict.fromkeys(self._candidates(function))
            self._sites[function] = [site for scope in scopes for site in self._calls_in(scope).get(function, ())]
        return self._sites[function]

    def traced(self, referents: Iterable[Referent]) -> Iterator[Referent]:
        """Referents, with the default and the callers' arguments in place of each that is a function's parameter."""
        for referent in referents:
            match referent:
                case Expression(ast.arg(name), Function() as function):
                    if name in function.defaults:
                        yield from self.names.resolve(function.defaults[name], function.parent or function)
                    for call, scope in self.of(function):
                        if argument := (arguments(self.names, call, scope, function) or {}).get(name):
                            yield from self.names.resolve(argument, scope)
                case _:
                    yield referent

    def _calls_in(self, scope: Scope) -> dict[Function, list[Call]]:
        if scope not in self._by_callee:
            found = self._by_callee[scope] = {}
            for call in scope.nodes(ast.Call):
                for callee in self.names.callees(call, scope):
                    found.setdefault(callee, []).append(Call(call, scope))
        return self._by_callee[scope]

    def _candidates(self, function: Function) -> Iterator[Scope]:
        owner = function.parent
        project = self.names.project if self._references is None else function.module
        yield from (site.scope for site in (self._references or {}).get(function, ()))
        if isinstance(owner, Function) or isinstance(function.node, ast.Lambda):
            yield from [owner] if owner else []
        elif isinstance(owner, Class) and function.name in ("construct", "__call__", "__init__"):
            for cls in (owner, *(self.names.subclasses(owner) if self._references is None else ())):
                yield from cls.methods if function.name != "__init__" or cls is not owner else ()
                for scope in project.scopes_mentioning(cls.name):
                    yield from self._users(scope, cls.name) if function.name != "__init__" else [scope]
        else:
            for scope in project.scopes_mentioning(function.name):
                yield from self._users(scope, function.name)

    def _users(self, scope: Scope, word: str) -> Iterator[Scope]:
        """A scope that mentions a word, and the scopes that use what it stores in a global or on `self`."""
        yield scope
        source = scope.module.source
        for statement in scope.statements:
            for target, value in assignments(statement):
                escapes = isinstance(target, ast.Attribute) or scope.parent is None or scope.definitions
                if value and escapes and last_name(target) and word in source.segment(value):
                    yield from scope.module.scopes_mentioning(last_name(target))
