"""The files that are analysed together."""

import ast
from collections.abc import Iterable
from pathlib import Path

from ..errors import MsfixError
from ..sources.store import Store
from ..sources.text import Source
from .imports import Importer
from .index import ANY, Index, Role
from .memo import Memo, remembered
from .scopes import Function, Module, Scope, Site


class Project:
    """Callers and subclasses are sought in `given` alone. Imports may lead to any file."""

    def __init__(self, store: Store, given: Iterable[Path], importer: Importer) -> None:
        self.store = store
        self.given: list[Path] = []
        self.importer = importer
        self.memo = Memo()
        self.errors: dict[Path, str] = {}
        self._modules: dict[Path, Module | None] = {}
        self._index = Index()
        self.give(given)

    def give(self, paths: Iterable[Path]) -> None:
        """Take these for the given files. What does not rest on those that come or go is kept."""
        old, self.given = set(self.given), sorted(paths, key=str)
        for path in old.difference(self.given):
            self._reindex(path, "")
            self._index.remove(path)
        for path in self.given:
            if path not in old:
                self._reindex(path, self.store.source(path).text)

    def close(self) -> None:
        self.memo.clear()
        for module in filter(None, self._modules.values()):
            module.close()
        vars(self).clear()

    def has_read(self, path: Path) -> bool:
        return path in self._index or path in self._modules

    def changed(self, path: Path) -> None:
        """Catch up with a file's new text in the store. What does not rest on that file is kept."""
        self.errors.pop(path, None)
        self.memo.forget(Project.module, path)
        self.memo.forget_about(self._modules.pop(path, None))
        if path in self._index:
            self._reindex(path, self.store.source(path).text)

    def _reindex(self, path: Path, text: str) -> None:
        keys = self._index.update(path, text)
        if self.memo.answers:
            self.memo.forget(Project.bases, path)
            for key in keys:
                self.memo.forget(Project.files, *key)

    @remembered
    def module(self, path: Path) -> Module | None:
        """The module of a file, or None where it cannot be read or parsed."""
        if path not in self._modules:
            try:
                is_bare_folder = path.name == "__init__.py" and path not in self.store.current and not path.exists()
                self._modules[path] = Module(Source(path, "") if is_bare_folder else self.store.source(path))
            except MsfixError as error:
                self.errors[path] = str(error)
                self._modules[path] = None
        return self._modules[path]

    def imported(self, importer: Module, dotted: str, level: int = 0) -> Module | None:
        path = self.importer.find(importer.folder, dotted, level)
        return self.module(path) if path and (level or path != importer.path) else None

    @remembered
    def files(self, role: Role, name: str) -> list[Path]:
        """The given files that may use a name in a role."""
        return self._index.files(role, name)

    @remembered
    def bases(self, path: Path) -> list[str]:
        """The words in the headers of a given file's classes."""
        return sorted(self._index.names(path, Role.BASE))

    def modules(self, role: Role, name: str) -> list[Module]:
        return [module for path in self.files(role, name) if (module := self.module(path))]

    @remembered
    def importers(self, name: str) -> list[Module]:
        """The given modules that may import a name."""
        starred = (module for module in self.modules(Role.IMPORTED, ANY) if name in module.source.text)
        return list(dict.fromkeys([*self.modules(Role.IMPORTED, name), *starred]))

    @remembered
    def reads(self, name: str) -> list[Site]:
        """Each `a.name` and `getattr(a, "name")` in the given files, where `a` is not a method's own `self`."""
        scopes = (scope for module in self.modules(Role.READ, name) for scope in module.scopes_with_attribute(name))
        return [Site(node, scope) for scope in scopes for node, owner in scope.reads(name) if not scope.is_self(owner)]

    def functions(self, name: str) -> list[Function]:
        """The functions and methods of the given files that have a name."""
        return [function for module in self.modules(Role.DEFINED, name) for function in module.functions_called(name)]

    def scopes_storing(self, name: str) -> list[Scope]:
        return [scope for module in self.modules(Role.STORED, name) for scope in module.scopes_with_attribute(name)]

    @remembered
    def reflections(self, role: Role) -> list[Site]:
        """The calls in the given files that read, or else store, an attribute or a global by a computed name."""
        words = ("getattr", "eval", "globals") if role is Role.READ else ("setattr",)
        calls = (call for module in self.modules(role, ANY) for word in words for call in module.calls_of(word))
        return [call for call in calls if not _names_its_attribute(call.node)]

    def replacement_by_text(self, name: str) -> Site | None:
        """A `patch("m.name")`, `patch.object(a, "name")` or `type("A", bases, {"name": ...})` in the given files."""
        modules = self.modules(Role.PATCHED, ANY)
        calls = (call for module in modules for word in ("patch", "object", "type") for call in module.calls_of(word))
        return next((call for call in calls if name in _words_given(call.node)), None)

    @property
    def sources(self) -> list[Source]:
        return list(map(self.store.source, self.given))


def _words_given(call: ast.AST) -> set[str]:
    """A call's keywords, and the last part of each dotted string among its arguments."""
    nodes = list(ast.walk(call))
    texts = (each.value for each in nodes if isinstance(each, ast.Constant) and isinstance(each.value, str))
    keywords = {each.arg or "" for each in nodes if isinstance(each, ast.keyword)}
    return keywords | {text.rpartition(".")[2] for text in texts}


def _names_its_attribute(call: ast.AST) -> bool:
    match call:
        case ast.Call(_, [_, ast.Constant(), *_]):
            return True
    return False
