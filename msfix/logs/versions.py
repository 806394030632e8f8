"""What a log shows of the version and the syntax level that wrote it."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import reduce
from operator import and_

from ..compilers import RUN, VERSIONS, Compiler, between, measured, release, since, until
from ..settings import Settings

ANY_VERSION = since("1.9")
_STATED = re.compile(r"(?i)\bmindspore(?:[-_](?:gpu|ascend|dev))?(?:[ _]version)?[ :=-]{1,4}v?([12]\.\d{1,2})\.\d")
# The framework's source files have moved over the years, and its messages name them.
_SIGNS = {
    r"analyze_fail\.dat|In file [^\n]{1,500}?\.py\(\d": Compiler.V1_9,
    r"analyze_fail\.ir": since("2.0"),
    r"pipeline/jit/(parse|static_analysis)/": until("2.1"),
    r"pipeline/jit/ps/": between("2.1", "2.7"),
    r"frontend/jit/": since("2.7"),
    r"mindspore[/\\]+graph[/\\]+api\.py": since("2.9"),
}
_STRICT = re.compile(r"In JIT strict mode|jit_syntax_level to LAX|serialization\.py\b.{0,20} in _?export\b")


def versions_shown(text: str) -> Compiler:
    """The versions that may have written a log. Signs that contradict each other show nothing."""
    signs = (
        reduce(and_, (versions for sign, versions in _SIGNS.items() if re.search(sign, text)), ANY_VERSION)
        or ANY_VERSION
    )
    stated = _STATED.search(text)
    return (stated and VERSIONS[measured(stated[1])] & signs) or signs


def shows_strict(text: str) -> bool:
    return bool(_STRICT.search(text))


def settings_to_try(configured: Settings, versions: Compiler, is_strict: bool) -> Iterator[Settings]:
    """The settings under which a finding may explain a log, the nearest to the configured ones first."""
    possible = [version for version in reversed(VERSIONS) if VERSIONS[version] in versions]
    # A project that serves older versions too must get a repair that suits them.
    is_served = release(configured.target) <= release(possible[0])
    targets = [configured.target] if is_served else []
    targets += [version for version in possible if version in RUN] or possible
    tried = [(target, "strict" if is_strict else configured.syntax_level) for target in targets]
    if versions & Compiler.INTERPRETER:
        tried.append((targets[0], "strict"))
    for target, level in dict.fromkeys(tried):
        yield replace(configured, target=target, syntax_level=level)
