"""Modules, classes and functions, with the names that each binds. All is worked out on first use."""

import ast
import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from operator import attrgetter
from typing import Any, NamedTuple, TypeVar

from ..sources.compact import LEAF_FIELDS
from ..sources.text import Source

N = TypeVar("N", bound=ast.AST)
Def = ast.FunctionDef | ast.AsyncFunctionDef
Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp
DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_OWN_SCOPE = {*DEFINITIONS, ast.Lambda}
# What stands before a word that is no attribute, and before one of `self`.
_NO_ATTRIBUTE = re.compile(r"(?<=[\w,=] )|(?<=[(\[=])")
_NO_ATTRIBUTE_OR_OWN = re.compile(rf"{_NO_ATTRIBUTE.pattern}|(?<=[^\w.]self\.)")


class Binding(NamedTuple):
    """One place that binds a name. `value` is the expression assigned, where the whole of one is."""

    node: ast.AST
    statement: ast.AST
    value: ast.expr | None
    scope: "Scope"


class Site(NamedTuple):
    """A node, with the scope that it is in."""

    node: ast.expr | ast.stmt
    scope: "Scope"

    @property
    def place(self) -> str:
        return f"{self.scope.module.path.name}, line {self.node.lineno}"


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


def walk(root: ast.AST) -> list[ast.AST]:
    """What `ast.walk` gives, in a third of its time."""
    found = [root]
    for node in found:
        for field in node._fields:
            value = getattr(node, field, None)
            if isinstance(value, ast.AST):
                found.append(value)
            elif type(value) is list:
                found += [each for each in value if isinstance(each, ast.AST)]
    return found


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
        self._enclosing: tuple[Scope, ...] = (self, *parent.enclosing()) if parent else (self,)
        if parent:
            self.module = parent.module

    @cached_property
    def qualified_name(self) -> str:
        return f"{self.parent.qualified_name}.{self.name}" if self.parent and self.parent.parent else self.name

    @property
    def decorators(self) -> list[ast.expr]:
        return self.node.decorator_list if isinstance(self.node, DEFINITIONS) else []

    def child(self, node: ast.ClassDef | Def | ast.Lambda) -> "Scope":
        if node not in self._children:
            self._children[node] = Class(node, self) if isinstance(node, ast.ClassDef) else Function(node, self)
        return self._children[node]

    def close(self) -> None:
        """Let go of all that this scope and those within it hold."""
        for child in self._children.values():
            child.close()
        vars(self).clear()

    def enclosing(self) -> tuple["Scope", ...]:
        """This scope and those around it, outward."""
        return self._enclosing

    @cached_property
    def statements(self) -> list[ast.stmt]:
        return list(statements(self.body))

    @cached_property
    def definitions(self) -> list[ast.ClassDef | Def]:
        return [statement for statement in self.statements if isinstance(statement, DEFINITIONS)]

    @cached_property
    def lambdas(self) -> list["Scope"]:
        """The lambdas written in this scope, and those within them."""
        is_possible = self.module.has_lambda and (not self.parent or "lambda" in self.module.source.segment(self.node))
        own = map(self.child, self.nodes(ast.Lambda)) if is_possible else ()
        return [each for scope in own for each in (scope, *scope.lambdas)]

    @cached_property
    def outer_names(self) -> set[str]:
        """The names declared global or nonlocal."""
        if not self.parent:
            return set()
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

    @cached_property
    def attribute_stores(self) -> dict[str, list[Binding]]:
        """The assignments to an attribute of any object, by the attribute's name."""
        found: dict[str, list[Binding]] = {}
        for statement in self.statements:
            for target, value in assignments(statement):
                if isinstance(target, ast.Attribute):
                    found.setdefault(target.attr, []).append(Binding(target, statement, value, self))
        return found

    def home_of(self, name: str) -> "Scope | None":
        """The scope whose variable a name is when it is read in this scope."""
        scope: Scope | None = self
        while scope:
            if name in scope.bindings and name not in scope.outer_names and (scope is self or type(scope) is not Class):
                return scope
            scope = scope.parent
        return None

    def lookup(self, name: str) -> list[Binding]:
        """The bindings that a name has when it is read in this scope."""
        home = self.home_of(name)
        return home.bindings[name] if home else []

    @cached_property
    def owner(self) -> "Class | None":
        """This scope if it is a class, or else the nearest class around it."""
        return self if isinstance(self, Class) else self.parent.owner if self.parent else None

    def is_self(self, node: ast.AST) -> bool:
        """Whether a node is the `self` of the class around this code."""
        if not isinstance(node, ast.Name) or not self.owner:
            return False
        home = self if node.id == "self" else self.home_of(node.id)
        return node.id == "self" or (isinstance(home, Function) and home.receiver == node.id)

    def clause_binding(self, name: ast.Name) -> ast.comprehension | None:
        """The `for` clause of a comprehension that binds this use of a name."""
        if name.id in self._clause_names:
            for around in self.ancestors(name):
                clauses = around.generators if isinstance(around, COMPREHENSIONS) else []
                for clause in reversed(clauses):
                    binds = any(last_name(target) == name.id for target, _ in unpack(clause.target, None))
                    if binds and not any(self.contains(each.iter, name) for each in (clause, clauses[0])):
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

    def spelled(self, word: str) -> list[ast.Name | ast.Attribute]:
        """This scope's names and attributes whose last word is this."""
        return [*self.names_spelled(word), *[node for node in self.nodes(ast.Attribute) if node.attr == word]]

    def names_spelled(self, word: str) -> list[ast.Name]:
        return [node for node in self.nodes(ast.Name) if node.id == word]

    def reads(self, name: str) -> list[tuple[ast.expr, ast.expr]]:
        """Each `a.name` and `getattr(a, "name")` of this scope, with its `a`."""
        dotted = [node for node in self.nodes(ast.Attribute) if node.attr == name and isinstance(node.ctx, ast.Load)]
        return [*((node, node.value) for node in dotted), *self._reads_by_getattr.get(name, ())]

    @cached_property
    def _reads_by_getattr(self) -> dict[str, list[tuple[ast.expr, ast.expr]]]:
        found: dict[str, list[tuple[ast.expr, ast.expr]]] = {}
        for call in self.nodes(ast.Call) if self.module.has_getattr else ():
            match call:
                case ast.Call(ast.Name("getattr"), [owner, ast.Constant(str(name)), *_]):
                    found.setdefault(name, []).append((call, owner))
        return found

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
        parents = self._index[1]
        while not isinstance(node, ast.stmt) and node in parents:
            node = parents[node]
        return node if isinstance(node, ast.stmt) and node is not self.node else None

    def block_of(self, statement: ast.stmt) -> list[ast.stmt]:
        """The list of statements that a statement is one of."""
        return self._blocks[statement]

    @cached_property
    def _blocks(self) -> dict[ast.stmt, list[ast.stmt]]:
        inner = [block for s in self.statements if not isinstance(s, DEFINITIONS) for block in blocks(s)]
        return {statement: block for block in (self.body, *inner) for statement in block}

    @cached_property
    def _index(self) -> tuple[dict[type, list[Any]], dict[ast.AST, ast.AST]]:
        by_type: dict[type, list[Any]] = defaultdict(list)
        roots: list[Any] = [self.node.body] if isinstance(self.node, ast.Lambda) else self.body
        parents: dict[ast.AST, ast.AST] = dict.fromkeys(roots, self.node)
        pending = roots[::-1]
        while pending:
            node = pending.pop()
            kind: type = type(node)
            by_type[kind].append(node)
            if kind is ast.Name or kind is ast.Constant:
                continue
            for field in _child_fields(kind):
                value = getattr(node, field)
                if isinstance(value, ast.AST):
                    parents[value] = node
                    pending.append(value)
                elif type(value) is list:
                    for child in reversed(value):
                        if isinstance(child, ast.AST):
                            parents[child] = node
                            pending.append(child)
        return by_type, parents

    def scopes_mentioning(self, word: str) -> list["Scope"]:
        """This scope and those within it, where their text has a word."""
        if not self.definitions:
            return [self, *self.lambdas]
        scopes = self.module.scopes_mentioning(word)
        return [scope for scope in scopes if self in scope.enclosing()] if self.parent else scopes

    def scope_at(self, line: int) -> "Scope":
        """The innermost def or class around a line."""
        index = bisect_right(self.definitions, line, key=attrgetter("lineno"))
        if index and line <= (self.definitions[index - 1].end_lineno or 0):
            return self.child(self.definitions[index - 1]).scope_at(line)
        return self


@cache
def _child_fields(kind: type[ast.AST]) -> tuple[str, ...]:
    """The fields that hold a node's children in the same scope, last first."""
    skipped = LEAF_FIELDS | {"body"} if kind in _OWN_SCOPE else LEAF_FIELDS
    return tuple(field for field in reversed(kind._fields) if field not in skipped)


def _patterns(statement: ast.Match) -> list[ast.AST]:
    return [node for case in statement.cases for node in ast.walk(case.pattern)]


class Module(Scope):
    def __init__(self, source: Source) -> None:
        super().__init__(source.parse(), None)
        self.module = self
        self.source = source
        self.path = source.path
        self.folder = source.path.parent
        self.name = source.path.stem
        self.has_walrus = ":=" in source.text
        self.has_lambda = "lambda" in source.text
        self.has_getattr = "getattr" in source.text
        self.has_setattr = "setattr" in source.text
        self.has_yield = "yield" in source.text
        self._mentioning: dict[str, list[Scope]] = {}

    @cached_property
    def imports(self) -> list[ast.Import | ast.ImportFrom]:
        return [statement for statement in self.statements if isinstance(statement, ast.Import | ast.ImportFrom)]

    @cached_property
    def uses_mindspore(self) -> bool:
        origins = (
            name for each in self.imports for name in [getattr(each, "module", None), *(n.name for n in each.names)]
        )
        return any(origin and origin.startswith("mindspore") for origin in origins)

    @cached_property
    def declaring_global(self) -> dict[str, list[Scope]]:
        """For each name, the functions that declare it `global`."""
        found: dict[str, list[Scope]] = {}
        for scope in self.scopes_mentioning("global"):
            declarations = (each for each in scope.statements if isinstance(each, ast.Global) and scope is not self)
            for name in {name for declaration in declarations for name in declaration.names}:
                found.setdefault(name, []).append(scope)
        return found

    @cached_property
    def classes(self) -> list["Class"]:
        """All classes, however deeply nested."""
        return [scope for scope in self.scopes_mentioning("class") if isinstance(scope, Class)]

    def functions_called(self, name: str) -> list["Function"]:
        return [scope for scope in self.scopes_mentioning(name) if isinstance(scope, Function) and scope.name == name]

    def derived_from(self, word: str) -> list["Class"]:
        """The classes that have a word among their bases."""
        return self._by_base.get(word, [])

    @cached_property
    def _by_base(self) -> dict[str, list["Class"]]:
        found: dict[str, list[Class]] = {}
        for cls in self.classes:
            for word in {last_name(node) for base in cls.node.bases for node in ast.walk(base)}:
                found.setdefault(word, []).append(cls)
        return found

    def import_aliases(self, word: str) -> list[str]:
        """Each `b` of an `import word as b`."""
        imports = (each for scope in self.scopes_mentioning(word) for each in scope.statements)
        names = (alias for each in imports if isinstance(each, ast.ImportFrom) for alias in each.names)
        return [alias.asname for alias in names if alias.name == word and alias.asname and alias.asname != word]

    def aliases(self, word: str) -> list[str]:
        """The names that an import or an assignment may give to what is called `word`."""
        return self._aliases.get(word, [])

    @cached_property
    def _aliases(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for scope in dict.fromkeys([self, *(around for cls in self.classes for around in cls.enclosing())]):
            for name, bindings in scope.bindings.items():
                for binding in bindings:
                    for old in _spellings(binding.value or binding.node):
                        if old != name:
                            found.setdefault(old, []).append(name)
        return found

    def scopes_mentioning(self, word: str) -> list[Scope]:
        """The scopes whose text has a word, in source order. This spares walking the rest of the file."""
        if word not in self._mentioning:
            self._mentioning[word] = self._scopes_at(self.source.occurrences(word))
        return self._mentioning[word]

    def scopes_with_attribute(self, word: str) -> list[Scope]:
        """Of the scopes that mention a word, those in which it may be an attribute of something else than `self`."""
        text = self.source.text
        skipped = _NO_ATTRIBUTE if self._has_stray_self else _NO_ATTRIBUTE_OR_OWN
        return self._scopes_at(offset for offset in self.source.occurrences(word) if not skipped.match(text, offset))

    @cached_property
    def _has_stray_self(self) -> bool:
        """Whether `self` may stand outside any class."""
        others = (each for each in self.body if not isinstance(each, ast.ClassDef))
        return any("self." in self.source.segment(each) for each in others)

    def _scopes_at(self, offsets: Iterable[int]) -> list[Scope]:
        found: dict[Scope, None] = {}
        text, line, counted, done = self.source.text, 1, 0, 0
        for offset in offsets:
            line, counted = line + text.count("\n", counted, offset), offset
            if line > done:
                scope = self.scope_at(line)
                if scope.parent and line <= scope.body[0].lineno:
                    found[scope.parent] = None  # A header is evaluated in the scope around it.
                found[scope] = None
                done = line if scope.definitions else getattr(scope.node, "end_lineno", len(text))
        inner = [each for scope in found for each in scope.lambdas] if self.has_lambda else []
        return sorted([*found, *inner], key=_position)

    def mentions(self, word: str) -> list["Site"]:
        """Each name and attribute that is spelled like this."""
        return [Site(node, scope) for scope in self.scopes_mentioning(word) for node in scope.spelled(word)]

    def calls_of(self, word: str) -> list["Site"]:
        """Each call whose function is spelled like this."""
        calls = (Site(call, scope) for scope in self.scopes_mentioning(word) for call in scope.nodes(ast.Call))
        return [call for call in calls if last_name(vars(call.node)["func"]) == word]


def _spellings(value: ast.AST) -> list[str]:
    """The last words of the names of which an import or a value is one."""
    match value:
        case ast.alias(name):
            return [name]
        case ast.IfExp(_, body, orelse):
            return _spellings(body) + _spellings(orelse)
        case ast.BoolOp(_, choices):
            return [word for choice in choices for word in _spellings(choice)]
    return [last_name(value)] if isinstance(value, ast.Name | ast.Attribute) else []


def _position(scope: Scope) -> tuple[int, int]:
    return getattr(scope.node, "lineno", 0), getattr(scope.node, "col_offset", 0)


class Class(Scope):
    node: ast.ClassDef

    @cached_property
    def methods(self) -> list["Function"]:
        return [scope for scope in map(self.child, self.definitions) if isinstance(scope, Function)]

    @cached_property
    def fields(self) -> dict[str, list[Binding]]:
        """The attributes that methods assign on `self`."""
        found: dict[str, list[Binding]] = {}
        pending: list[Scope] = [*self.methods]
        for function in pending:
            pending += (function.child(each) for each in function.definitions if not isinstance(each, ast.ClassDef))
            for name, stores in function.attribute_stores.items():
                if own := [store for store in stores if function.is_self(vars(store.node)["value"])]:
                    found.setdefault(name, []).extend(own)
        return found

    @cached_property
    def computed_stores(self) -> list[Binding]:
        """Where methods may set any attribute through `self.__dict__`."""
        return [
            Binding(node, scope.statement_of(node) or node, None, scope)
            for node, scope in self.module.mentions("__dict__")
            if scope.owner is self and scope.is_self(getattr(node, "value", node)) and _is_changed(node, scope)
        ]


def _is_changed(mapping: ast.AST, scope: Scope) -> bool:
    match scope.parent_of(mapping):
        case ast.Subscript(ctx=ast.Store()) | ast.Attribute(_, "update" | "setdefault"):
            return True
    return False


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
