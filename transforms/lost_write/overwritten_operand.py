"""`a += b` on a Tensor that another name holds. Eagerly it makes a new Tensor, but is compiled in place from 2.8 on."""

import ast
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from msfix.analysis.identity import Identity
from msfix.analysis.survey import Survey
from msfix.analysis.values import Kind
from msfix.analysis.writes import IN_PLACE, calling_reader, lasting_source, local_reader, parameters_behind
from msfix.compilers import since
from msfix.graph.scopes import Binding
from msfix.rewrite.editor import Rewrite
from msfix.rule import Pattern, Problem

from .updates import fix, spell_out


class Holder(NamedTuple):
    """What else has the Tensor, and whether the code shows that it is read afterwards."""

    words: str
    is_certain: bool


def check(update: ast.AugAssign, code: Survey) -> Iterator[Problem]:
    target = update.target
    if not isinstance(target, ast.Name) or not isinstance(update.op, IN_PLACE) or not code.flow.is_local(target):
        return
    if not code.likely(target).may_be(Kind.TENSOR, Kind.UNKNOWN):
        return
    tensor = Identity.of(code, target, is_compiled=True)
    if (parameter := as_parameter(tensor)) and code.flow.is_read_after(update, target.id):
        message = f"In graph mode this changes the Parameter {parameter}, which PyNative mode leaves alone."
        yield Problem(update, message, partial(_spare_parameter, update, parameter), certain=False)
    elif holder := _other_holder(code, update, target, tensor):
        message = f"In graph mode this changes `{target.id}` in place, and so overwrites {holder.words} too."
        yield Problem(update, message, partial(fix, update, target), certain=holder.is_certain)


def as_parameter(tensor: Identity) -> str:
    """The `self.weight` of `w = self.weight`, or the weight or bias of a layer, in quotes."""
    for code, node in tensor.expressions():
        if isinstance(node, ast.Attribute):
            is_of_layer = node.attr in ("weight", "bias") and code.is_cell(node.value)
            if is_of_layer or code.likely(node).is_a("Parameter"):
                return code.quote(node)
    return ""


def _spare_parameter(update: ast.AugAssign, parameter: str, rewrite: Rewrite) -> None:
    rewrite.code.assume(f"This assumes that {parameter} is not meant to change.")
    spell_out(update, rewrite)


def _other_holder(code: Survey, update: ast.AugAssign, target: ast.Name, tensor: Identity) -> Holder | None:
    reader = tensor.reader_after(update, [target.id])
    own = (node for place, node in tensor.expressions() if place.scope is code.scope)
    for name in (each for each in own if isinstance(each, ast.Name) and _is_plain_tensor(code, each)):
        if holder := _plain_holder(code, name, update, is_shared=bool(reader)):
            starts = [each for each in code.flow.reaching(name) if not isinstance(each.statement, ast.AugAssign)]
            is_surely_it = name is target and len(starts) < 2 and code.likely(name).is_surely_tensor
            return Holder(holder.words, holder.is_certain and is_surely_it)
    return reader and Holder(reader.as_seen_from(code), is_certain=False)


def _is_plain_tensor(code: Survey, name: ast.Name) -> bool:
    """A Parameter is meant to be changed, and the compiler copies a part that is taken from a Tensor."""
    found = code.likely(name)
    wholes = (each.value.value for each in code.flow.reaching(name) if isinstance(each.value, ast.Subscript))
    is_part = any(code.likely(whole).may_be(Kind.TENSOR) for whole in wholes)
    return found.may_be(Kind.TENSOR) and not is_part and all(each.type != "Parameter" for each in found)


def _wholes(binding: Binding) -> list[ast.expr]:
    """What a variable is a part of, by an index, a loop or unpacking."""
    match binding:
        case Binding(_, _, ast.Subscript(whole)) | Binding(_, ast.For(_, whole) | ast.Assign(_, whole), None):
            return [whole]
    return []


def _plain_holder(code: Survey, name: ast.Name, update: ast.AugAssign, is_shared: bool) -> Holder | None:
    """What holds a variable's value by a plain assignment or argument."""
    wholes = [code.likely(whole) for binding in code.flow.reaching(name) for whole in _wholes(binding)]
    # A read of the list or dict that it came from counts only where that read can find this very item.
    is_item = bool(wholes) and all(each.are(Kind.SEQUENCE, Kind.DICT) for each in wholes)
    may_be_read = is_shared or not is_item
    # A row is overwritten only under a gradient, and only for a reader that takes the same row.
    is_row = any(each.may_be(Kind.TENSOR) for each in wholes)
    if may_be_read and (reader := local_reader(code, name, update)):
        return Holder(f"`{reader}`", is_certain=not is_row)
    if source := lasting_source(code, name):
        return Holder(code.quote(source), is_certain=True)
    for parameter in parameters_behind(code, name):
        if may_be_read and (caller := calling_reader(code, parameter)):
            return Holder(caller.as_seen_from(code), is_certain=caller.is_certain and not is_row)
        if not code.graph.references[code.function]:
            return Holder("the caller's Tensor", is_certain=False)
    return None


PATTERN = Pattern(
    triggers=(ast.AugAssign,),
    check=check,
    advice="Write `a = a + b` instead of `a += b`.",
    fails=since("2.8"),
)
