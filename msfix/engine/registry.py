"""The rules, found by listing the transforms package."""

import difflib
import importlib
import pkgutil
from collections.abc import Iterable
from functools import cache

from ..errors import MsfixError
from ..rule import Rule


@cache
def rules() -> dict[str, Rule]:
    package = importlib.import_module("msfix.transforms")
    modules = (
        importlib.import_module(f"{package.__name__}.{each.name}") for each in pkgutil.iter_modules(package.__path__)
    )
    return {rule.name: rule for rule in sorted((module.RULE for module in modules), key=lambda rule: rule.name)}


def unknown(what: str, word: str, known: Iterable[str]) -> MsfixError:
    """The error for a misspelt word, with the nearest right one."""
    choices = sorted(known)
    nearest = difflib.get_close_matches(word, choices, n=1, cutoff=0.4)
    return MsfixError(
        f"unknown {what} {word!r}; "
        + (f"did you mean {nearest[0]!r}?" if nearest else f"choose from {', '.join(choices)}")
    )


def rule_named(name: str) -> Rule:
    if name not in rules():
        raise unknown("rule", name, rules())
    return rules()[name]
