"""The files that are analysed together."""

import re
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from ..errors import MsfixError
from ..sources.store import Store
from ..sources.text import Source
from .imports import Importer
from .scopes import Module, Scope

_OUTSIDE_STORE = re.compile(r"\n[ \t]*+(?:self\.)?+(?:\w++\.)++(\w++) *[-+*/]?=[^=]")


class Project:
    """Callers and subclasses are sought in `given` alone. Imports may lead to any file."""

    def __init__(self, store: Store, given: Iterable[Path], importer: Importer) -> None:
        self.store = store
        self.given = list(given)
        self.importer = importer
        self.errors: dict[Path, str] = {}
        self._modules: dict[Path, Module | None] = {}
        self._mentioning: dict[str, list[Scope]] = {}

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
        path = self.importer.find(importer.path.parent, dotted, level)
        return self.module(path) if path and (level or path != importer.path) else None

    @cached_property
    def sources(self) -> list[Source]:
        return list(map(self.store.source, self.given))

    @cached_property
    def outside_stores(self) -> dict[str, list[Source]]:
        """For each attribute `b`, the files with a line that starts `a.b = `, where `a` is not just `self`."""
        found: dict[str, list[Source]] = {}
        for source in self.sources:
            for name in {match[1] for match in source.matches(_OUTSIDE_STORE)}:
                found.setdefault(name, []).append(source)
        return found

    def scopes_mentioning(self, word: str) -> list[Scope]:
        """The scopes of the given files in which a word, or the name that it is imported as, appears."""
        if word not in self._mentioning:
            modules = [self.module(source.path) for source in self.sources if source.mentions(word)]
            self._mentioning[word] = [
                scope
                for module in filter(None, modules)
                for name in (word, *module.renamings.get(word, ()))
                for scope in module.scopes_mentioning(name)
            ]
        return self._mentioning[word]
