"""`a += b` on a Tensor that another name holds. Eagerly it makes a new Tensor, but is compiled in place from 2.8 on."""

import ast
from collections.abc import Iterator
from functools import partial

from msfix.analysis.aliases import stored_in
from msfix.analysis.control import choices
from msfix.analysis.survey import Survey
from msfix.analysis.values import NUMBERS, Kind
from msfix.analysis.writes import calling_reader, item_reader, lasting_source, local_reader, parameters_behind
from msfix.compilers import since
from msfix.graph.calls import readable_arguments
from msfix.graph.framework import words
from msfix.graph.scopes import last_name
from msfix.rewrite.editor import Rewrite
from msfix.rule import Pattern, Problem

IN_PLACE = (ast.Add, ast.Sub, ast.Mult, ast.Div, ast.FloorDiv, ast.Mod)
_NEUTRAL: dict[type, int] = {ast.Add: 0, ast.Mult: 1}
_CONVERSIONS = words("astype to float half int long type_as")
_MAY_DO_NOTHING = words("identity cast dropout dropout1d dropout2d dropout3d")


def check(update: ast.AugAssign, code: Survey) -> Iterator[Problem]:
    target = update.target
    if not isinstance(target, ast.Name) or not isinstance(update.op, IN_PLACE) or not code.flow.is_local(target):
        return
    if (parameter := _parameter_behind(code, target)) and code.flow.is_read_after(update, target.id):
        message = f"In graph mode this changes the Parameter {code.quote(parameter)}, which PyNative mode leaves alone."
        yield Problem(update, message, partial(_spare_parameter, update, target, parameter), certain=False)
    for name in _held(code, target):
        holder, is_read = _other_holder(code, name, update)
        if holder and _is_plain_tensor(code, name):
            message = f"In graph mode this changes `{target.id}` in place, and so overwrites {holder} too."
            is_certain = is_read and name is target and code.likely(name).is_surely_tensor
            yield Problem(update, message, partial(fix, update, target), certain=is_certain)
            return


def _parameter_behind(code: Survey, target: ast.Name) -> ast.Attribute | None:
    """The `self.weight` of `w = self.weight`, or the weight or bias of a layer."""
    for value in (each.value for each in code.flow.reaching(target) if isinstance(each.value, ast.Attribute)):
        if code.likely(value).is_a("Parameter") or (value.attr in ("weight", "bias") and code.is_cell(value.value)):
            return value
    return None


def _spare_parameter(update: ast.AugAssign, target: ast.Name, parameter: ast.expr, rewrite: Rewrite) -> None:
    rewrite.code.assume(f"This assumes that {rewrite.code.quote(parameter)} is not meant to change.")
    rewrite.replace(update, rewrite.assignment([target], rewrite.operation(target, update.op, update.value)))


def _is_plain_tensor(code: Survey, name: ast.Name) -> bool:
    """A Parameter is meant to be changed, and the compiler copies a part that is taken from a Tensor."""
    found = code.likely(name)
    wholes = (each.value.value for each in code.flow.reaching(name) if isinstance(each.value, ast.Subscript))
    is_part = any(code.likely(whole).may_be(Kind.TENSOR) for whole in wholes)
    return found.may_be(Kind.TENSOR) and not is_part and all(each.type != "Parameter" for each in found)


def _held(code: Survey, target: ast.Name) -> Iterator[ast.Name]:
    """The variable, and each whose Tensor it may still be."""
    yield target
    pending = [each.value or each.statement for each in code.flow.reaching(target)]
    for value in pending:
        for operand in _unchanged(code, value):
            if operand in pending:
                continue
            pending.append(operand)
            if isinstance(operand, ast.Name):
                yield operand


def _unchanged(code: Survey, value: ast.AST) -> Iterator[ast.expr]:
    """The operands that a calculation may give as they are. The compiler drops `+ 0` and `* 1`."""
    match value:
        case ast.AugAssign(left, op, right) | ast.BinOp(left, op, right) if type(op) in _NEUTRAL:
            for one, other in (left, right), (right, left):
                if _NEUTRAL[type(op)] in code.likely(other).constants:
                    yield one
        case ast.Call():
            yield from _given_back(code, value)
        case ast.IfExp():
            yield from choices(value)
        case ast.Subscript(ast.Name() as container, key) if code.likely(container).are(Kind.SEQUENCE, Kind.DICT):
            yield from (item for item in stored_in(code, container) if not _has_other_key(code, item, key))


def _has_other_key(code: Survey, item: ast.expr, key: ast.expr) -> bool:
    display = code.parent(item)
    own = display.keys[display.values.index(item)] if isinstance(display, ast.Dict) else None
    return isinstance(own, ast.Constant) and isinstance(key, ast.Constant) and own.value != key.value


def _given_back(code: Survey, call: ast.Call) -> Iterator[ast.expr]:
    """The operands that a call may return as they are."""
    if function := code.callee(call):
        inner = code.at(function)
        results = (each.value for each in function.nodes(ast.Return) if isinstance(each.value, ast.Name))
        returned = {parameter for result in results for parameter in parameters_behind(inner, result)}
        given = readable_arguments(code.names, call, code.scope, function) if returned else {}
        yield from (argument for parameter, argument in given.items() if parameter in returned)
    elif last_name(call.func) in _CONVERSIONS and isinstance(call.func, ast.Attribute) and not code.external(call.func):
        yield call.func.value
    elif code.operation(call) in _MAY_DO_NOTHING:
        yield from call.args[:1]


def _other_holder(code: Survey, name: ast.Name, update: ast.AugAssign) -> tuple[str, bool]:
    """Words for what else holds a variable's value, and whether the code shows that it is read afterwards."""
    if name is not update.target and code.flow.reads_after(update, code.flow.reaching(name)):
        return f"`{name.id}`", True
    if reader := local_reader(code, name, update):
        return f"`{reader}`", True
    if source := lasting_source(code, name):
        return code.quote(source), True
    for parameter in parameters_behind(code, name):
        if caller := calling_reader(code, parameter):
            return f"`{caller.name}` in `{caller.scope.qualified_name}`", True
        if caller := item_reader(code, parameter):
            return f"`{caller.name}` in `{caller.scope.qualified_name}`", False
        if not code.graph.references[code.function]:
            return "the caller's Tensor", False
    return "", False


def fix(update: ast.AugAssign, target: ast.Name, rewrite: Rewrite) -> None:
    rewrite.code.require(target, Kind.TENSOR, *NUMBERS)
    rewrite.code.rely_on_builtin(update.op)
    rewrite.replace(update, rewrite.assignment([target], rewrite.operation(target, update.op, update.value)))


PATTERN = Pattern(
    triggers=(ast.AugAssign,),
    check=check,
    advice="Write `a = a + b` instead of `a += b`.",
    fails=since("2.8"),
)
