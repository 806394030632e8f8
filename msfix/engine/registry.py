"""The rules, found by listing the transforms package."""

import difflib
import importlib
import pkgutil
from collections.abc import Iterable
from functools import cache

from ..compilers import Compiler
from ..errors import MsfixError
from ..rule import Pattern, Rule
from ..settings import Settings


@cache
def rules() -> dict[str, Rule]:
    package = importlib.import_module("msfix.transforms")
    modules = (
        importlib.import_module(f"{package.__name__}.{each.name}") for each in pkgutil.iter_modules(package.__path__)
    )
    return {rule.name: rule for rule in sorted((module.RULE for module in modules), key=lambda rule: rule.name)}


@cache
def patterns_by_trigger(settings: Settings, target: Compiler) -> dict[type, list[tuple[Rule, Pattern]]]:
    """The enabled patterns that concern a target, under each type of node that triggers them."""
    found: dict[type, list[tuple[Rule, Pattern]]] = {}
    for rule in rules().values():
        for pattern in rule.patterns:
            if settings.enables(rule.name) and (rule.every_target or (pattern.fails | pattern.warns) & target):
                for trigger in pattern.triggers:
                    found.setdefault(trigger, []).append((rule, pattern))
    return found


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
