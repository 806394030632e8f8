"""`parts[0] += b`, where the Tensor is needed elsewhere too. It is compiled in place from 2.8 on."""

import ast
from collections.abc import Iterator
from functools import partial

from msfix.analysis.aliases import shared_at, stored_in
from msfix.analysis.identity import Identity
from msfix.analysis.survey import Survey
from msfix.analysis.values import NUMBERS, Kind
from msfix.analysis.writes import IN_PLACE, calling_reader, local_reader, parameters_behind
from msfix.compilers import Compiler, since
from msfix.rewrite.editor import Rewrite
from msfix.rule import Pattern, Problem

from .overwritten_operand import as_parameter
from .overwritten_result import spoils_gradient
from .overwritten_twin import twin_of
from .updates import spell_out


def check(update: ast.AugAssign, code: Survey) -> Iterator[Problem]:
    match update.target:
        case ast.Subscript(ast.Name() as container) as item if isinstance(update.op, IN_PLACE):
            if not code.likely(container).are(Kind.SEQUENCE, Kind.DICT):
                return
            tensor = Identity.of(code, item, is_compiled=True)
            if parameter := as_parameter(tensor):
                message = f"In graph mode this changes the Parameter {parameter}, which PyNative mode leaves alone."
                yield Problem(update, message, partial(_spare_parameter, update, item, parameter))
            elif victim := next(filter(None, _victims(code, update, container, tensor)), ""):
                message = f"In graph mode this changes the item in place, and so may overwrite {victim} too."
                yield Problem(update, message, partial(fix, update, item))


def _victims(code: Survey, update: ast.AugAssign, container: ast.Name, tensor: Identity) -> Iterator[str]:
    """Words for what else needs the item."""
    stored = stored_in(code, container)
    for value in stored:
        found = code.likely(value).items if code.builtin(code.parent(value)) else code.likely(value)
        is_plain = found.may_be(Kind.TENSOR) and all(each.type != "Parameter" for each in found)
        if is_plain:
            yield "the other items" if _is_stored_twice(code, value, stored) else _victim(code, update, value)
    # Whatever holds the container itself is meant to see the change.
    here = [container.id, local_reader(code, container, update)]
    callers = (calling_reader(code, each) for each in parameters_behind(code, container))
    if reader := tensor.reader_after(update, here, [each.name for each in callers if each]):
        yield reader.as_seen_from(code)


def _is_stored_twice(code: Survey, value: ast.expr, stored: list[ast.expr]) -> bool:
    own = code.flow.reaching(value)
    return bool(own) and any(each is not value and code.flow.reaching(each) == own for each in stored)


def _victim(code: Survey, update: ast.AugAssign, value: ast.expr) -> str:
    if code.flow.reads_after(update, code.flow.reaching(value)):
        return code.quote(value)
    maker = code.parent(value)
    if isinstance(code.parent(maker), ast.BinOp):
        return "the other items"
    if isinstance(maker, ast.ListComp | ast.DictComp) and isinstance(value, ast.Name):
        return "what it was taken from"
    return "what the gradient needs" if spoils_gradient(code, update, value) else twin_of(code, value, update)


def _spare_parameter(update: ast.AugAssign, item: ast.Subscript, parameter: str, rewrite: Rewrite) -> None:
    rewrite.code.assume(f"This assumes that {parameter} is not meant to change.")
    fix(update, item, rewrite)


def fix(update: ast.AugAssign, item: ast.Subscript, rewrite: Rewrite) -> None:
    code = rewrite.code
    if not code.require(item.value, Kind.SEQUENCE, Kind.DICT).item().are(Kind.TENSOR, *NUMBERS):
        code.assume(f"This assumes that {code.quote(item)} is a Tensor or a number.")
    if shared_at(code, item.value):
        code.assume(f"This assumes that no other name for {code.quote(item.value)} needs to see the change.")
    code.require_pure(item.slice)
    if not code.is_stable(item.slice):
        code.require_pure(update.value)  # The index is now evaluated again, after the value.
    spell_out(update, rewrite)


PATTERN = Pattern(
    triggers=(ast.AugAssign,),
    check=check,
    advice="Write `a[i] = a[i] + b` instead of `a[i] += b`.",
    fails=Compiler(0),
    warns=since("2.8"),
)
