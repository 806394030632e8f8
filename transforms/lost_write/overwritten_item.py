"""`parts[0] += b`, where a variable holds the same Tensor. It is compiled in place from 2.8 on."""

import ast
from collections.abc import Iterator
from functools import partial

from msfix.analysis.aliases import origins, put_into
from msfix.analysis.survey import Survey
from msfix.analysis.values import NUMBERS, Kind
from msfix.compilers import Compiler, since
from msfix.rewrite.editor import Rewrite
from msfix.rule import Pattern, Problem

from .overwritten_operand import IN_PLACE


def check(update: ast.AugAssign, code: Survey) -> Iterator[Problem]:
    match update.target:
        case ast.Subscript(ast.Name() as container) as item if isinstance(update.op, IN_PLACE):
            if not code.likely(container).are(Kind.SEQUENCE, Kind.DICT):
                return
            for name in _stored_variables(code, container):
                found = code.likely(name)
                is_plain = found.may_be(Kind.TENSOR) and all(each.type != "Parameter" for each in found)
                if is_plain and code.flow.reads_after(update, code.flow.reaching(name)):
                    message = f"In graph mode this changes the item in place, and so may overwrite `{name.id}` too."
                    yield Problem(update, message, partial(fix, update, item))
                    return


def _stored_variables(code: Survey, container: ast.Name) -> list[ast.Name]:
    """The variables that are put into a list or dict as they are."""
    stored: list[ast.expr] = []
    for binding in origins(code, container):
        match binding.value:
            case ast.List(items) | ast.Dict(_, items):
                stored += items
        stored += (each for use in code.flow.uses(binding) for each in put_into(code, use))
    return [each for each in stored if isinstance(each, ast.Name)]


def fix(update: ast.AugAssign, item: ast.Subscript, rewrite: Rewrite) -> None:
    code = rewrite.code
    if not code.require(item.value, Kind.SEQUENCE, Kind.DICT).item().are(Kind.TENSOR, *NUMBERS):
        code.assume(f"This assumes that {code.quote(item)} is a Tensor or a number.")
    code.rely_on_builtin(update.op)
    code.require_pure(item.slice)
    if not code.is_stable(item.slice):
        code.require_pure(update.value)  # The index is now evaluated again, after the value.
    rewrite.replace(update, rewrite.assignment([item], rewrite.operation(item, update.op, update.value)))


PATTERN = Pattern(
    triggers=(ast.AugAssign,),
    check=check,
    advice="Write `a[i] = a[i] + b` instead of `a[i] += b`.",
    fails=Compiler(0),
    warns=since("2.8"),
)
