"""--explain: the list of rules, or one rule with its example before and after."""

import textwrap
from collections.abc import Iterator
from importlib.resources import files

from ..api import fix
from ..compilers import VERSIONS, describe
from ..engine.registry import rules
from ..rule import Rule
from .terminal import Styled


def example(rule: Rule) -> tuple[str, str]:
    """The rule's example fixture without its imports and its `main`, before and after the rule's fixes."""
    before = (files("msfix.fixtures") / rule.name / "example.py").read_text("utf-8")
    target = next(name for name, compiler in VERSIONS.items() if compiler in rule.fails)
    after = fix(before, target=target, unsafe=True).source
    return _essence(before), _essence(after)


def _essence(source: str) -> str:
    return source.partition("\n\n\n")[2].partition("\n\n\ndef main")[0].replace("  # reported", "")


def overview() -> Iterator[Styled]:
    for rule in rules().values():
        yield f"{rule.name:<22}", "bold"
        yield f"{rule.summary}\n", ""


def explanation(rule: Rule) -> Iterator[Styled]:
    yield f"{rule.name}: {rule.summary}\n\n", "bold"
    before, after = example(rule)
    sections = {
        "Fails on": describe(rule.fails),
        "The compiler says": rule.symptom,
        "Cause": rule.explanation,
        "By hand": rule.advice,
    }
    for title, text in sections.items():
        yield f"{title}:\n", "bold"
        yield textwrap.fill(text, 100, initial_indent="    ", subsequent_indent="    ") + "\n\n", ""
    for title, code in ({"Before": before, "After": after} if before != after else {"Example": before}).items():
        yield f"{title}:\n", "bold"
        yield textwrap.indent(code, "    ") + "\n\n", ""
