"""What a rule is, and what it reports."""

import ast
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import reduce
from operator import or_
from typing import Any

from .analysis.survey import Survey
from .compilers import Compiler
from .graph.scopes import Scope
from .rewrite.editor import Rewrite

Fix = Callable[[Rewrite], None]


@dataclass(frozen=True)
class Problem:
    """One place that a pattern objects to."""

    node: ast.AST
    message: str
    # Writes the repair, or raises Refusal with the reason why it cannot.
    fix: Fix | None = None
    # The repair by hand, where it differs from the pattern's.
    advice: str = ""
    # The compilers that fail here, where they are fewer than the pattern's.
    fails: Compiler | None = None
    # False where the failure depends on values, which makes it a warning.
    certain: bool = True
    # Further compilers on which it is a warning.
    warns: Compiler = Compiler(0)
    # The scope that holds `node`, where it is not the one that was checked.
    scope: Scope | None = None


@dataclass(frozen=True)
class Pattern:
    """One shape of code that graph mode rejects or computes wrongly."""

    # The node types that `check` is called for. `Function` stands for each graph function, `Class` for each Cell.
    triggers: tuple[type[ast.AST] | type[Scope], ...]
    check: Callable[[Any, Survey], Iterable[Problem]]
    # The repair by hand.
    advice: str
    # The compilers that fail, and further ones on which it is a warning. It is never run for any other.
    fails: Compiler = Compiler.ALL
    warns: Compiler = Compiler(0)
    # Regular expressions for the compilers' messages that point to it.
    messages: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        """The name of its module, which is that of its fixture too."""
        return self.check.__module__.rpartition(".")[2]


@dataclass(frozen=True)
class Rule:
    """The patterns that users know, select and suppress by one name."""

    name: str
    summary: str
    explanation: str
    # What the user sees: a compiler's message, or that there is none.
    symptom: str
    patterns: tuple[Pattern, ...]
    # One of the main rules, which are reported as a warning on a target that accepts the code.
    every_target: bool = False
    # In one function, the fixes of a rule with a lower order go first.
    order: int = 50
    # Look again after each fix, because it changes what the rule's other fixes in the function rely on.
    one_at_a_time: bool = False

    @property
    def fails(self) -> Compiler:
        return reduce(or_, (pattern.fails for pattern in self.patterns))
