"""The MindSpore versions that msfix tells apart, and sets of them."""

import re
from enum import Flag, auto
from functools import cache, reduce
from operator import or_

from .errors import MsfixError


class Compiler(Flag):
    """A set of compilers. STRICT is the strict syntax level, of any version that has levels."""

    V1_9 = auto()
    V2_0 = auto()
    V2_1 = auto()
    V2_2 = auto()
    V2_3 = auto()
    V2_4 = auto()
    V2_5 = auto()
    V2_6 = auto()
    V2_7 = auto()
    V2_8 = auto()
    V2_9 = auto()
    V2_10 = auto()
    STRICT = auto()

    # Syntax levels came with 2.1, whose default level hands what it cannot compile to the Python interpreter.
    OLD = V1_9 | V2_0
    INTERPRETER = V2_1 | V2_2 | V2_3 | V2_4 | V2_5 | V2_6 | V2_7 | V2_8 | V2_9 | V2_10
    NO_INTERPRETER = OLD | STRICT
    NEW = INTERPRETER | STRICT
    ALL = OLD | NEW


# Oldest first.
VERSIONS = {version: Compiler[f"V{version.replace('.', '_')}"] for version in ("1.9", *(f"2.{n}" for n in range(11)))}
# These have no build on the package index. What msfix knows of them was read from their source; the others were run.
READ = ("2.1", "2.2", "2.3", "2.4", "2.6")
RUN = tuple(version for version in VERSIONS if version not in READ)
NEWEST = VERSIONS[RUN[-1]]


def between(first: str, last: str) -> Compiler:
    """The versions from `first` to `last`, both included."""
    names = list(VERSIONS)
    return reduce(or_, (VERSIONS[name] for name in names[names.index(first) : names.index(last) + 1]))


def until(last: str) -> Compiler:
    """This version and all older ones."""
    return between("1.9", last)


def since(first: str) -> Compiler:
    """This version and all newer ones. Their strict level is included, because a strict target names its version."""
    return between(first, "2.10")


def release(version: str) -> tuple[int, int]:
    """The major and minor number of a version such as "2.3.1"."""
    match = re.fullmatch(r"(\d{1,4})(?:\.(\d{1,4})(?:\.\w+)*)?", version)
    if not match:
        raise MsfixError(f"target {version!r} is not a MindSpore version such as 1.9 or 2.10")
    return int(match[1]), int(match[2] or 0)


def measured(version: str) -> str:
    """The known version that stands for this one: the nearest that is not newer, or else the oldest."""
    return max((known for known in VERSIONS if release(known) <= release(version)), key=release, default="1.9")


def describe(compilers: Compiler) -> str:
    """A set of compilers in words, such as "1.9 to 2.2, strict"."""
    if compilers == Compiler.ALL:
        return "all"
    runs: list[list[str]] = [[]]
    for version, compiler in VERSIONS.items():
        if compiler & compilers:
            runs[-1].append(version)
        else:
            runs.append([])
    parts = [f"{run[0]} to {run[-1]}" if len(run) > 2 else ", ".join(run) for run in runs if run]
    if Compiler.STRICT in compilers:
        parts.append("strict")
    return ", ".join(parts) or "none"


@cache
def parse(words: str) -> Compiler:
    """The set of compilers that `describe` put in these words."""
    named = {"all": Compiler.ALL, "none": Compiler(0), "strict": Compiler.STRICT}
    runs = [part.split(" to ") for part in words.split(", ")]
    return reduce(or_, (named[run[0]] if run[0] in named else between(run[0], run[-1]) for run in runs))
