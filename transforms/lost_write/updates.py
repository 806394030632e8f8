"""`a += b` as `a = a + b`, which is what PyNative mode makes of it."""

import ast

from msfix.analysis.code import Code
from msfix.analysis.control import tests_in
from msfix.analysis.proof import Proof
from msfix.analysis.values import NUMBERS, Kind
from msfix.analysis.writes import lasting_source, parameters_behind
from msfix.graph import framework
from msfix.graph.entries import Entry
from msfix.rewrite.editor import Rewrite


def fix(update: ast.AugAssign, target: ast.Name, rewrite: Rewrite) -> None:
    code = rewrite.code
    found = code.likely(target)
    if not found.is_known and not found.may_be(Kind.SEQUENCE):
        code.assume(f"This assumes that `{target.id}` is a Tensor or a number.")
    else:
        code.require(target, Kind.TENSOR, *NUMBERS)
    is_from_outside = parameters_behind(code, target) or lasting_source(code, target)
    if is_from_outside and (_is_always_compiled(code) or not code.flow.is_read_after(update, target.id)):
        code.assume(f"This assumes that no other code is meant to see the change to `{target.id}`.")
    spell_out(update, rewrite)


def spell_out(update: ast.AugAssign, rewrite: Rewrite) -> None:
    code, target = rewrite.code, update.target
    code.rely_on_builtin(update.op)
    # In place the dtype stays as it is, so the sides of a Tensor condition agree.
    if not _keeps_dtype(code, update) and (test := _tensor_test_above(code)):
        code.assume(f"This assumes that {code.quote(target)} has one dtype on both sides of {test}.")
    rewrite.replace(update, rewrite.assignment([target], rewrite.operation(target, update.op, update.value)))


def _is_always_compiled(code: Code) -> bool:
    """Under `jit` the update is made in place in PyNative mode too."""
    return any(
        code.graph.entries.functions.get(each) is Entry.JIT or set(framework.JIT) & set(code.names.decorators(each))
        for each in code.graph.upstream([code.function])
    )


def _keeps_dtype(code: Proof, update: ast.AugAssign) -> bool:
    target, operand = code.proved(update.target), code.proved(update.value)
    is_float = target.dtype.startswith("float")
    if isinstance(update.op, ast.Div) and not is_float:
        return False
    return operand.are(Kind.INT) or (is_float and operand.is_number) or target.dtype == operand.dtype != ""


def _tensor_test_above(code: Code) -> str:
    """A Tensor condition of this function or of one that gets its result, in quotes."""
    callers = sorted(
        code.graph.upstream([code.function]), key=lambda each: (each is not code.scope, each.qualified_name)
    )
    tests = ((place, test) for place in map(code.at, callers) for test in tests_in(place.scope))
    return next((place.quote(test) for place, test in tests if place.is_tensor_test(test)), "")
