"""Settings from `[tool.msfix]` in the nearest pyproject.toml, under those that the user gives directly."""

import os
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
            own = self._read(folder / "pyproject.toml")
            self._by_folder[folder] = own or (self._default if folder == folder.parent else self.of(folder.parent))
        return self._by_folder[folder]

    def _read(self, path: Path) -> Configuration | None:
        if not os.path.isfile(path):
            return None
        import tomllib

        try:
            tools = tomllib.loads(path.read_text("utf-8-sig")).get("tool")
            if not isinstance(tools, dict) or "msfix" not in tools:
                return None
            if not isinstance(table := tools["msfix"], dict):
                raise MsfixError("tool.msfix must be a table")
            settings = updated(updated(Settings(), table), self._overrides)
        except (OSError, ValueError, RecursionError, MsfixError) as error:
            raise MsfixError(f"{path}: {error}") from error
        return Configuration(settings, path.parent, tuple(table.get("exclude", ())))
