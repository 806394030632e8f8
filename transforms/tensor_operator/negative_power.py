"""`2 ** -n` becomes `2.0 ** -n`, because the compiler gives 0 for a negative power of a Python int."""

import ast
from collections.abc import Iterator
from functools import partial

from msfix.analysis.control import number
from msfix.analysis.survey import Survey
from msfix.analysis.values import Kind
from msfix.compilers import Compiler
from msfix.rewrite.editor import Rewrite
from msfix.rule import Pattern, Problem


def check(node: ast.BinOp | ast.Call, code: Survey) -> Iterator[Problem]:
    match node:
        case ast.BinOp(base, ast.Pow(), power):
            pass
        case ast.Call(ast.Name("pow"), [base, power], []) if code.builtin(node):
            pass
        case _:
            return
    if code.likely(base).are(Kind.INT) and code.likely(power).are(Kind.INT) and _may_be_negative(code, power):
        yield Problem(node, "Graph mode silently gives 0 for a negative power of an int.", partial(fix, base, power))


def _may_be_negative(code: Survey, power: ast.expr) -> bool:
    match power:
        case ast.UnaryOp(ast.USub()):
            return True
        case ast.BinOp(left, ast.Mult() | ast.FloorDiv(), right):
            return _may_be_negative(code, left) != _may_be_negative(code, right)
    return any(isinstance(each, int) and each < 0 for each in code.likely(power).constants)


def fix(base: ast.expr, power: ast.expr, rewrite: Rewrite) -> None:
    code = rewrite.code
    if (number(power) or 0) >= 0:
        code.assume(f"The result is now a float even where {code.quote(power)} is not negative.")
    if (literal := number(base)) is not None:
        return rewrite.replace(base, float(literal))
    code.require(base, Kind.INT)
    rewrite.replace(base, "float($base)", base=base)


PATTERN = Pattern(
    triggers=(ast.BinOp, ast.Call),
    check=check,
    advice="Make the base a float.",
    fails=Compiler(0),
    warns=Compiler.ALL,
)
