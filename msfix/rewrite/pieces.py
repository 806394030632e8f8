"""The pieces of code that a fix builds. A rule passes them around and never looks inside."""

import ast
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from ..sources.text import Edit
from .imports import Requirement
from .precedence import Level

if TYPE_CHECKING:
    import libcst


@dataclass(frozen=True)
class Expression:
    """An expression, or an argument of a call."""

    tree: "libcst.CSTNode"
    level: Level = Level.ATOM


@dataclass(frozen=True)
class Statement:
    """A statement, or a note: a line that is blank or holds only a comment."""

    tree: "libcst.CSTNode"
    is_note: bool = False


Block = list[Statement]
Piece = Expression | Block
# What a hole takes: the author's code, a piece, a name, a literal, several of those, or keyword arguments.
Hole = ast.AST | Expression | Statement | str | float | None | Sequence["Hole"] | Mapping[str, "Hole"]
Changes = Mapping[ast.AST, Hole]


@dataclass
class Draft:
    """All that one fix has asked for so far."""

    replaced: dict[ast.AST, Piece] = field(default_factory=dict)
    # For the first statement of a replaced run, the others.
    runs: dict[ast.stmt, Sequence[ast.stmt]] = field(default_factory=dict)
    before: dict[ast.stmt, Block] = field(default_factory=dict)
    after: dict[ast.stmt, Block] = field(default_factory=dict)
    edits: list[Edit] = field(default_factory=list)
    requirements: set[Requirement] = field(default_factory=set)

    def follows(self, statement: ast.stmt) -> bool:
        """Whether a statement is a later one of a replaced run."""
        return statement in self.replaced and statement not in self.runs

    def touches(self, node: ast.AST) -> bool:
        return node in self.replaced or node in self.before or node in self.after
