"""Where graph code starts."""

import ast
import re
from collections.abc import Iterable, Iterator
from enum import Enum
from itertools import islice
from pathlib import Path

from . import framework
from .names import Expression, Instance, Names
from .scopes import Class, Function, Module, Scope, last_name

_WRAPPERS = ("GradOperation", "value_and_grad", "grad", "jit", "ms_function")
_CELL_WORDS = ("def construct", "def bprop", "Cell)", "Cell,")


class Entry(Enum):
    """Why the compiler starts at a function."""

    CELL = "is compiled as part of a Cell"
    JIT = "is given to jit"
    GRADIENT = "is differentiated"
    REQUESTED = "is named as an entry"


def runs_on_host(names: Names, function: Function) -> bool:
    """Whether a function runs as ordinary Python even when graph code calls it."""
    if not function.decorators:
        return False
    calls = [decorator for decorator in function.decorators if isinstance(decorator, ast.Call)]
    return bool(framework.HOST_DECORATORS.intersection(names.decorators(function))) or any(map(_is_bytecode, calls))


def _is_bytecode(call: ast.Call) -> bool:
    values = (keyword.value for keyword in call.keywords if keyword.arg in ("capture_mode", "mode"))
    return any(isinstance(value, ast.Constant) and value.value in ("bytecode", "PIJit") for value in values)


class Entries:
    """The entry points in some files. A file without a word that could start graph code is not even parsed."""

    def __init__(self, names: Names, paths: Iterable[Path], requested: Iterable[str]) -> None:
        self.names = names
        self.cells: list[Class] = []
        self.functions: dict[Function, Entry] = {}
        self.differentiated: set[Function] = set()
        self.origins: dict[Function, Path] = {}
        self._requested = set(requested)
        texts = {path: names.project.store.source(path).text for path in paths}
        self._wrappers = sorted({*_WRAPPERS, *(alias for text in texts.values() for alias in _wrapper_aliases(text))})
        words = (*_CELL_WORDS, *(name.rpartition(".")[2] for name in self._requested))
        decorated = re.compile(rf"@[\w.]*(?:{'|'.join(self._wrappers)})\b")
        for path, text in texts.items():
            wrappers = [word for word in self._wrappers if word in text and re.search(_called(word), text)]
            may_start = wrappers or any(word in text for word in words) or ("@" in text and decorated.search(text))
            if may_start and (module := names.project.module(path)):
                self._definitions(module)
                self._wrapped(module, wrappers)
                self.origins |= dict.fromkeys(islice(self.functions, len(self.origins), None), path)

    def _add(self, function: Function, entry: Entry) -> None:
        if not runs_on_host(self.names, function):
            self.functions.setdefault(function, entry)

    def _definitions(self, module: Module) -> None:
        patterns = [r"class[ \t]+\w+[ \t]*\(", *(re.escape(name.rpartition(".")[2]) for name in self._requested)]
        for scope in dict.fromkeys(scope for pattern in patterns for scope in module.scopes_matching(pattern)):
            if isinstance(scope, Class):
                self._cell(scope)
            elif isinstance(scope, Function) and self._is_requested(scope):
                self._add(scope, Entry.REQUESTED)
        for scope in module.scopes_matching(rf"@[\w.]*(?:{'|'.join(self._wrappers)})\b"):
            for function in map(scope.child, scope.definitions):
                if isinstance(function, Function) and function.decorators:
                    decorators = self.names.decorators(function)
                    if framework.JIT.intersection(decorators):
                        self._add(function, Entry.JIT)
                    elif framework.GRADIENT_FUNCTIONS.intersection(decorators):
                        self._add(function, Entry.GRADIENT)

    def _is_requested(self, function: Function) -> bool:
        spellings = {function.name, function.qualified_name, f"{function.module.name}.{function.qualified_name}"}
        return bool(spellings & self._requested)

    def _cell(self, cls: Class) -> None:
        if self.names.is_cell(cls):
            self.cells.append(cls)
            for name in ("construct", "bprop"):
                for method in self.names.attribute(cls, name):
                    if isinstance(method, Function):
                        self._add(method, Entry.CELL)

    def _wrapped(self, module: Module, wrappers: list[str]) -> None:
        for scope in module.scopes_matching("|".join(map(_called, wrappers))) if wrappers else ():
            for call in scope.nodes(ast.Call):
                maker = call.func.func if isinstance(call.func, ast.Call) else call.func
                target = self.names.wrapped(call, scope) if last_name(maker) in wrappers else None
                if target is None or _is_bytecode(call):
                    continue
                differentiates = self.names.differentiates(call, scope)
                for function in self._functions(target, scope):
                    self._add(function, Entry.GRADIENT if differentiates else Entry.JIT)
                    if differentiates:
                        self.differentiated.add(function)

    def _functions(self, target: ast.expr, scope: Scope) -> Iterator[Function]:
        for referent in self.names.resolve(target, scope):
            if not isinstance(referent, Expression):
                found = self.names.attribute(referent, "construct") if isinstance(referent, Instance) else [referent]
                yield from (function for function in found if isinstance(function, Function))


def _called(word: str) -> str:
    return rf"{word}(?<!\w{word})\s*\("


def _wrapper_aliases(text: str) -> Iterator[str]:
    """The names under which a file stores or imports a gradient operator or `jit`."""
    for word in _WRAPPERS:
        if word in text:
            yield from re.findall(rf"{word} as (\w+)", text)
    for match in re.finditer("GradOperation", text):
        yield from re.findall(r"(\w+)\s*=", text[text.rfind("\n", 0, match.start()) + 1 : match.start()])
