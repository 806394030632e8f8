"""Where graph code starts."""

import ast
from collections.abc import Collection, Iterator
from enum import Enum
from pathlib import Path
from typing import NamedTuple

from ..compilers import Compiler, since
from . import framework
from .callers import Decoration, Escape, Held
from .calls import Call, passed_values
from .compiled import Compilation, Compiled, is_not_parsed
from .index import Role
from .memo import remembered
from .names import first_function
from .referents import External, Instance, may_be_anything
from .scopes import Class, Function, Scope, Site

_MAKER_WORDS = sorted({name.rpartition(".")[2] for name in framework.GRAPH_MAKERS})


class Entry(Enum):
    """Why the compiler starts at a function."""

    CELL = "is compiled as part of a Cell"
    JIT = "is given to jit"
    GRADIENT = "is differentiated"
    TRANSFORMED = "is given to a transform that compiles it"
    HANDED = "is handed to a Cell"
    HOOK = "is a hook of a Cell"
    REQUESTED = "is named as an entry"
    OBSERVED = "ran inside a network"


class Start(NamedTuple):
    function: Function
    entry: Entry
    # The compilers that are certain to compile it.
    compilers: Compiler = Compiler.ALL
    # Whether it is compiled at the strict syntax level, whatever the settings say.
    is_strict: bool = False


class Starts:
    """The search for entry points. A file is parsed only if the index shows a class with a base, or a transform."""

    def __init__(self, compilation: Compilation) -> None:
        self.compilation = compilation
        self.tracer = compilation.tracer
        self.names = compilation.names
        self.project = compilation.names.project
        self.memo = compilation.memo

    def in_code(self) -> Iterator[Start]:
        for path in self.project.given:
            yield from self._of_cells(path)
        for word in _MAKER_WORDS:
            yield from self._given_to(word)
        for method in framework.HOOK_METHODS:
            yield from self._hooks(method)

    @remembered
    def cells(self, path: Path) -> list[Class]:
        is_possible = not framework.PLAIN_BASES.issuperset(self.project.bases(path))
        module = self.project.module(path) if is_possible else None
        return [cls for cls in module.classes if self.names.is_cell(cls)] if module else []

    @remembered
    def _of_cells(self, path: Path) -> list[Start]:
        methods = (
            method
            for cls in self.cells(path)
            for name in ("construct", "bprop")
            for method in self.names.attribute(cls, name)
        )
        return [Start(f, Entry.CELL, compilers) for each in methods for f, compilers in self.compilation.of_value(each)]

    @remembered
    def _given_to(self, word: str) -> list[Start]:
        """The functions that reach one transform or Cell of the framework, under whatever name it is kept."""
        found: list[Start] = []
        for node, scope in self.names.mentions(word):
            for maker in self.names.referents(node, scope):
                if (
                    isinstance(maker, External)
                    and maker.name in framework.GRAPH_MAKERS
                    and maker.name.endswith(f".{word}")
                ):
                    found += self._applications(Held(node, scope), maker, None)
        return found

    def _applications(self, transform: Held, maker: External, options: ast.Call | None) -> Iterator[Start]:
        """`options` is the call that made the transform, as in `jit(fullgraph=True)` or `GradOperation()`."""
        for use in self.tracer.callers.follow([transform]):
            if isinstance(use, Decoration) and isinstance(use.definition, Function):
                yield from _starts(self.compilation.of_decorated(use.definition), maker, options)
            elif isinstance(use, Escape) and not options and (partial := self._partial(use.site, maker)):
                yield from self._applications(Held(*use.site), maker, partial)
            elif isinstance(use, Call) and self._calls(use, maker, options):
                call, scope = use
                if maker.name in framework.ASSEMBLERS:
                    yield from self._handed(call, scope)
                elif not options and (maker.name == framework.GRADIENT_OPERATION or not first_function(call)):
                    yield from self._applications(Held(call, scope), maker, call)
                if maker.name != framework.GRADIENT_OPERATION or options:
                    yield from self._transformed(call, scope, maker, options or call)

    def _partial(self, site: Site, maker: External) -> ast.Call | None:
        """The call in `functools.partial(jit, fullgraph=True)`."""
        match site.node:
            case ast.Call(function, [first]) if maker in self.names.referents(first, site.scope):
                return site.node if self.names.external(function, site.scope) == "functools.partial" else None
        return None

    def _calls(self, call: Call, maker: External, options: ast.Call | None) -> bool:
        callees = [origin.referent for origin in self.tracer.origins(call.node.func, call.scope)]
        made = (each for each in callees if isinstance(each, Instance))
        return maker in callees or any(each.maker == maker or (options and each.call is options) for each in made)

    def _transformed(self, call: ast.Call, scope: Scope, maker: External, options: ast.Call) -> Iterator[Start]:
        is_transform = maker.name in framework.TRANSFORMS or maker.name == framework.GRADIENT_OPERATION
        if is_transform and (function := first_function(call)):
            yield from _starts(self.compilation.of_argument(function, scope), maker, options)

    def _handed(self, call: ast.Call, scope: Scope) -> Iterator[Start]:
        for argument in passed_values(call):
            for function, compilers in self.compilation.of_argument(argument, scope):
                yield Start(function, Entry.HANDED, compilers)

    @remembered
    def _hooks(self, method: str) -> list[Start]:
        found: list[Start] = []
        for call, scope in (
            each for module in self.project.modules(Role.READ, method) for each in module.calls_of(method)
        ):
            match call:
                case ast.Call(ast.Attribute(owner), arguments, keywords):
                    hooks = [*arguments, *(keyword.value for keyword in keywords)][:1]
                    found += (start for hook in hooks for start in self._hook(owner, hook, scope))
        return found

    def _hook(self, owner: ast.expr, hook: ast.expr, scope: Scope) -> Iterator[Start]:
        """Hooks are compiled from 2.7 on, and ignored before. PyTorch's modules have methods of the same names."""
        owners = self.names.referents(owner, scope)
        is_cell = any(isinstance(each, Instance) and self.names.is_cell(each.maker) for each in owners)
        if is_cell or (scope.module.uses_mindspore and any(map(may_be_anything, owners))):
            for function, compilers in self.compilation.of_argument(hook, scope):
                yield Start(function, Entry.HOOK, compilers & since("2.7") if is_cell else Compiler(0))

    def requested(self, name: str) -> list[Function]:
        """The functions that an entry of the settings names: `f`, `Class.f` or `module.Class.f`."""
        word = name.rpartition(".")[2]
        return [
            function
            for function in self.project.functions(word)
            if name in (word, function.qualified_name, f"{function.module.name}.{function.qualified_name}")
        ]

    def observed(self, places: Collection[tuple[Path, str]]) -> Iterator[Function]:
        for path, name in sorted(places):
            module = self.project.module(path)
            functions = module.functions_called(name.rpartition(".")[2]) if module else ()
            yield from (function for function in functions if function.qualified_name == name)


def _starts(compiled: list[Compiled], maker: External, options: ast.Call | None) -> Iterator[Start]:
    if options and is_not_parsed(options):
        return
    if maker.name in framework.JIT:
        entry = Entry.JIT
    else:
        is_gradient = maker.name in framework.DIFFERENTIATORS or maker.name == framework.GRADIENT_OPERATION
        entry = Entry.GRADIENT if is_gradient else Entry.TRANSFORMED
    keywords = options.keywords if options else ()
    is_strict = any(each.arg == "fullgraph" and getattr(each.value, "value", None) is True for each in keywords)
    yield from (Start(function, entry, compilers, is_strict) for function, compilers in compiled)


class Entries:
    """The entry points of a project."""

    def __init__(self, search: Starts, requested: Collection[str], observed: Collection[tuple[Path, str]]) -> None:
        self.cells = [cls for path in search.project.given for cls in search.cells(path)]
        self.requested = {name: search.requested(name) for name in requested}
        named = (Start(function, Entry.REQUESTED) for found in self.requested.values() for function in found)
        self.starts = [
            *search.in_code(),
            *(each for each in named if not search.compilation.runs_on_host(each.function)),
        ]
        self.functions: dict[Function, Entry] = {}
        for start in self.starts:
            self.functions.setdefault(start.function, start.entry)
        self.differentiated = {start.function for start in self.starts if start.entry is Entry.GRADIENT}
        self.observed = [each for each in search.observed(observed) if not search.compilation.runs_on_host(each)]
