"""The MindSpore compilers whose behaviour was measured."""

import re
from enum import Flag, auto

from .errors import MsfixError


class Compiler(Flag):
    """A set of compilers. STRICT is 2.7 or later at the strict syntax level."""

    V1_9 = auto()
    V2_0 = auto()
    V2_7 = auto()
    V2_10 = auto()
    STRICT = auto()

    OLD = V1_9 | V2_0
    NEW = V2_7 | V2_10 | STRICT
    ALL = OLD | NEW
    # These cannot hand an expression that they do not support to the Python interpreter.
    NO_INTERPRETER = OLD | STRICT


VERSIONS = {"1.9": Compiler.V1_9, "2.0": Compiler.V2_0, "2.7": Compiler.V2_7, "2.10": Compiler.V2_10}


def release(version: str) -> tuple[int, int]:
    """The major and minor number of a version such as "2.3.1"."""
    match = re.fullmatch(r"(\d{1,4})(?:\.(\d{1,4})(?:\.\w+)*)?", version)
    if not match:
        raise MsfixError(f"target {version!r} is not a MindSpore version such as 1.9 or 2.10")
    return int(match[1]), int(match[2] or 0)


def measured(version: str) -> str:
    """The measured version that stands for this one: the nearest that is not newer, or else the oldest."""
    return max((known for known in VERSIONS if release(known) <= release(version)), key=release, default="1.9")


def describe(compilers: Compiler) -> str:
    """A set of compilers in words."""
    if compilers == Compiler.ALL:
        return "all"
    names = [name for name, compiler in VERSIONS.items() if compiler & compilers]
    return ", ".join(names + ["strict"] * bool(Compiler.STRICT & compilers)) or "none"
