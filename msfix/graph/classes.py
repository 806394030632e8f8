"""The project's classes: their bases, their subclasses, and all that is stored in their attributes."""

import ast
import sys
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator
from typing import NamedTuple

from . import framework
from .index import Role
from .memo import remembered
from .project import Project
from .referents import External, Instance, Referent, may_be_anything
from .scopes import Binding, Class, Function, Module, Scope, last_name

_NOT_MODEL_LIBRARIES = sys.stdlib_module_names | {"mindspore", "torch"}


class OutsideStore(NamedTuple):
    """An `a.name = ...`, with what `a` refers to."""

    binding: Binding
    holder: ast.expr
    owners: tuple[Referent, ...]
    # The classes that `a` is, or is an instance of, and whether it may be any other object too.
    classes: tuple[Class, ...]
    is_open: bool

    def is_on(self, classes: Collection[Class]) -> bool:
        return bool(self.classes) and any(each in classes for each in self.classes)


class Classes(ABC):
    """The half of `Names` that knows inheritance. A base is an expression, so each half needs the other."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self.memo = project.memo

    @abstractmethod
    def referents(self, node: ast.AST, scope: Scope) -> list[Referent]: ...

    @remembered
    def lineage(self, cls: Class) -> list[Class | External]:
        """A class and its bases, in the order in which attributes are sought."""
        found: list[Class | External] = []
        for base in cls.node.bases:
            for referent in self.referents(base.value if isinstance(base, ast.Subscript) else base, cls.parent or cls):
                if isinstance(referent, External):
                    found.append(referent)
                elif isinstance(referent, Class) and referent is not cls:
                    found += self.lineage(referent)
        return [cls, *(base for base in reversed(dict.fromkeys(reversed(found))) if base is not cls)]

    def ancestry(self, cls: Class) -> list[Class]:
        """A class and those of its bases that are the project's."""
        return [base for base in self.lineage(cls) if isinstance(base, Class)]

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
        is_foreign = any(base.partition(".")[0] not in _NOT_MODEL_LIBRARIES for base in bases)
        return is_foreign and "construct" in maker.bindings and maker.module.uses_mindspore

    @remembered
    def subclasses(self, cls: Class) -> list[Class]:
        """The classes in the given files that derive from a class, at any remove."""
        found: list[Class] = []
        for word in self._spellings(cls):
            for module in dict.fromkeys([cls.module, *self.project.modules(Role.BASE, word)]):
                for other in module.derived_from(word):
                    if other is not cls and cls in self.lineage(other):
                        found += [other, *self.subclasses(other)]
        return [other for other in dict.fromkeys(found) if other is not cls]

    def _spellings(self, cls: Class) -> list[str]:
        """A class's name, and those that imports and assignments give it."""
        words = [cls.name]
        for word in words:
            modules = [cls.module, *self.project.importers(word), *self.project.modules(Role.READ, word)]
            words += dict.fromkeys(new for module in modules for new in module.aliases(word) if new not in words)
        return words

    @remembered
    def family(self, cls: Class) -> Collection[Class]:
        """The classes whose methods may share a `self` with this one's: bases, subclasses and their mixins."""
        return dict.fromkeys(base for each in (cls, *self.subclasses(cls)) for base in self.ancestry(each))

    def methods_named(self, name: str) -> list[Function]:
        """The methods of that name in any class of the given files."""
        return [function for function in self.project.functions(name) if isinstance(function.parent, Class)]

    def field_bindings(self, cls: Class, name: str) -> list[Binding]:
        """Where the methods of a class and its bases assign `self.name`."""
        return [store for base in self.ancestry(cls) for store in base.fields.get(name, ())]

    @remembered
    def stores(self, cls: Class, name: str) -> list[Binding]:
        """All that may set an attribute of an instance of a class or a subclass, be the object known or not."""
        family = self.family(cls)
        own = [store for each in family for store in (*each.bindings.get(name, ()), *each.fields.get(name, ()))]
        outside = [each.binding for each in self.outside_stores(name) if each.is_open or each.is_on(family)]
        return list(dict.fromkeys(own + outside + self._wholesale_stores(cls)))

    @remembered
    def _wholesale_stores(self, cls: Class) -> list[Binding]:
        family = self.family(cls)
        own = [store for each in family for store in each.computed_stores]
        return own + [each.binding for each in self.computed_stores() if each.is_on(family)]

    @remembered
    def global_stores(self, module: Module, name: str) -> list[Binding]:
        """All that binds a global: the module itself, functions that declare it `global`, and other files."""
        inner = [binding for scope in module.declaring_global.get(name, ()) for binding in scope.bindings.get(name, ())]
        outside = [each.binding for each in self.outside_stores(name) if module in each.owners]
        return [*module.bindings.get(name, ()), *inner, *outside]

    def replacements(self, owner: str, name: str) -> list[Binding]:
        """Where the project assigns an attribute of something outside it, such as "mindspore.Tensor"."""
        return [
            store.binding
            for store in self.outside_stores(name)
            if any(isinstance(each, External) and each.name == owner for each in store.owners)
        ]

    @remembered
    def outside_stores(self, name: str) -> list[OutsideStore]:
        """Each `a.name = ...` but for a method's `self.name`, and each `setattr(a, "name", ...)`, with its `a`."""
        return [
            _outside_store(store, owner, self.referents(owner, scope))
            for scope in self.project.scopes_storing(name)
            for store, owner in _stores_in(scope, name)
        ]

    @remembered
    def computed_stores(self) -> list[OutsideStore]:
        """Each `setattr(a, name, ...)` and `a.insert_child_to_cell(name, ...)`."""
        found = []
        for node, scope in (*self.project.reflections(Role.STORED), *self.project.reads("insert_child_to_cell")):
            match node:
                case ast.Call(_, [owner, *_]) | ast.Attribute(owner):
                    binding = Binding(node, scope.statement_of(node) or node, None, scope)
                    found.append(_outside_store(binding, owner, self.referents(owner, scope)))
        return found


def class_of(referent: Referent) -> Class | None:
    """A class of the project, or the one that a value is an instance of."""
    cls = referent.maker if isinstance(referent, Instance) else referent
    return cls if isinstance(cls, Class) else None


def _outside_store(binding: Binding, holder: ast.expr, owners: list[Referent]) -> OutsideStore:
    classes = tuple(dict.fromkeys(filter(None, map(class_of, owners))))
    return OutsideStore(binding, holder, tuple(owners), classes, any(map(may_be_anything, owners)))


def _stores_in(scope: Scope, name: str) -> Iterator[tuple[Binding, ast.expr]]:
    for store in scope.attribute_stores.get(name, ()):
        if isinstance(store.node, ast.Attribute) and not scope.is_self(store.node.value):
            yield store, store.node.value
    for call in scope.nodes(ast.Call) if scope.module.has_setattr else ():
        match call:
            case ast.Call(function, [owner, ast.Constant(word), value]) if word == name:
                if last_name(function) == "setattr":
                    yield Binding(call, scope.statement_of(call) or call, value, scope), owner
