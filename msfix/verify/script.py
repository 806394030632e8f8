"""The user's program, as `--verify` names it."""

import os
import re
import shlex
from dataclasses import dataclass
from pathlib import Path

from ..errors import MsfixError


@dataclass(frozen=True)
class Script:
    """A file, or else a module that is run as with `python -m`."""

    path: Path | None
    module: str = ""
    arguments: tuple[str, ...] = ()

    @classmethod
    def parse(cls, value: str) -> "Script":
        """A value that names no file is split as a shell would split it."""
        try:
            escaped = value.replace("\\", "\\\\") if os.name == "nt" else value
            words = [value] if os.path.isfile(value) else shlex.split(escaped)
        except ValueError as error:
            raise MsfixError(f"--verify {value}: {error}") from error
        match words:
            case [] | ["-m"]:
                raise MsfixError('--verify needs a script, or "-m" and a module')
            case ["-m", module, *arguments]:
                return cls(None, module, tuple(arguments))
            case [program, _, *_] if re.fullmatch(r"python[\d.]*", os.path.basename(program)):
                raise MsfixError(f"--verify takes the script without `{program}`; name the interpreter with --python")
        if not os.path.isfile(path := os.path.expanduser(words[0])):
            raise MsfixError(f"{words[0]}: no such file")
        return cls(Path(os.path.abspath(path)), "", tuple(words[1:]))

    @property
    def name(self) -> str:
        return self.path.name if self.path else self.module

    @property
    def folder(self) -> Path:
        """Where it runs: here, unless it lies elsewhere and has no arguments that could be relative to here."""
        if self.path and not self.arguments and not self.path.is_relative_to(Path.cwd()):
            return self.path.parent
        return Path.cwd()
