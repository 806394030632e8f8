"""The patterns that a compiler's message points to."""

import re
from typing import NamedTuple

from ..compilers import Compiler
from ..engine.registry import rules
from ..rule import Pattern, Rule

# What an operator says of a value that the Python interpreter computes as the graph runs.
_RUN_TIME_VALUE = re.compile(r"(?<!alue: )\bValueAny\b|\bAbstractAny\b|\[-2\]|\(-2,?\)")


class Clue(NamedTuple):
    rule: Rule
    pattern: Pattern
    # The part of the message that points to the pattern.
    span: range = range(0)
    # The variable or attribute that the message is about, where the pattern's expression has a group `name`.
    name: str = ""


def clues(message: str, compilers: Compiler = Compiler.ALL) -> list[Clue]:
    """The patterns that give this message, and concern one of some compilers."""
    found = []
    for rule in rules().values():
        for pattern in rule.patterns:
            is_concerned = rule.every_target or (pattern.fails | pattern.warns) & compilers
            matches = (re.search(each, message) for each in pattern.messages) if is_concerned else ()
            if match := next(filter(None, matches), None):
                found.append(Clue(rule, pattern, range(*match.span()), match.groupdict().get("name") or ""))
    return found


def interpreted(message: str) -> list[Clue]:
    """If the message complains of a value that is unknown at compile time, the patterns that yield such values.

    They are those that only the interpreter makes work, so that they fail at the strict level alone.
    """
    candidates = every_pattern() if _RUN_TIME_VALUE.search(message) else []
    return [clue for clue in candidates if clue.pattern.fails & (Compiler.STRICT | Compiler.V2_10) == Compiler.STRICT]


def every_pattern() -> list[Clue]:
    return [Clue(rule, pattern) for rule in rules().values() for pattern in rule.patterns]


def likeliest_rules(found: list[Clue]) -> list[str]:
    """The rules of some clues, but for one that knows only a part of what another knows of the message."""
    kept = (clue for clue in found if not any(set(clue.span) < set(other.span) for other in found))
    return list(dict.fromkeys(clue.rule.name for clue in kept))
