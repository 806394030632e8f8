"""What a value may be, beyond what names show: through parameters, results, and tables that a setting chooses from."""

import ast
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from . import framework
from .callers import Callers, Decoration
from .calls import Call, readable_arguments
from .classes import class_of
from .memo import remembered
from .referents import ANYTHING, DATA, Expression, Instance, Referent, is_none, made_by, may_be_anything
from .scopes import DEFINITIONS, Class, Function, Module, Scope

_TRACEABLE = (ast.arg, ast.Attribute, ast.Subscript, ast.Call, ast.Name)


class Origin(NamedTuple):
    referent: Referent
    # False where it is one of several, of which the running code picks one.
    is_sure: bool = True


class Tracer:
    """The answers may be incomplete. They serve to find graph code, and prove nothing."""

    def __init__(self, callers: Callers) -> None:
        self.callers = callers
        self.names = callers.names
        self.memo = callers.memo

    def origins(self, node: ast.AST, scope: Scope) -> list[Origin]:
        return self._origins(scope, node)

    @remembered
    def _origins(self, scope: Scope, node: ast.AST) -> list[Origin]:
        referents = self.names.referents(node, scope)
        return _weakened(self.traced(referents), self.is_sure(node, referents))

    @staticmethod
    def is_sure(node: ast.AST, referents: list[Referent]) -> bool:
        """Whether an expression has one meaning, or is a method with its overrides."""
        meanings = [each for each in referents if not is_none(each) and not _is_decorated_form(each)]
        is_method = isinstance(node, ast.Attribute) and all(getattr(each, "name", "") == node.attr for each in meanings)
        return is_method or len(meanings) == 1

    def traced(self, referents: Iterable[Referent]) -> list[Origin]:
        """Referents, with what is behind it in place of each that names do not resolve."""
        found: list[Origin] = []
        for referent in referents:
            if isinstance(referent, Expression) and isinstance(referent.node, _TRACEABLE):
                found += self._behind(referent.scope, referent.node)
            else:
                found.append(Origin(self._merged(referent)))
        return list(dict.fromkeys(found))

    def _traced_together(self, origins: Iterable[Origin]) -> list[Origin]:
        """Like `traced`, where only some are sure. Many tables or overrides give the same things, each traced once."""
        distinct = dict.fromkeys(origins)
        sure = self.traced(referent for referent, is_sure in distinct if is_sure)
        others = self.traced(referent for referent, is_sure in distinct if not is_sure)
        return list(dict.fromkeys(sure + _weakened(others, False))) if others else sure

    def _merged(self, referent: Referent) -> Referent:
        """One referent for all plain data. A helper that every model calls is given too much of it to list."""
        if isinstance(referent, Expression):
            is_data = not isinstance(referent.node, DEFINITIONS) and not self.names.contents(referent)
        else:
            is_data = bool(maker := made_by(referent)) and not framework.is_worth_tracing(maker)
        return referent if not is_data else ANYTHING if may_be_anything(referent) else DATA

    @remembered
    def _behind(self, scope: Scope, node: ast.AST) -> list[Origin]:
        match node:
            case ast.arg(name) if isinstance(scope, Function):
                return self._traced_together(self._arguments(scope, name))
            case ast.Attribute(owner, name):
                return self._attributes(owner, name, scope)
            case ast.Subscript(table) | ast.Call(ast.Attribute(table, "get")) if items := self._items(table, scope):
                return _weakened(items, False)
            case ast.Call(ast.Name("getattr"), [owner, ast.Constant(str(name)), *_]):
                return self._attributes(owner, name, scope)
            case ast.Call():
                return list(dict.fromkeys(self._results(node, scope)))
            case ast.Name():
                loop = scope.clause_binding(node) or scope.statement_of(node)
                return self._items(loop.iter, scope) if isinstance(loop, ast.For | ast.comprehension) else []
        return []

    def _arguments(self, function: Function, name: str) -> Iterator[Origin]:
        """A parameter that is only handed on is followed in this one walk.

        Hundreds of methods of one name may hand it to one another, and an answer for each would be revised by all.
        """
        pending = [(function, name, True)]
        seen: set[Origin] = set()
        for receiver, parameter, is_sure in pending:
            for passed in self._passed(receiver, parameter, is_sure):
                if passed in seen:
                    continue
                seen.add(passed)
                match passed.referent:
                    case Expression(ast.arg(outer), Function() as caller):
                        pending.append((caller, outer, passed.is_sure))
                    case _:
                        yield passed

    @remembered
    def _passed(self, function: Function, name: str, is_sure: bool) -> list[Origin]:
        """What the calls and the default give for a parameter, as far as names show."""
        if not is_sure:
            return _weakened(self._passed(function, name, True), False)
        found: list[Origin] = []
        is_default_used = not (uses := self.callers.uses(function)) or not all(isinstance(use, Call) for use in uses)
        for use in uses:
            if isinstance(use, Call):
                argument = readable_arguments(self.names, *use, function).get(name)
                is_default_used |= not argument
                found += self._named(argument, use.scope) if argument else ()
            elif isinstance(use, Decoration) and name == _first_parameter(function):
                found.append(Origin(use.definition))
        if (default := function.defaults.get(name)) and function.parent:
            found += _weakened(self._named(default, function.parent), is_default_used)
        return list(dict.fromkeys(found))

    def _named(self, node: ast.expr, scope: Scope) -> list[Origin]:
        referents = self.names.referents(node, scope)
        return _weakened(map(Origin, referents), self.is_sure(node, referents))

    def _attributes(self, owner: ast.expr, name: str, scope: Scope) -> list[Origin]:
        unread = (each for each in self.names.referents(owner, scope) if isinstance(each, Expression))
        return self._traced_together(
            Origin(attribute, is_sure)
            for holder, is_sure in self.traced(unread)
            if class_of(holder) or isinstance(holder, Module)
            for attribute in self.names.attribute(holder, name)
        )

    def _items(self, container: ast.expr, scope: Scope) -> list[Origin]:
        """What a container holds. Of a pair or a wrapped table, such as `enumerate(steps)`, all that is within."""
        match container:
            case ast.Call(ast.Name("enumerate" | "zip" | "reversed"), inner):
                return [item for each in inner for item in self._items(each, scope)]
            case ast.Call(ast.Attribute(inner, "values" | "items")) | ast.Subscript(inner, ast.Slice()):
                return self._items(inner, scope)
        tables = self.origins(container, scope)
        held = (Origin(item, is_sure) for table, is_sure in tables for item in self.names.contents(table))
        found = self._traced_together(held)
        for table, _ in tables:
            if isinstance(table, Instance) and table.call and self._is_mapping(table.maker):
                found += (item for each in table.call.args for item in self._items_in(table.scope, each))
        return list(dict.fromkeys(found))

    @remembered
    def _items_in(self, scope: Scope, container: ast.expr) -> list[Origin]:
        return self._items(container, scope)

    def _is_mapping(self, maker: Referent) -> bool:
        bases = self.names.framework_bases(maker) if isinstance(maker, Class) else ()
        return any(base.lower().endswith("dict") for base in bases)

    def _results(self, call: ast.Call, scope: Scope) -> Iterator[Origin]:
        """What a call of the project's function returns. A parameter stands for this call's argument, and no other."""
        others: list[Origin] = []
        for callee in self.names.referents(call.func, scope):
            if not isinstance(callee, Function):
                continue
            results = self.returned(callee)
            for result in results:
                if isinstance(result, Expression) and isinstance(result.node, ast.arg) and result.scope is callee:
                    argument = readable_arguments(self.names, call, scope, callee).get(result.node.arg)
                    yield from _weakened(self.origins(argument, scope) if argument else [], len(results) == 1)
                elif isinstance(result, Function) and result.parent is callee:
                    enclosed = self._enclosed(result, readable_arguments(self.names, call, scope, callee), scope)
                    yield from _weakened([Origin(result), *enclosed], len(results) == 1)
                else:
                    others.append(Origin(result, len(results) == 1))
        yield from self._traced_together(others)

    def _enclosed(self, closure: Function, given: dict[str, ast.expr], scope: Scope) -> Iterator[Origin]:
        """The functions that a wrapper was given, and that its inner function uses."""
        for name, argument in given.items():
            if name not in closure.bindings and closure.spelled(name):
                yield from (each for each in self.origins(argument, scope) if not made_by(each.referent))

    @remembered
    def returned(self, function: Function) -> list[Referent]:
        body = function.node.body
        values = [body] if isinstance(body, ast.expr) else [each.value for each in function.nodes(ast.Return)]
        referents = (each for value in values if value for each in self.names.referents(value, function))
        return [each for each in dict.fromkeys(referents) if not is_none(each)]


def _is_decorated_form(referent: Referent) -> bool:
    return isinstance(referent, Expression) and isinstance(referent.node, DEFINITIONS)


def _weakened(origins: Iterable[Origin], is_sure: bool) -> list[Origin]:
    if is_sure:
        return list(origins)
    return list(dict.fromkeys(Origin(origin.referent, False) if origin.is_sure else origin for origin in origins))


def _first_parameter(function: Function) -> str:
    parameters = function.positional[1 if function.receiver else 0 :]
    return parameters[0].arg if parameters else ""
