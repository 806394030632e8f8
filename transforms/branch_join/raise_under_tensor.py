"""A `raise` or an `assert` depends on a Tensor."""

import ast
from collections.abc import Iterator

from msfix.analysis.survey import Survey
from msfix.compilers import Compiler
from msfix.rule import Pattern, Problem


def check(statement: ast.Raise | ast.Assert, code: Survey) -> Iterator[Problem]:
    own = [statement.test] if isinstance(statement, ast.Assert) and code.is_tensor_test(statement.test) else []
    tests = [code.likely(test) for test in (*own, *code.tensor_tests_around(statement))]
    if any(not each.assumed for each in tests):
        is_certain = any(each.is_surely_tensor for each in tests)
        yield Problem(statement, "This version cannot raise an error that depends on a Tensor.", certain=is_certain)


PATTERN = Pattern(
    triggers=(ast.Raise, ast.Assert),
    check=check,
    advice="Check the value outside the graph.",
    fails=Compiler.OLD,
    messages=("only supports raise in constant",),
)
