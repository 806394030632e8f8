"""What an expression refers to, by its bindings, across the project's files."""

import ast
import builtins
import re
import sys
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from . import framework
from .project import Project
from .scopes import DEFINITIONS, RENAMING, Binding, Class, Function, Module, Scope, last_name

MAX_DEPTH = 40
_CLASS_HEADER = re.compile(r"class[ \t]+\w+[ \t]*\(([^)]*)")


class External(NamedTuple):
    """Something outside the project, by its dotted path."""

    path: str

    @property
    def name(self) -> str:
        return framework.canonical(self.path)


class Instance(NamedTuple):
    """What calling a class or an external function gives. `self` has no call."""

    maker: Class | External
    call: ast.Call | None
    scope: Scope


class Expression(NamedTuple):
    """Any other value, by the node that gives it."""

    node: ast.AST
    scope: Scope


Referent = External | Instance | Expression | Scope


class Names:
    """Resolution ignores the order of statements: a name refers to all that it is ever bound to."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self._known: dict[ast.AST, list[Referent]] = {}
        self._lineages: dict[Class, list[Class | External]] = {}
        self._subclasses: dict[Class, list[Class]] = {}
        self._contents: dict[Referent, list[Referent]] = {}
        self._depth = 0

    def resolve(self, node: ast.AST, scope: Scope) -> list[Referent]:
        if node not in self._known:
            if self._depth > MAX_DEPTH:
                return [Expression(node, scope)]
            self._known[node] = []
            self._depth += 1
            self._known[node] = list(dict.fromkeys(self._resolve(node, scope))) or [Expression(node, scope)]
            self._depth -= 1
        return self._known[node]

    def external(self, node: ast.AST, scope: Scope) -> str:
        """The canonical name of the one outside thing that an expression is, or ""."""
        names = {each.name if isinstance(each, External) else "" for each in self.resolve(node, scope)}
        return names.pop() if len(names) == 1 else ""

    def operation(self, call: ast.Call, scope: Scope) -> str:
        """The MindSpore function, Primitive or layer that a call runs, as `framework.operation` spells it, or ""."""
        names = (each.name if isinstance(each, External) else made_by(each) for each in self.resolve(call.func, scope))
        found = set(map(framework.operation, names))
        return found.pop() if len(found) == 1 else ""

    def _resolve(self, node: ast.AST, scope: Scope) -> Iterable[Referent]:
        match node:
            case ast.Name(name):
                if clause := scope.clause_binding(node):
                    return self._elements(clause.iter, scope) if isinstance(clause.target, ast.Name) else ()
                return self.named(name, scope)
            case ast.Attribute(ast.Call(ast.Name("super")), name):
                owner = next((each for each in scope.enclosing() if isinstance(each, Class)), None)
                return self._inherited(self.lineage(owner)[1:], name) if owner else ()
            case ast.Attribute(value, name):
                return [found for owner in self.resolve(value, scope) for found in self.attribute(owner, name)]
            case ast.Call():
                return self._result(node, scope)
            case ast.Lambda():
                return [scope.child(node)]
            case ast.IfExp(_, body, orelse):
                return self.resolve(body, scope) + self.resolve(orelse, scope)
            case ast.Subscript(value, index) if not isinstance(index, ast.Slice):
                return self._elements(value, scope)
        return ()

    def named(self, name: str, scope: Scope) -> list[Referent]:
        if bindings := scope.lookup(name):
            return self.bound(bindings)
        if starred := self._starred(scope.module, name, set()):
            return starred
        if hasattr(builtins, name):
            return [External(f"builtins.{name}")]
        return [External(framework.SNIPPET_NAMES[name])] if name in framework.SNIPPET_NAMES else []

    def bound(self, bindings: Iterable[Binding]) -> list[Referent]:
        return [referent for binding in bindings for referent in self._bound(binding)]

    def _bound(self, binding: Binding) -> list[Referent]:
        node, statement, value, scope = binding
        if value:
            return self.resolve(value, scope)
        if isinstance(node, DEFINITIONS):
            return [scope.child(node)]
        if isinstance(node, ast.alias) and isinstance(statement, ast.Import | ast.ImportFrom):
            if node not in self._known:
                self._known[node] = []
                self._known[node] = self._imported(node, statement, scope.module)
            return self._known[node]
        is_receiver = isinstance(scope, Function) and isinstance(node, ast.arg) and node.arg == scope.receiver
        if is_receiver and isinstance(scope.parent, Class):
            return [Instance(scope.parent, None, scope.parent)]
        if isinstance(statement, ast.For) and statement.target is node:
            return self._elements(statement.iter, scope) or [Expression(node, scope)]
        return [Expression(node, scope)]

    def _imported(self, alias: ast.alias, statement: ast.Import | ast.ImportFrom, module: Module) -> list[Referent]:
        if isinstance(statement, ast.Import):
            dotted = alias.name if alias.asname else alias.name.partition(".")[0]
            return [self.project.imported(module, dotted) or External(dotted)]
        origin = self.project.imported(module, statement.module or "", statement.level)
        return self.attribute(origin or External("." * statement.level + (statement.module or "")), alias.name)

    def _starred(self, module: Module, name: str, seen: set[Module]) -> list[Referent]:
        seen.add(module)
        for binding in reversed(module.bindings.get("*", [])):
            assert isinstance(binding.statement, ast.ImportFrom)
            dotted = binding.statement.module or ""
            origin = self.project.imported(module, dotted, binding.statement.level)
            if origin and origin not in seen:
                if found := self.bound(origin.bindings.get(name, ())) or self._starred(origin, name, seen):
                    return found
            elif dotted.startswith("mindspore") and not hasattr(builtins, name):
                return [External(framework.SNIPPET_NAMES.get(name, f"{dotted}.{name}"))]
        return []

    def attribute(self, owner: Referent, name: str) -> list[Referent]:
        match owner:
            case External(path):
                return [External(f"{path}.{name}")]
            case Module():
                found = self.bound(owner.bindings.get(name, ()))
                if not found and owner.path.name == "__init__.py" and (inner := self.project.imported(owner, name, 1)):
                    return [inner]
                return found or self._starred(owner, name, set())
            case Class():
                return self._inherited(self.lineage(owner), name)
            case Instance(Class() as cls, call):
                if fields := self.field_bindings(cls, name):
                    return self.bound(fields)
                subclasses = self.subclasses(cls) if call is None else []
                overrides = [b for sub in subclasses for b in sub.bindings.get(name, []) + sub.fields.get(name, [])]
                return self._inherited(self.lineage(cls), name) + self.bound(overrides)
        return []

    def field_bindings(self, cls: Class, name: str) -> list[Binding]:
        """Where the methods of a class and its bases assign `self.name`."""
        return [b for base in self.lineage(cls) if isinstance(base, Class) for b in base.fields.get(name, ())]

    def _inherited(self, lineage: list[Class | External], name: str) -> list[Referent]:
        for base in lineage:
            if isinstance(base, Class) and name in base.bindings:
                return self.bound(base.bindings[name])
        return []

    def _result(self, call: ast.Call, scope: Scope) -> Iterator[Referent]:
        if (wrapped := self.wrapped(call, scope)) is not None:
            yield from self.resolve(wrapped, scope)
            return
        for callee in self.resolve(call.func, scope):
            if isinstance(callee, Class | External):
                yield Instance(callee, call, scope)
        if isinstance(call.func, ast.Attribute) and call.func.attr in framework.GIVE_SELF:
            yield from self.resolve(call.func.value, scope)

    def wrapped(self, call: ast.Call, scope: Scope) -> ast.expr | None:
        """The function or Cell that this call hands to `grad`, a GradOperation or `jit`."""
        if not (self.differentiates(call, scope) or self.external(call.func, scope) in framework.JIT):
            return None
        return next(iter(call.args), None) or next((k.value for k in call.keywords if k.arg == "fn"), None)

    def differentiates(self, call: ast.Call, scope: Scope) -> bool:
        if self.external(call.func, scope) in framework.GRADIENT_FUNCTIONS:
            return True
        return any(made_by(each) == framework.GRADIENT_OPERATION for each in self.resolve(call.func, scope))

    def _elements(self, container: ast.expr, scope: Scope) -> list[Referent]:
        return [element for each in self.resolve(container, scope) for element in self.contents(each)]

    def contents(self, container: Referent) -> list[Referent]:
        """What a display or CellList holds, with what its own scope appends to it."""
        if container not in self._contents:
            self._contents[container] = []
            self._contents[container] = self._held(container)
        return self._contents[container]

    def _held(self, container: Referent) -> list[Referent]:
        if isinstance(container, Instance) and container.call and made_by(container) == "mindspore.nn.CellList":
            node, scope = container.call, container.scope
            held = [each for argument in node.args for each in self._elements(argument, scope)]
            return held + self._appended(node, scope)
        if not isinstance(container, Expression):
            return []
        match container.node:
            case ast.List(parts) | ast.Tuple(parts) | ast.Dict(_, parts):
                pass
            case ast.ListComp(part) | ast.DictComp(_, part):
                parts = [part]
            case _:
                return []
        held = [each for part in parts for each in self.resolve(part, container.scope)]
        return held + self._appended(container.node, container.scope)

    def _appended(self, container: ast.AST, scope: Scope) -> list[Referent]:
        holder = scope.parent_of(container) if scope.statement_of(container) else None
        targets = {ast.unparse(target) for target in holder.targets} if isinstance(holder, ast.Assign) else ()
        found: list[Referent] = []
        for statement in scope.statements if targets else ():
            match statement:
                case ast.Expr(ast.Call(ast.Attribute(owner, "append" | "insert"), [*_, value])) | ast.Assign(
                    [ast.Subscript(owner)], value
                ):
                    if ast.unparse(owner) in targets:
                        found += self.resolve(value, scope)
        return found

    def lineage(self, cls: Class) -> list[Class | External]:
        """A class and its bases, in the order in which attributes are sought."""
        if cls not in self._lineages:
            self._lineages[cls] = [cls]
            found: list[Class | External] = [cls]
            for base in cls.node.bases:
                for referent in self.resolve(base, cls.parent or cls):
                    if isinstance(referent, Class | External) and referent is not cls:
                        found += self.lineage(referent) if isinstance(referent, Class) else [referent]
            self._lineages[cls] = list(dict.fromkeys(reversed(found)))[::-1]
        return self._lineages[cls]

    def subclasses(self, cls: Class) -> list[Class]:
        """The classes in the given files that derive from a class, at any remove."""
        if cls not in self._subclasses:
            found = self._subclasses[cls] = []
            for path, offset in self._class_headers.get(cls.name, ()):
                module = self.project.module(path)
                other = module.scope_at(module.source.position(offset)[0]) if module else None
                if isinstance(other, Class) and other is not cls and other not in found and cls in self.lineage(other):
                    found += [other, *self.subclasses(other)]
        return self._subclasses[cls]

    @cached_property
    def _class_headers(self) -> dict[str, list[tuple[Path, int]]]:
        headers: dict[str, list[tuple[Path, int]]] = {}
        for source in self.project.sources:
            text, found = source.text, source.matches(_CLASS_HEADER)
            renamed = source.matches(RENAMING) if found else ()
            aliases = {m[1]: text[text.rfind(" ", 0, m.start()) + 1 : m.start()].lstrip("(") for m in renamed}
            for header in found:
                for base in header[1].split(","):
                    word = base.strip().rpartition(".")[2]
                    headers.setdefault(aliases.get(word, word), []).append((source.path, header.start()))
        return headers

    def framework_bases(self, cls: Class) -> list[str]:
        return [base.name for base in self.lineage(cls) if isinstance(base, External)]

    def is_cell(self, maker: Referent | None) -> bool:
        if isinstance(maker, External):
            return framework.is_cell(maker.name)
        if not isinstance(maker, Class):
            return False
        bases = self.framework_bases(maker)
        if any(map(framework.is_cell, bases)):
            return True
        # A base from a package that msfix cannot read, such as a model library built on MindSpore.
        known = sys.stdlib_module_names | {"mindspore", "torch"}
        foreign = any(base.partition(".")[0] not in known for base in bases)
        return foreign and "construct" in maker.bindings and "mindspore" in maker.module.source.text

    def callees(self, call: ast.Call, scope: Scope) -> list[Function]:
        """The project's functions that a call may run. Calling a Cell runs its `construct`."""
        found: list[Referent] = []
        for callee in self.resolve(call.func, scope):
            if isinstance(callee, Instance):
                found += self.attribute(callee, "__call__") or self.attribute(callee, "construct")
            elif isinstance(callee, Class):
                found += self.attribute(callee, "__init__")
            else:
                found.append(callee)
        return [function for function in found if isinstance(function, Function)]

    def decorators(self, function: Function) -> list[str]:
        """The canonical names of a function's decorators, called or not."""
        targets = (each.func if isinstance(each, ast.Call) else each for each in function.decorators)
        return [self.external(target, function.parent or function) or last_name(target) for target in targets]


def made_by(referent: Referent) -> str:
    """The canonical name of the outside class or function that gave a value, or ""."""
    return referent.maker.name if isinstance(referent, Instance) and isinstance(referent.maker, External) else ""
