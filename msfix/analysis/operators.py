"""What Python's operators give for known values."""

import ast
from collections.abc import Iterable
from functools import lru_cache
from itertools import zip_longest

from ..graph.framework import FLOAT_DTYPES
from .evidence import PROVED
from .values import (
    ARITHMETIC,
    COMPARISONS,
    NOTHING,
    NUMBERS,
    UNKNOWN,
    Kind,
    Shape,
    Value,
    Values,
    display,
    join,
    literal,
    of_kind,
    sequence,
)

_SCALARS = (*NUMBERS, Kind.BOOL)
_BOOL = of_kind(Kind.BOOL)
_INT = Value(Kind.INT)


@lru_cache(maxsize=4096)
def arithmetic(op: ast.operator, left: Values, right: Values) -> Values:
    return join(_arithmetic(op, first, second) for first in left for second in right)


def unary(op: ast.unaryop, operand: Values) -> Values:
    if isinstance(op, ast.Not):
        return join(map(_negation, operand))
    if isinstance(op, ast.Invert):
        return join(
            [value] if value.kind is Kind.TENSOR else _arithmetic(ast.BitXor(), value, _INT) for value in operand
        )
    return arithmetic(ast.Mult(), operand, literal(-1 if isinstance(op, ast.USub) else 1))


def comparison(op: ast.cmpop, left: Values, right: Values) -> Values:
    return join(_comparison(op, first, second) for first in left for second in right)


def connective(op: ast.boolop, parts: list[Values]) -> Values:
    """What `and` or `or` gives: the last part, or an earlier one that decides."""
    goes_on = isinstance(op, ast.And)
    deciding = (value for part in parts[:-1] for value in part if not _surely_has_truth(value, goes_on))
    return join([deciding, parts[-1]])


def _surely_has_truth(value: Value, truth: bool) -> bool:
    return Values([value]).truth is truth and value.detail_basis == PROVED


def _negation(value: Value) -> Values:
    truth = Values([value]).truth
    return _BOOL if truth is None else _with_details_from([value], literal(not truth))


def _arithmetic(op: ast.operator, left: Value, right: Value) -> Values:
    kinds = {left.kind, right.kind}
    if left.kind is Kind.STRING:
        return _from([left], of_kind(Kind.STRING))
    if any(side.kind is Kind.NONE and side.basis == PROVED for side in (left, right)):
        return NOTHING
    if Kind.SEQUENCE in kinds:
        return _from([left, right], _sequence_arithmetic(op, left, right))
    if Kind.TENSOR in kinds:
        if left.kind is Kind.OBJECT:
            return UNKNOWN
        shape = None if isinstance(op, ast.MatMult) else _broadcast(left, right)
        return _tensor(left, right, _promoted(op, left, right), shape)
    if "ndarray" in (left.type, right.type) and Kind.UNKNOWN not in kinds:
        return _from([left, right], of_kind(Kind.OBJECT, type="ndarray"))
    return _from([left, right], _number(op, left, right)) if kinds.issubset(_SCALARS) else UNKNOWN


def _number(op: ast.operator, left: Value, right: Value) -> Values:
    first, second = left.constant, right.constant
    if first is not None and second is not None and type(op) in ARITHMETIC:
        divides_by_zero = second == 0 and isinstance(op, ast.Div | ast.FloorDiv | ast.Mod)
        return NOTHING if divides_by_zero else literal(ARITHMETIC[type(op)](first, second))
    if Kind.FLOAT in (left.kind, right.kind) or isinstance(op, ast.Div):
        return of_kind(Kind.FLOAT)
    if isinstance(op, ast.Pow):
        if not isinstance(second, int) or right.detail_basis != PROVED:
            return join([of_kind(Kind.INT), of_kind(Kind.FLOAT)])
        if isinstance(first, int) and 0 <= second <= 64:
            return literal(first**second)
        return of_kind(Kind.INT if second >= 0 else Kind.FLOAT)
    is_logical = left.kind is right.kind is Kind.BOOL and isinstance(op, ast.BitAnd | ast.BitOr | ast.BitXor)
    return _BOOL if is_logical else of_kind(Kind.INT)


def _sequence_arithmetic(op: ast.operator, left: Value, right: Value) -> Values:
    whole, other = (left, right) if left.kind is Kind.SEQUENCE else (right, left)
    if isinstance(op, ast.Mult) and other.kind in (Kind.INT, Kind.BOOL):
        return sequence(whole.item(), whole.type)
    if isinstance(op, ast.Add) and other.kind is Kind.SEQUENCE:
        if left.parts is not None and right.parts is not None:
            return display([*left.parts, *right.parts], left.type)
        return sequence(join([left.item(), right.item()]), left.type)
    if other.kind is Kind.UNKNOWN and isinstance(op, ast.Add | ast.Mult):
        # Unless the other is an array, which would swallow the sequence.
        return join([sequence(join([whole.item(), UNKNOWN]), whole.type), UNKNOWN])
    return _from([other], of_kind(Kind.TENSOR)) if other is left and other.kind is Kind.TENSOR else UNKNOWN


def _comparison(op: ast.cmpop, left: Value, right: Value) -> Values:
    kinds = {left.kind, right.kind}
    if isinstance(op, ast.Is | ast.IsNot) and Kind.NONE in kinds and Kind.UNKNOWN not in kinds:
        return _with_details_from([left, right], literal((left.kind is right.kind) == isinstance(op, ast.Is)))
    if type(op) not in COMPARISONS:
        return _BOOL
    if kinds & {Kind.STRING, Kind.NONE, Kind.DICT} or kinds.issubset(_SCALARS) or kinds == {Kind.SEQUENCE}:
        is_comparable = kinds == {Kind.STRING} or kinds.issubset(_SCALARS)
        if is_comparable and left.constant is not None and right.constant is not None:
            return _from([left, right], literal(COMPARISONS[type(op)](left.constant, right.constant)))
        return _from([side for side in (left, right) if side.kind is not Kind.UNKNOWN], _BOOL)
    if "dtype" in (left.type, right.type):
        return _BOOL
    if Kind.TENSOR in kinds and not kinds & {Kind.OBJECT, Kind.SEQUENCE}:
        return _tensor(left, right, "bool_", _broadcast(left, right))
    return UNKNOWN


def _tensor(left: Value, right: Value, dtype: str, shape: Shape | None) -> Values:
    """One Tensor among the operands is enough to make the result one."""
    basis = max(side.basis for side in (left, right) if side.kind is Kind.TENSOR)
    details = min(left.detail_basis, right.detail_basis) if dtype or shape is not None else basis
    return Values([Value(Kind.TENSOR, dtype=dtype, shape=shape, basis=basis, detail_basis=details)])


def _promoted(op: ast.operator, left: Value, right: Value) -> str:
    """The dtype of a result, where all versions agree on it."""
    tensor, other = (left, right) if left.kind is Kind.TENSOR else (right, left)
    if other.kind is Kind.TENSOR and other.dtype != tensor.dtype:
        return _of_mixed(op, {tensor.dtype, other.dtype})
    if other.kind not in (*_SCALARS, Kind.TENSOR):
        return ""
    if tensor.dtype == "bool_":
        is_logical = isinstance(op, ast.BitAnd | ast.BitOr | ast.BitXor) and other.kind in (Kind.TENSOR, Kind.BOOL)
        return "bool_" if is_logical else ""
    may_become_float = other.kind is Kind.FLOAT or isinstance(op, ast.Div)
    return "" if may_become_float and tensor.dtype not in FLOAT_DTYPES else tensor.dtype


def _of_mixed(op: ast.operator, dtypes: set[str]) -> str:
    floats, integers = dtypes & FLOAT_DTYPES, dtypes & {"int32", "int64"}
    if dtypes <= {"float16", "float32", "float64"}:
        return max(dtypes)
    if floats and integers:
        return floats.pop()
    return "int64" if len(integers) == 2 and not isinstance(op, ast.Div) else ""


def _broadcast(left: Value, right: Value) -> Shape | None:
    first, second = (() if side.kind in _SCALARS else side.shape for side in (left, right))
    if first is None or second is None:
        return None
    pairs = zip_longest(reversed(first), reversed(second), fillvalue=1)
    return tuple(_broadcast_size(one, other) for one, other in pairs)[::-1]


def _broadcast_size(one: int | None, other: int | None) -> int | None:
    """A size that is not known is either 1 or that of the other side."""
    return other if one == 1 or (one is None and other != 1) else one


def _from(operands: Iterable[Value], result: Values) -> Values:
    """A result that rests on all that some operands do."""
    for operand in operands:
        result = _with_details_from([operand], result).resting_on(operand.basis)
    return result


def _with_details_from(operands: Iterable[Value], result: Values) -> Values:
    weakest = min(operand.detail_basis for operand in operands)
    if weakest is PROVED:
        return result
    return Values(value._replace(detail_basis=min(value.detail_basis, weakest)) for value in result)
