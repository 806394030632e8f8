"""Settings from `[tool.msfix]` in the nearest pyproject.toml, under those that the user gives directly."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from ..errors import MsfixError
from ..settings import Settings
from .registry import rule_named, unknown

_KEYS = {
    "target": str,
    "syntax-level": str,
    "select": list,
    "ignore": list,
    "entries": list,
    "exclude": list,
    "unsafe": bool,
}
_EXPECTED = {str: 'a string in quotes, such as "2.10"', list: "a list of strings", bool: "true or false"}
_OWN_TABLE = re.compile(rb"^[^#\n]*\btool\W+msfix\b", re.MULTILINE)


class BadConfiguration(MsfixError):
    """A pyproject.toml that is meant for msfix and cannot be used."""

    def __init__(self, path: Path, cause: str) -> None:
        super().__init__(f"{path}: {cause}")
        self.path, self.cause = path, cause


def updated(settings: Settings, options: Mapping[str, Any]) -> Settings:
    """Settings with some keys, spelled as in pyproject.toml, checked and changed."""
    for key, value in options.items():
        if key not in _KEYS:
            raise unknown("key", key, _KEYS)
        if not isinstance(value, _KEYS[key]) or (
            isinstance(value, list) and not all(isinstance(v, str) for v in value)
        ):
            raise MsfixError(f"{key} must be {_EXPECTED[_KEYS[key]]}, not {value!r}")
        for name in options[key] if key in ("select", "ignore") else ():
            rule_named(name)
    fields: dict[str, Any] = {
        k.replace("-", "_"): tuple(v) if isinstance(v, list) else v for k, v in options.items() if k != "exclude"
    }
    return replace(settings, **fields)


@dataclass(frozen=True)
class Configuration:
    settings: Settings
    folder: Path | None = None
    exclude: tuple[str, ...] = ()

    def excludes(self, path: Path) -> bool:
        """Whether a pattern matches the name or the relative path of the file or of a folder above it."""
        if not self.exclude or not self.folder:
            return False
        relative = path.relative_to(self.folder)
        candidates = [text for part in (relative, *relative.parents[:-1]) for text in (part.as_posix(), part.name)]
        return any(
            fnmatchcase(text, pattern.removeprefix("./").rstrip("/")) for text in candidates for pattern in self.exclude
        )


class Configurations:
    """The configuration of each folder. A pyproject.toml without `[tool.msfix]` is passed over."""

    def __init__(self, overrides: Mapping[str, Any]) -> None:
        self._overrides = overrides
        self._default = Configuration(updated(Settings(), overrides))
        self._by_folder: dict[Path, Configuration] = {}

    def of(self, folder: Path) -> Configuration:
        if folder not in self._by_folder:
            try:
                own = self._read(folder / "pyproject.toml")
            except BadConfiguration:
                if not self._above(folder).excludes(folder / "pyproject.toml"):
                    raise
                own = None
            self._by_folder[folder] = own or self._above(folder)
        return self._by_folder[folder]

    def _above(self, folder: Path) -> Configuration:
        return self._default if folder == folder.parent else self.of(folder.parent)

    def _read(self, path: Path) -> Configuration | None:
        try:
            table = _own_table(path.read_bytes()) if os.path.isfile(path) else None
            if table is None:
                return None
            settings = updated(updated(Settings(), table), self._overrides)
        except OSError as error:
            raise BadConfiguration(path, f"cannot be read: {error.strerror}") from error
        except UnicodeError as error:
            raise BadConfiguration(path, f"cannot be decoded: {error}. Save it as UTF-8") from error
        except (ValueError, RecursionError, MsfixError) as error:
            raise BadConfiguration(path, str(error)) from error
        return Configuration(settings, path.parent, tuple(table.get("exclude", ())))


def _own_table(content: bytes) -> dict[str, Any] | None:
    """The table `[tool.msfix]`. A file that does not name it is other tools' business, even if it is no TOML."""
    import tomllib

    try:
        tools = tomllib.loads(content.decode("utf-8-sig")).get("tool")
    except (ValueError, RecursionError):
        # The zero bytes are those of UTF-16, whose author must hear that the settings do not count.
        if _OWN_TABLE.search(content.replace(b"\0", b"")):
            raise
        return None
    table = tools.get("msfix") if isinstance(tools, dict) else None
    if table is not None and not isinstance(table, dict):
        raise MsfixError("tool.msfix must be a table")
    return table
