"""What the user asks of a run."""

from dataclasses import dataclass
from functools import cached_property

from .compilers import VERSIONS, Compiler, measured, release
from .errors import MsfixError


@dataclass(frozen=True)
class Settings:
    """The options that decide findings and fixes. An empty `select` means every rule."""

    target: str = "2.10"
    syntax_level: str = "lax"
    select: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    entries: tuple[str, ...] = ()
    unsafe: bool = False

    def __post_init__(self) -> None:
        release(self.target)
        if self.syntax_level not in ("lax", "strict"):
            raise MsfixError(f"syntax level {self.syntax_level!r} is neither 'lax' nor 'strict'")

    @cached_property
    def compiler(self) -> Compiler:
        """The compilers that the code must satisfy."""
        version = VERSIONS[measured(self.target)]
        return version | Compiler.STRICT if self.syntax_level == "strict" else version

    def enables(self, rule: str) -> bool:
        return rule not in self.ignore and (not self.select or rule in self.select)
