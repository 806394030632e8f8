"""What a rule is, and what it reports."""

import ast
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from .analysis.code import Code
from .compilers import Compiler
from .graph.scopes import Scope
from .rewrite.editor import Rewrite

Fix = Callable[[Rewrite], None]


@dataclass(frozen=True)
class Problem:
    """One place that a rule objects to."""

    node: ast.AST
    message: str
    # Writes the repair, or raises Refusal with the reason why it cannot.
    fix: Fix | None = None
    # What the fix may change. A fix that says so needs --unsafe.
    unsafe: str = ""
    # The repair by hand and the compilers that fail, where they differ from the rule's.
    advice: str = ""
    fails: Compiler | None = None
    # False where the failure depends on values, which makes it a warning.
    certain: bool = True
    # Further compilers on which it is a warning.
    warns: Compiler = Compiler(0)
    # The scope that holds `node`, where it is not the one that was checked.
    scope: Scope | None = None


Check = Callable[[Code], Iterable[Problem]]


@dataclass(frozen=True)
class Rule:
    name: str
    summary: str
    explanation: str
    # The repair by hand.
    advice: str
    # What the user sees: a compiler's message, or that there is none.
    symptom: str
    # Regular expressions for the compilers' messages that point to this rule.
    messages: tuple[str, ...]
    # Called for each function that is graph code, and for each Cell class.
    check: Check | None = None
    check_cell: Check | None = None
    fails: Compiler = Compiler.ALL
    # Report on a target that accepts the code too, as a warning.
    every_target: bool = False
    # In one function, the fixes of a rule with a lower order go first.
    order: int = 50
    # Its findings often show only through a caller in another file, so always search those.
    far_sighted: bool = False
    # Look again after each fix, because it changes what the rule's other fixes in the function rely on.
    one_at_a_time: bool = False
