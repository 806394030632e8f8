"""What the versions make of a `*` in a display or a target."""

import ast

from msfix.analysis.values import Values
from msfix.compilers import Compiler, until
from msfix.rule import Fix, Problem

REJECTS = until("2.2")
# It takes numbers, and silently puts 0 for each Tensor.
ZEROES = Compiler.V2_5


def star_problem(node: ast.expr, sequence: Values | None, fix: Fix) -> Problem:
    warns = Compiler(0) if sequence and sequence.items.is_number else ZEROES
    message = "This version does not support `*` here, or silently gives 0 for each Tensor."
    return Problem(node, message, fix, fails=REJECTS, warns=warns)
