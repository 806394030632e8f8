"""What differs between the paths that a Tensor chooses among, and must not."""

import ast
from collections.abc import Iterator

from msfix.analysis import operations
from msfix.analysis.code import Code
from msfix.analysis.control import names_read, within
from msfix.analysis.joins import Join, joins
from msfix.analysis.shapes import shape_change
from msfix.analysis.values import Kind
from msfix.compilers import Compiler
from msfix.rule import Problem, Rule


def check(code: Code) -> Iterator[Problem]:
    for join in joins(code):
        yield from _mismatch(code, join)
    yield from _changing_shapes(code)
    yield from _changing_lengths(code)
    yield from _errors(code)


def _changing_shapes(code: Code) -> Iterator[Problem]:
    for loop in code.nodes(ast.While):
        is_dynamic = code.is_tensor_test(loop.test) and code.values(loop.test).is_surely_tensor
        if is_dynamic and isinstance(change := shape_change(code, loop, unknown_too=False), ast.stmt):
            advice = "Keep each shape fixed: allocate the largest, and mask it."
            yield Problem(change, "This changes a shape in a loop that a Tensor ends.", advice=advice, certain=False)


def _changing_lengths(code: Code) -> Iterator[Problem]:
    for method in code.nodes(ast.Attribute):
        call = code.call_of(method) if method.attr in operations.MUTATING_METHODS else None
        test = next(code.tensor_tests_around(call), None) if call else None
        if call and test and code.values(method.value).are(Kind.SEQUENCE):
            message = f"The length of {code.quote(method.value)} depends on {code.quote(test)}.{code.assumption(test)}"
            advice = "Keep every item and mask the unwanted ones, or accumulate into a Tensor."
            # From 2.0 on, a list may grow in a loop, and only some uses of it fail.
            fails = Compiler.V1_9 if isinstance(code.parent(test), ast.While) else Compiler.ALL
            is_certain = not code.values(test).assumed
            yield Problem(call, message, advice=advice, fails=fails, certain=is_certain, warns=Compiler.ALL)


def _errors(code: Code) -> Iterator[Problem]:
    for statement in (*code.nodes(ast.Raise), *code.nodes(ast.Assert)):
        tests = [statement.test] if isinstance(statement, ast.Assert) and code.is_tensor_test(statement.test) else []
        if any(not code.values(each).assumed for each in (*tests, *code.tensor_tests_around(statement))):
            message = "This version cannot raise an error that depends on a Tensor."
            yield Problem(statement, message, advice="Check the value outside the graph.", fails=Compiler.OLD)


def _mismatch(code: Code, join: Join) -> Iterator[Problem]:
    sides = [side for side in join.sides if side.values]
    last = sides[-1].node if sides else join.node
    where = f"on the two sides of {code.quote(join.test)}.{code.assumption(join.test)}"
    is_certain = not code.values(join.test).assumed
    kinds = {kind for side in sides for kind in Kind if side.values.are(kind)}
    if len(dtypes := sorted({side.values.dtype for side in sides if side.values.is_tensor} - {""})) > 1:
        yield Problem(last, f"{join.subject} is {' and '.join(dtypes)} {where}", certain=is_certain)
    elif is_certain and kinds >= {Kind.NONE, Kind.TENSOR}:
        yield Problem(last, f"{join.subject} is None and a Tensor {where}", fails=Compiler.NO_INTERPRETER)
    elif is_certain and kinds >= {Kind.INT, Kind.FLOAT}:
        message = f"{join.subject} is an int and a float {where}"
        yield Problem(last, message, advice="Write both as floats.", fails=Compiler.NO_INTERPRETER)
    elif is_certain and any(_reduces(code, first.node, second.node) for first in sides for second in sides):
        yield Problem(last, f"{join.subject} has different shapes {where}", fails=Compiler.V1_9, certain=False)


def _reduces(code: Code, first: ast.AST, second: ast.AST) -> bool:
    """Whether one side is a reduction, such as `x.sum()`, of a variable that the other side uses whole."""
    is_reduction = isinstance(first, ast.Call) and code.operation(first) in operations.REDUCTIONS
    return is_reduction and not within(second, ast.Call, ast.Subscript) and bool(names_read(first) & names_read(second))


RULE = Rule(
    name="branch-join",
    summary="a dtype, shape or length that depends on a Tensor condition",
    explanation="When a Tensor chooses the path, the compiler builds all paths, and each variable must leave them with "
    "one type, dtype and shape. Old versions cannot raise an error on such a path either.",
    advice="Cast and broadcast so that both sides agree, or compute both and choose with ops.select.",
    symptom="Cannot join the return values of different branches, perhaps you need to make them equal.",
    messages=(
        "Cannot join the return values",
        "(Type|Shape) Join Failed",
        "do not join",
        "only supports raise in constant",
    ),
    check=check,
)
