"""Which files define, derive from, import, read or store a name. It is told from the text, which spares parsing.

The index only ever rules files out. It may list a file too many, and the syntax tree then decides, so it cannot change
a finding. Comments and docstrings are not read.
"""

import re
from collections.abc import Iterator
from enum import IntEnum, auto
from pathlib import Path

from .framework import HOOK_METHODS

# Stands for a name that is only known as the code runs: `from m import *`, `getattr(m, name)`, `eval(name)`.
ANY = "*"


class Role(IntEnum):
    """How a file uses a name."""

    DEFINED = auto()  # def name
    BASE = auto()  # class A(name)
    IMPORTED = auto()  # from m import name
    READ = auto()  # a.name, where `a` is not the `self` of a method
    STORED = auto()  # a.name = ..., likewise
    PATCHED = auto()  # patch("m.name"), type("A", bases, {"name": ...}), always under ANY


Key = tuple[Role, str]

_QUOTED = r"{0}[^{0}\\\n]*+(?:\\.[^{0}\\\n]*+)*+{0}"
_LONG_QUOTED = r"{0}{0}{0}[^{0}\\]*+(?:(?:\\.|{0}(?!{0}{0}))[^{0}\\]*+)*+{0}{0}{0}"
_STRING_OR_COMMENT = re.compile(
    "|".join([r"\#[^\n]*+", *(form.format(quote) for form in (_LONG_QUOTED, _QUOTED) for quote in "\"'")]), re.DOTALL
)
_WORD = re.compile(r"\w+|\*")
_TOP_LEVEL = re.compile(r"\n(?=[^\s)])")
_DEFINED = re.compile(r"def[\s\\]+(\w+)")
_BASES = re.compile(r"class(?<!\wclass)[\s\\]+\w+[\s\\]*(?:\[[^:]*\])?\(([^:]*)")
_IMPORTED = re.compile(r"import(?<!\wimport)\b[ \t]*(\([^)]*|(?:[^\n\\]|\\\n)*)")
_BY_NAME = re.compile(r"""etattr(?<=[gs]etattr)\s*\((?:\s*[\w.]+\s*,\s*["'](\w+)["']\s*[,)])?""")
_PATCH = re.compile(r"patch(?<!\wpatch)(?:\.object)?\s*\(")
_NEW_TYPE = re.compile(r"type(?<![\w.]type)\s*\([^()]*,\s*\(")
_DOT = r"\.[\s\\]*+"
_NOT_OWN_DOT = r"\.(?<![^\w.]self\.)[\s\\]*+"
_STORE = r"""(\w++)(?=[ \t\\)\]]*+(?:
      (?:[-+*/%&|^@]|//|\*\*|<<|>>)?=(?!=)              # a.b = c, a.b += c
    | :[^=\n]*=                                         # a.b: int = c
    | ,(?:[^=\n]|(?<=[,(\[\\])\n)*?(?:=(?!=)|\bin\b)    # a.b, c = d
    | in\b                                              # for a.b in c
))"""
_DELETED = re.compile(r"del(?<!\wdel)\b([^\n]*)")
_MANAGED = re.compile(r" as +\(?\w+\.([^\n]*)")
_READS, _STORES = (
    {is_own: re.compile((_NOT_OWN_DOT if is_own else _DOT) + tail, re.VERBOSE) for is_own in (True, False)}
    for tail in (r"(\w+)", _STORE)
)


def keys_of(text: str) -> set[Key]:
    """The names that a file uses in each role."""
    code = _STRING_OR_COMMENT.sub(_code_in, text)
    return {(role, name) for role, names in _uses(code) for name in set(names)}


def _code_in(literal: re.Match[str]) -> str:
    """An f-string may hold code, and a string of one word may name an attribute."""
    text, start = literal[0], literal.start()
    if text[0] == "#":
        return ""
    return text if text[1:-1].isidentifier() or "f" in literal.string[start - 2 : start].lower() else "''"


def _uses(code: str) -> Iterator[tuple[Role, list[str]]]:
    self_is_own = not any("self" in part for part in _TOP_LEVEL.split(code) if not part.startswith("class "))
    by_name = [name or ANY for name in _BY_NAME.findall(code)]
    yield Role.DEFINED, _DEFINED.findall(code)
    yield Role.BASE, _WORD.findall(" ".join(_BASES.findall(code)))
    yield Role.IMPORTED, _WORD.findall(" ".join(_IMPORTED.findall(code)))
    yield Role.READ, _READS[self_is_own].findall(code) + by_name
    yield Role.READ, [method for method in HOOK_METHODS if method in code]
    yield Role.READ, [ANY] if "eval(" in code or "globals(" in code else []
    yield Role.STORED, _STORES[self_is_own].findall(code)
    yield Role.STORED, _WORD.findall(" ".join(_DELETED.findall(code) + _MANAGED.findall(code)))
    yield Role.STORED, by_name if "setattr" in code else []
    yield Role.PATCHED, [ANY] if _PATCH.search(code) or _NEW_TYPE.search(code) else []


class Index:
    def __init__(self) -> None:
        self._files: dict[Key, set[Path]] = {}
        self._keys: dict[Path, list[Key]] = {}
        # One object for each key, which all files share.
        self._shared: dict[Key, Key] = {}

    def __contains__(self, path: Path) -> bool:
        return path in self._keys

    def files(self, role: Role, name: str) -> list[Path]:
        return sorted(self._files.get((role, name), ()), key=str)

    def names(self, path: Path, role: Role) -> set[str]:
        return {name for each, name in self._keys[path] if each is role}

    def update(self, path: Path, text: str) -> set[Key]:
        """Take a file's present text, and give the keys that have come or gone."""
        old, new = set(self._keys.get(path, ())), {self._shared.setdefault(key, key) for key in keys_of(text)}
        self._keys[path] = list(new)
        for key in old - new:
            self._files[key].discard(path)
        for key in new - old:
            self._files.setdefault(key, set()).add(path)
        return old ^ new

    def remove(self, path: Path) -> None:
        self.update(path, "")
        del self._keys[path]
