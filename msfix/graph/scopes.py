"""Modules, classes and functions, with the names that each binds. All is worked out on first use."""

import ast
import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from functools import cached_property
from operator import attrgetter
from typing import Any, NamedTuple, TypeVar

from ..sources.text import Source

N = TypeVar("N", bound=ast.AST)
Def = ast.FunctionDef | ast.AsyncFunctionDef
Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp
DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_OWN_SCOPE = {*DEFINITIONS, ast.Lambda}
_LEAF_FIELDS = {"ctx", "op", "ops", "id", "attr", "arg", "name", "kind", "type_comment", "conversion", "module"}
RENAMING = re.compile(r" as +(\w+)")
_LAST_WORD = re.compile(r"\b(\w+) *$")
_CHILD_FIELDS: dict[type, tuple[str, ...]] = {ast.Constant: ()}


class Binding(NamedTuple):
    """One place that binds a name. `value` is the expression assigned, where the whole of one is."""

    node: ast.AST
    statement: ast.AST
    value: ast.expr | None
    scope: "Scope"


def blocks(statement: ast.AST) -> list[list[ast.stmt]]:
    """The lists of statements directly inside a statement."""
    fields = vars(statement)
    if "body" not in fields and "cases" not in fields:
        return []
    clauses = [clause.body for clause in (*fields.get("handlers", ()), *fields.get("cases", ()))]
    found = (fields.get("body"), *clauses, fields.get("orelse"), fields.get("finalbody"))
    return [block for block in found if block and isinstance(block, list)]


def statements(body: Iterable[ast.stmt]) -> Iterator[ast.stmt]:
    """All statements of one scope, in source order."""
    pending = list(body)[::-1]
    while pending:
        statement = pending.pop()
        yield statement
        if not isinstance(statement, DEFINITIONS):
            for block in reversed(blocks(statement)):
                pending += reversed(block)


def unpack(target: ast.expr, value: ast.expr | None) -> Iterator[tuple[ast.expr, ast.expr | None]]:
    """Each single target of an assignment, with its own part of the value where that can be told."""
    if isinstance(target, ast.Starred):
        yield from unpack(target.value, None)
    elif isinstance(target, ast.Tuple | ast.List):
        parts = value.elts if isinstance(value, ast.Tuple | ast.List) else []
        paired = len(parts) == len(target.elts) and not any(isinstance(e, ast.Starred) for e in parts + target.elts)
        for index, element in enumerate(target.elts):
            yield from unpack(element, parts[index] if paired else None)
    else:
        yield target, value


def assignments(statement: ast.AST) -> Iterator[tuple[ast.expr, ast.expr | None]]:
    """The names, attributes and items that a statement stores to or deletes."""
    match statement:
        case ast.Assign([ast.Name() | ast.Attribute() as target], value):
            yield target, value
        case ast.Assign(targets, value):
            for target in targets:
                yield from unpack(target, value)
        case ast.AnnAssign(target, _, value) if value:
            yield target, value
        case ast.AugAssign(target) | ast.For(target) | ast.AsyncFor(target):
            yield from unpack(target, None)
        case ast.Delete(targets):
            for target in targets:
                yield from unpack(target, None)
        case ast.With(items) | ast.AsyncWith(items):
            for item in items:
                if item.optional_vars:
                    yield from unpack(item.optional_vars, None)


def last_name(node: ast.AST) -> str:
    """The last word of `a` or `a.b.c`."""
    return node.id if isinstance(node, ast.Name) else node.attr if isinstance(node, ast.Attribute) else ""


def first_line(statement: ast.stmt) -> int:
    """The line on which a statement starts, with its decorators."""
    return min([statement.lineno, *(decorator.lineno for decorator in getattr(statement, "decorator_list", ()))])


class Scope:
    """A body of code with its own names."""

    module: "Module"

    def __init__(self, node: ast.Module | ast.ClassDef | Def | ast.Lambda, parent: "Scope | None") -> None:
        self.node = node
        self.parent = parent
        self.name: str = getattr(node, "name", "<lambda>")
        self.body: list[ast.stmt] = [] if isinstance(node, ast.Lambda) else node.body
        self._children: dict[ast.AST, Scope] = {}
        if parent:
            self.module = parent.module

    @cached_property
    def qualified_name(self) -> str:
        return f"{self.parent.qualified_name}.{self.name}" if self.parent and self.parent.parent else self.name

    def child(self, node: ast.ClassDef | Def | ast.Lambda) -> "Scope":
        if node not in self._children:
            self._children[node] = Class(node, self) if isinstance(node, ast.ClassDef) else Function(node, self)
        return self._children[node]

    def enclosing(self) -> Iterator["Scope"]:
        """This scope and those around it, outward."""
        scope: Scope | None = self
        while scope:
            yield scope
            scope = scope.parent

    @cached_property
    def statements(self) -> list[ast.stmt]:
        return list(statements(self.body))

    @cached_property
    def definitions(self) -> list[ast.ClassDef | Def]:
        return [statement for statement in self.statements if isinstance(statement, DEFINITIONS)]

    @cached_property
    def outer_names(self) -> set[str]:
        """The names declared global or nonlocal."""
        return {name for s in self.statements if isinstance(s, ast.Global | ast.Nonlocal) for name in s.names}

    @cached_property
    def bindings(self) -> dict[str, list[Binding]]:
        found: dict[str, list[Binding]] = {}
        for name, node, statement, value in self._bound():
            found.setdefault(name, []).append(Binding(node, statement, value, self))
        return found

    def _bound(self) -> Iterator[tuple[str, ast.AST, ast.AST, ast.expr | None]]:
        for statement in self.statements:
            for target, value in assignments(statement):
                if isinstance(target, ast.Name):
                    yield target.id, target, statement, value
            if isinstance(statement, DEFINITIONS):
                yield statement.name, statement, statement, None
            elif isinstance(statement, ast.Import | ast.ImportFrom):
                for alias in statement.names:
                    yield alias.asname or alias.name.partition(".")[0], alias, statement, None
            elif isinstance(statement, ast.Try | ast.Match):
                clauses = statement.handlers if isinstance(statement, ast.Try) else _patterns(statement)
                for clause in clauses:
                    if name := getattr(clause, "name", None) or getattr(clause, "rest", None):
                        yield name, clause, statement, None
        if self.module.has_walrus:
            for walrus in self.nodes(ast.NamedExpr):
                yield walrus.target.id, walrus.target, walrus, walrus.value

    def lookup(self, name: str) -> list[Binding]:
        """The bindings that a name has when it is read in this scope."""
        for scope in self.enclosing():
            visible = scope is self or not isinstance(scope, Class)
            if visible and name in scope.bindings and name not in scope.outer_names:
                return scope.bindings[name]
        return []

    def clause_binding(self, name: ast.Name) -> ast.comprehension | None:
        """The `for` clause of a comprehension that binds this use of a name."""
        if name.id in self._clause_names:
            for around in self.ancestors(name):
                for clause in reversed(around.generators) if isinstance(around, COMPREHENSIONS) else ():
                    binds = any(last_name(target) == name.id for target, _ in unpack(clause.target, None))
                    if binds and not self.contains(clause.iter, name):
                        return clause
        return None

    @cached_property
    def _clause_names(self) -> set[str]:
        return {last_name(name) for clause in self.nodes(ast.comprehension) for name, _ in unpack(clause.target, None)}

    def nodes(self, *kinds: type[N]) -> list[N]:
        """This scope's nodes of the given types, without those in the bodies of inner scopes."""
        by_type = self._index[0]
        if len(kinds) == 1:
            return by_type.get(kinds[0], [])
        return [node for kind in kinds for node in by_type.get(kind, ())]

    def parent_of(self, node: ast.AST) -> ast.AST:
        return self._index[1][node]

    def ancestors(self, node: ast.AST) -> Iterator[ast.AST]:
        """The nodes around a node, outward, up to this scope's own."""
        parents = self._index[1]
        while node in parents:
            node = parents[node]
            yield node

    def contains(self, outer: ast.AST, node: ast.AST) -> bool:
        return outer is node or outer in self.ancestors(node)

    def statement_of(self, node: ast.AST) -> ast.stmt | None:
        """The innermost statement of this scope that holds a node. A lambda has none."""
        around = (node, *self.ancestors(node))
        return next((each for each in around if isinstance(each, ast.stmt) and each is not self.node), None)

    def block_of(self, statement: ast.stmt) -> list[ast.stmt]:
        """The list of statements that a statement is one of."""
        return self._blocks[statement]

    @cached_property
    def _blocks(self) -> dict[ast.stmt, list[ast.stmt]]:
        inner = [block for s in self.statements if not isinstance(s, DEFINITIONS) for block in blocks(s)]
        return {statement: block for block in (self.body, *inner) for statement in block}

    @cached_property
    def _index(self) -> tuple[dict[type, list[Any]], dict[ast.AST, ast.AST]]:
        by_type: dict[type, list[Any]] = {}
        roots: list[Any] = [self.node.body] if isinstance(self.node, ast.Lambda) else self.body
        parents: dict[ast.AST, ast.AST] = dict.fromkeys(roots, self.node)
        pending = roots[::-1]
        while pending:
            node = pending.pop()
            kind = type(node)
            by_type.setdefault(kind, []).append(node)
            if kind not in _CHILD_FIELDS:
                skipped = _LEAF_FIELDS | {"body"} if kind in _OWN_SCOPE else _LEAF_FIELDS
                _CHILD_FIELDS[kind] = tuple(field for field in reversed(kind._fields) if field not in skipped)
            for field in _CHILD_FIELDS[kind]:
                value = getattr(node, field)
                for child in reversed(value) if type(value) is list else (value,):
                    if isinstance(child, ast.AST):
                        parents[child] = node
                        pending.append(child)
        return by_type, parents

    def scope_at(self, line: int) -> "Scope":
        """The innermost def or class around a line."""
        index = bisect_right(self.definitions, line, key=attrgetter("lineno"))
        if index and line <= (self.definitions[index - 1].end_lineno or 0):
            return self.child(self.definitions[index - 1]).scope_at(line)
        return self


def _patterns(statement: ast.Match) -> list[ast.AST]:
    return [node for case in statement.cases for node in ast.walk(case.pattern)]


class Module(Scope):
    def __init__(self, source: Source) -> None:
        super().__init__(source.parse(), None)
        self.module = self
        self.source = source
        self.path = source.path
        self.name = source.path.stem
        self.has_walrus = ":=" in source.text
        self.has_yield = "yield" in source.text
        self._mentioning: dict[str, list[Scope]] = {}

    @cached_property
    def imports(self) -> list[ast.Import | ast.ImportFrom]:
        return [statement for statement in self.statements if isinstance(statement, ast.Import | ast.ImportFrom)]

    @cached_property
    def renamings(self) -> dict[str, list[str]]:
        """For each `a as b` in the text, `b` under the key `a`."""
        text, found = self.source.text, dict[str, list[str]]()
        for match in self.source.matches(RENAMING):
            for old in _LAST_WORD.findall(text, text.rfind("\n", 0, match.start()) + 1, match.start()):
                found.setdefault(old, []).append(match[1])
        return found

    def scopes_mentioning(self, word: str) -> list[Scope]:
        if word not in self._mentioning:
            self._mentioning[word] = self._scopes_at(self.source.occurrences(word))
        return self._mentioning[word]

    def scopes_matching(self, pattern: str) -> list[Scope]:
        """The scopes in which a regular expression matches. This spares walking the rest of the file."""
        return self._scopes_at(match.start() for match in re.finditer(pattern, self.source.text))

    def _scopes_at(self, offsets: Iterable[int]) -> list[Scope]:
        return list(dict.fromkeys(self.scope_at(self.source.position(offset)[0]) for offset in offsets))


class Class(Scope):
    node: ast.ClassDef

    @cached_property
    def methods(self) -> list["Function"]:
        return [scope for scope in map(self.child, self.definitions) if isinstance(scope, Function)]

    @cached_property
    def fields(self) -> dict[str, list[Binding]]:
        """The attributes that methods assign on `self`."""
        found: dict[str, list[Binding]] = {}
        for method in self.methods:
            for statement in method.statements:
                for target, value in assignments(statement):
                    if isinstance(target, ast.Attribute) and method.is_receiver(target.value):
                        found.setdefault(target.attr, []).append(Binding(target, statement, value, method))
        return found


class Function(Scope):
    node: Def | ast.Lambda

    @cached_property
    def positional(self) -> list[ast.arg]:
        return self.node.args.posonlyargs + self.node.args.args

    @cached_property
    def parameters(self) -> list[ast.arg]:
        signature = self.node.args
        return self.positional + signature.kwonlyargs + [each for each in (signature.vararg, signature.kwarg) if each]

    @cached_property
    def defaults(self) -> dict[str, ast.expr]:
        signature = self.node.args
        pairs = [
            *zip(reversed(self.positional), reversed(signature.defaults), strict=False),
            *zip(signature.kwonlyargs, signature.kw_defaults, strict=True),
        ]
        return {parameter.arg: default for parameter, default in pairs if default}

    @property
    def decorators(self) -> list[ast.expr]:
        return [] if isinstance(self.node, ast.Lambda) else self.node.decorator_list

    def is_decorated(self, builtin: str) -> bool:
        return any(last_name(decorator) == builtin for decorator in self.decorators)

    @cached_property
    def receiver(self) -> str | None:
        """The name of a method's `self` or `cls`."""
        is_method = isinstance(self.parent, Class) and not self.is_decorated("staticmethod")
        return self.positional[0].arg if is_method and self.positional else None

    def is_receiver(self, node: ast.AST) -> bool:
        return isinstance(node, ast.Name) and node.id == self.receiver

    @property
    def is_generator(self) -> bool:
        return self.module.has_yield and bool(self.nodes(ast.Yield) or self.nodes(ast.YieldFrom))

    def _bound(self) -> Iterator[tuple[str, ast.AST, ast.AST, ast.expr | None]]:
        for parameter in self.parameters:
            yield parameter.arg, parameter, self.node, None
        yield from super()._bound()
