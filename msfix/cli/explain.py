"""--explain: the list of rules, or one rule with its patterns, and its example before and after."""

import inspect
import textwrap
from collections.abc import Iterator
from importlib.resources import files

from ..api import fix
from ..compilers import VERSIONS, describe
from ..engine.registry import rules
from ..rule import Pattern, Rule
from .terminal import Styled


def example(rule: Rule) -> tuple[str, str]:
    """The rule's example fixture without its imports and its `main`, before and after the rule's fixes."""
    before = (files("msfix.fixtures") / rule.name / "example.py").read_text("utf-8")
    target = next((name for name, compiler in VERSIONS.items() if compiler in rule.fails), "2.10")
    level = "lax" if VERSIONS[target] in rule.fails else "strict"
    after = fix(before, target=target, syntax_level=level, unsafe=True).source
    return _essence(before), _essence(after)


def _essence(source: str) -> str:
    return source.partition("\n\n\n")[2].partition("\n\n\ndef main")[0].replace("  # reported", "")


def summary(pattern: Pattern) -> str:
    """The first paragraph of its module's docstring."""
    return " ".join((inspect.getdoc(inspect.getmodule(pattern.check)) or pattern.name).partition("\n\n")[0].split())


def versions(pattern: Pattern) -> str:
    """The compilers that a pattern concerns, in sentences."""
    sets = {"Fails on": pattern.fails, "A warning on": pattern.warns & ~pattern.fails}
    return " ".join(f"{title}: {describe(compilers)}." for title, compilers in sets.items() if compilers)


def overview() -> Iterator[Styled]:
    for rule in rules().values():
        yield f"{rule.name:<22}", "bold"
        yield f"{rule.summary}\n", ""


def explanation(rule: Rule) -> Iterator[Styled]:
    yield f"{rule.name}: {rule.summary}\n\n", "bold"
    yield from _section("The compiler says", rule.symptom)
    yield from _section("Cause", rule.explanation)
    for pattern in rule.patterns:
        yield from _section(
            f"Pattern {pattern.name}", summary(pattern), versions(pattern), f"By hand: {pattern.advice}"
        )
    before, after = example(rule)
    for title, code in ({"Before": before, "After": after} if before != after else {"Example": before}).items():
        yield f"{title}:\n", "bold"
        yield textwrap.indent(code, "    ") + "\n\n", ""


def _section(title: str, *paragraphs: str) -> Iterator[Styled]:
    yield f"{title}:\n", "bold"
    for paragraph in paragraphs:
        yield textwrap.fill(paragraph, 100, initial_indent="    ", subsequent_indent="    ") + "\n", ""
    yield "\n", ""
