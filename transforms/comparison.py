"""A chained comparison becomes `and`, `is` with a value becomes `==`, and `while n` becomes `while n != 0`."""

import ast
from collections.abc import Iterator
from functools import partial

from msfix.analysis.code import Code
from msfix.analysis.control import within
from msfix.analysis.effects import is_pure
from msfix.analysis.values import NUMBERS, Kind
from msfix.compilers import Compiler
from msfix.errors import Refusal
from msfix.graph.framework import DTYPES
from msfix.rewrite.legacy.editor import Rewrite
from msfix.rewrite.legacy.hoisting import hoist, is_in_comprehension
from msfix.rewrite.legacy.precedence import COMPARATORS, Level
from msfix.rule import Problem, Rule


def check(code: Code) -> Iterator[Problem]:
    for test in code.nodes(ast.Compare):
        other = test.comparators[0]
        if len(test.ops) > 1 and not is_pure(code, *test.comparators[:-1]):
            message = "Graph mode rejects this chained comparison, or runs the call in its middle twice."
            yield Problem(test, message, partial(unchain, test), warns=Compiler.NEW)
        elif len(test.ops) > 1:
            yield Problem(test, "This version does not support a chained comparison.", partial(unchain, test))
        elif isinstance(test.ops[0], ast.Is | ast.IsNot) and not (
            isinstance(other, ast.Constant) and isinstance(other.value, bool | None)
        ):
            is_dtype = code.external(other).rpartition(".")[2] in DTYPES
            unsafe = "" if is_dtype else "`==` also holds for an equal value that is another object."
            message = "This version supports `is` only with None, True and False."
            yield Problem(test, message, partial(compare_values, test), unsafe)
    for loop in code.nodes(ast.While):
        if isinstance(loop.test, ast.Name) and _counts_down(code, loop, loop.test):
            message = f"This version takes only a boolean Tensor as a loop's test.{code.assumption(loop.test)}"
            yield Problem(loop.test, message, partial(compare_with_zero, loop.test))


def _counts_down(code: Code, loop: ast.While, name: ast.Name) -> bool:
    updates = (binding.value or binding.statement for binding in code.flow.each_round(loop, name.id))
    shrinks = any(isinstance(getattr(each, "op", None), ast.Sub | ast.FloorDiv | ast.Mod) for each in updates)
    return shrinks and code.values(name).may_be(Kind.TENSOR) and code.values(name).are(Kind.TENSOR, *NUMBERS)


def compare_with_zero(name: ast.Name, rewrite: Rewrite) -> None:
    rewrite.replace(name, f"{name.id} != 0")


def unchain(test: ast.Compare, rewrite: Rewrite) -> None:
    code = rewrite.code
    sides = [rewrite.text(side, level=Level.BIT_OR) for side in (test.left, *test.comparators)]
    middle = test.comparators[0]
    is_cheap = all(is_pure(code, side) for side in test.comparators[:-1]) and (
        not within(middle, ast.Call)
        or len(test.ops) > 2
        or is_in_comprehension(code, test)
        or not code.scope.statement_of(test)
    )
    if not is_cheap and not is_pure(code, *test.comparators[1:-1]):
        raise Refusal("a middle operand has a side effect")
    if not is_cheap:
        sides[1] = rewrite.fresh("value")
    text = " and ".join(
        f"{sides[index]} {COMPARATORS[type(op)]} {sides[index + 1]}" for index, op in enumerate(test.ops)
    )
    if is_cheap:
        rewrite.replace(test, text)
    elif is_pure(code, test.left, middle) or isinstance(test.left, ast.Constant):
        hoist(rewrite, test, [f"{sides[1]} = {rewrite.text(middle)}"], text)
    else:
        raise Refusal("its operands have side effects")


def compare_values(test: ast.Compare, rewrite: Rewrite) -> None:
    left, right = (rewrite.text(side, level=Level.BIT_OR) for side in (test.left, test.comparators[0]))
    rewrite.replace(test, f"{left} {'==' if isinstance(test.ops[0], ast.Is) else '!='} {right}")


RULE = Rule(
    name="comparison",
    summary="a chained comparison, `is` with a value, or a Tensor count as a loop's test",
    explanation="Old compilers take one operator in a comparison, and `is` only with None, True and False. They use a "
    "loop's test as an index, so `while n:` needs `!= 0`. New ones evaluate the middle of a chain twice.",
    advice="Join single comparisons with `and`, and compare values with `==`.",
    symptom="Only support comparison with 1 operator, but got 2",
    messages=(
        "comparison with 1 operator",
        "supports? only one operator",
        "For syntax like 'a is",
        "only support one",
        r"Given index \d+ out of range",
    ),
    check=check,
    fails=Compiler.OLD,
)
