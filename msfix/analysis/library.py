"""What the functions of Python, NumPy and MindSpore give."""

import ast
import re
from collections.abc import Callable
from functools import cached_property

from .. import catalog
from ..graph import framework
from ..graph.framework import FLOAT_DTYPES, words
from . import operators
from .callees import has_star
from .evidence import PROVED, assumed
from .values import (
    NONE,
    NOTHING,
    NUMBERS,
    TENSOR,
    UNKNOWN,
    Kind,
    Shape,
    Value,
    Values,
    display,
    join,
    mapping,
    of_kind,
    sequence,
)

INT, FLOAT, BOOL, STRING = of_kind(Kind.INT), of_kind(Kind.FLOAT), of_kind(Kind.BOOL), of_kind(Kind.STRING)
ARRAY = of_kind(Kind.OBJECT, type="ndarray")
_RESULTS = {"Tensor": TENSOR, "int": INT, "float": FLOAT, "bool": BOOL, "str": STRING, "None": NONE}
_TESTS = words("isinstance issubclass hasattr callable any all")
_SIMPLE_BUILTINS = {"str": STRING, "repr": STRING, **dict.fromkeys(_TESTS, BOOL)}
_CONVERSIONS = {"int": INT, "float": FLOAT, "bool": BOOL}
_MATH = {
    **dict.fromkeys(words("ceil floor trunc gcd lcm factorial comb isqrt"), INT),
    **dict.fromkeys(words("isnan isinf isfinite isclose"), BOOL),
    **dict.fromkeys(words("sqrt exp log log2 log10 log1p pow sin cos tan atan atan2 tanh fabs erf"), FLOAT),
}
_ARRAY_MAKERS = words("array asarray arange zeros ones full eye linspace empty concatenate stack tile repeat")
# Spelled as `framework.operation` does. The first take their dtype from an argument, the second from their operand.
_GIVEN_DTYPE = words("astype cast to type zeros ones full fill eye arange zeroslike oneslike fulllike")
RESHAPES = words("reshape view transpose flatten ravel squeeze unsqueeze expanddims swapaxes permute tile repeat")
HAND_BACK = words("depend stopgradient identity")
GIVE_PYTHON = re.compile(r"d?type.*|hastype|partial|.*map|is.*|make.*|scalar.*|.*grad.*|get.*|item|to(list|numpy)")


class Given:
    """The values of a call's arguments. Each is read only if it is needed, and those behind a star are unknown."""

    def __init__(self, call: ast.Call, read: Callable[[ast.expr], Values], receiver: Values | None = None) -> None:
        self._call, self._read, self._receiver = call, read, receiver
        self.count = len(call.args) + len(call.keywords) + (receiver is not None)
        self.keywords = {each.arg: each.value for each in call.keywords if each.arg}
        self.has_star = has_star(call)

    def after(self, receiver: Value) -> "Given":
        """The arguments of a method as those of a function."""
        return Given(self._call, self._read, Values([receiver]))

    @cached_property
    def first(self) -> Values:
        if self._receiver is not None:
            return self._receiver
        return self._read(self._call.args[0]) if self._call.args else UNKNOWN

    @cached_property
    def positional(self) -> list[Values]:
        written = [self._read(each) for each in self._call.args]
        return written if self._receiver is None else [self._receiver, *written]

    @cached_property
    def named(self) -> dict[str, Values]:
        return {name: self._read(value) for name, value in self.keywords.items()}

    @property
    def all(self) -> list[Values]:
        return [*self.positional, *self.named.values()]


def constant(name: str) -> Values:
    """What an outside name such as "math.pi" or "mindspore.float16" is."""
    package, _, last = name.rpartition(".")
    if package in ("math", "numpy") and last in ("pi", "e", "inf", "nan"):
        return FLOAT
    dtype = "bool_" if last == "bool" else last
    is_dtype = package in ("mindspore", "numpy", "mindspore.numpy") and dtype in framework.DTYPES
    return of_kind(Kind.OBJECT, dtype=dtype, type="dtype") if is_dtype else UNKNOWN


def attribute(owner: Values, name: str) -> Values | None:
    """An attribute that Tensors and arrays have. None for any other."""
    if name not in ("shape", "ndim", "dtype", "size", "T"):
        return None
    return join(_attribute(value, name) for value in owner if value.kind is not Kind.NONE)


def _attribute(owner: Value, name: str) -> Values:
    is_tensor = owner.kind is Kind.TENSOR
    if name in ("T", "size") and not is_tensor:
        return UNKNOWN
    if name == "T":
        return Values([owner._replace(type="", shape=None if owner.shape is None else owner.shape[::-1])])
    if name == "size":
        return INT.resting_on(owner.basis)
    # Whatever has a shape, a rank or a dtype at all has one of the usual type.
    if name == "dtype":
        found = of_kind(Kind.OBJECT, dtype=owner.dtype if is_tensor else "", type="dtype")
    elif name == "ndim":
        found = of_kind(Kind.INT, None if owner.shape is None else len(owner.shape))
    else:
        found = sequence(INT) if owner.shape is None else display([of_kind(Kind.INT, size) for size in owner.shape])
    return Values(value._replace(detail_basis=owner.detail_basis) for value in found)


def function(name: str, given: Given, is_configured: bool = False) -> Values:
    """The result of an outside function, or of an instance of a Primitive or layer, which may be `is_configured`."""
    package, _, last = name.rpartition(".")
    if name in ("mindspore.Tensor", "mindspore.tensor", "mindspore.Parameter"):
        return _tensor(given, "Parameter" if last == "Parameter" else "")
    if name == "mindspore.initializer":
        return _initialized(given)
    if package == "builtins":
        return UNKNOWN if given.has_star and last not in ("zip", "range") else _builtin(last, given)
    if package == "math":
        return _MATH.get(last, UNKNOWN)
    if package == "numpy" and last in _ARRAY_MAKERS:
        shape = _empty_shape(given.first) if last in ("zeros", "ones", "empty", "full") else None
        return Values(value._replace(type="ndarray", kind=Kind.OBJECT, shape=shape) for value in _with_dtype(given))
    if name == "collections.OrderedDict":
        return _builtin("dict", given)
    return _operation(catalog.find(name), name, given, is_configured) if framework.operation(name) else UNKNOWN


def method(receiver: Values, name: str, given: Given) -> Values:
    """The result of a method of a Tensor, a container or a string."""
    return join(_method(value, name, given) for value in receiver)


def _method(receiver: Value, name: str, given: Given) -> Values:
    if receiver.kind is Kind.TENSOR:
        if name in ("asnumpy", "numpy"):
            return ARRAY
        operands = given.after(receiver)
        api = catalog.method("Tensor", name)
        return _operation(api, f"mindspore.ops.{name}", operands).resting_on(receiver.basis) if api else UNKNOWN
    if receiver.type == "ndarray" and name == "astype":
        return function("numpy.array", given)
    if receiver.type == "ndarray" and name == "reshape":
        return Values([receiver._replace(shape=None)])
    if receiver.kind in (Kind.SEQUENCE, Kind.DICT):
        return _container_method(receiver, name, given)
    if receiver.kind is Kind.STRING:
        return listed(catalog.method("str", name)).resting_on(receiver.basis)
    return NOTHING if receiver.kind in (Kind.NONE, *NUMBERS) and catalog.method("Tensor", name) else UNKNOWN


def _container_method(container: Value, name: str, given: Given) -> Values:
    match name:
        case "get":
            return join([container.item(), *(given.positional[1:] or [NONE])])
        case "pop" | "setdefault":
            return join([container.item(), *given.positional[1:]])
        case "copy":
            return Values([container])
        case "keys":
            return sequence(Values([container]).items, "iterator").resting_on(container.basis)
        case "values":
            return sequence(container.item(), "iterator").resting_on(container.basis)
        case "items":
            pair = display([Values([container]).items, container.item()])
            return sequence(pair, "iterator").resting_on(container.basis)
    return INT if name in ("index", "count") else UNKNOWN


def _builtin(name: str, given: Given) -> Values:
    if name in _SIMPLE_BUILTINS:
        return _SIMPLE_BUILTINS[name]
    if name == "range":
        return sequence(INT, "range")
    first = given.first
    match name:
        case "len" if first.length is None:
            return INT
        case "len":
            return Values([Value(Kind.INT, first.length, detail_basis=first.detail_basis)])
        case "int" | "float" | "bool":
            is_same = first.are(*(value.kind for value in _CONVERSIONS[name]))
            return Values(value._replace(basis=PROVED) for value in first) if is_same else _CONVERSIONS[name]
        case "list" | "tuple" if not given.positional:
            return display([], name)
        case "list" | "tuple" | "sorted":
            return sequence(first.items, "tuple" if name == "tuple" else "list")
        case "reversed" | "iter":
            return sequence(first.items, "iterator")
        case "enumerate":
            return sequence(display([INT, first.items]), "iterator")
        case "zip":
            return sequence(UNKNOWN if given.has_star else display([each.items for each in given.all]), "iterator")
        case "next":
            return join([first.items, *given.positional[1:]])
        case "dict":
            copied = [each.indexed if each.are(Kind.DICT) else UNKNOWN for each in given.positional]
            return mapping(join([*copied, *given.named.values()]))
        case "abs":
            return Values(value._replace(constant=None) for value in first)
        case "min" | "max":
            candidates = [first.items] if len(given.positional) == 1 else given.positional
            found = join([*candidates, given.named.get("default", NOTHING)])
            return join([value._replace(constant=None)] for value in found)
        case "sum":
            return _sum(first, next(iter(given.all[1:]), INT))
    return UNKNOWN


def _sum(terms: Values, start: Values) -> Values:
    once = operators.arithmetic(ast.Add(), start, terms.items)
    total = join([once, operators.arithmetic(ast.Add(), once, terms.items)])
    # Of no terms it is the start, which for a list of Tensors is the int 0.
    is_filled = terms.is_tensor or (bool(terms.length) and terms.detail_basis == PROVED)
    return join([value._replace(constant=None, parts=None)] for value in join([total, NOTHING if is_filled else start]))


def listed(api: catalog.Api | None) -> Values:
    if api and api.result in ("tuple", "list"):
        return sequence(_RESULTS.get(api.items, UNKNOWN), api.result)
    return _RESULTS.get(api.result, UNKNOWN) if api else UNKNOWN


def _operation(api: catalog.Api | None, name: str, given: Given, is_configured: bool = False) -> Values:
    operation = framework.operation(name)
    if operation in HAND_BACK:
        return given.first
    if operation in ("shape", "dtype"):
        return attribute(given.first, operation) or NOTHING
    is_alone = given.count == 1 and not given.has_star and not is_configured
    found = TENSOR if api and is_alone and api.shape else listed(api)
    if found == UNKNOWN and not GIVE_PYTHON.fullmatch(operation):
        return TENSOR.resting_on(assumed(f"`{name.rpartition('.')[2]}` gives a Tensor"))
    if found != TENSOR or not api:
        return found
    if "dtype" in given.keywords or (operation in _GIVEN_DTYPE and not is_alone):
        keeps_shape = operation in ("astype", "cast", "to", "type")
        return _with_dtype(given, given.first if keeps_shape else UNKNOWN)
    shape_rule = api.shape if is_alone else ""
    dtype_rule = "same" if operation in RESHAPES else "bool" if operation.startswith("logical") else ""
    if api.dtype and not (dtype_rule or given.has_star or is_configured) and all(map(_is_option, given.all[1:])):
        dtype_rule = api.dtype
    if not (dtype_rule or shape_rule):
        return TENSOR
    return join([_like(value, dtype_rule, shape_rule)] for value in given.first)


def _is_option(values: Values) -> bool:
    """Whether an argument is an axis or a flag, which has no say in the dtype."""
    return values.are(Kind.INT, Kind.BOOL, Kind.NONE, Kind.SEQUENCE) and values.basis == PROVED


def _like(operand: Value, dtype_rule: str, shape_rule: str) -> Value:
    """A Tensor whose dtype and shape follow those of an operand, as the catalog says."""
    own = operand.dtype if operand.kind is Kind.TENSOR else ""
    dtype = {"same": own, "float": own if own in FLOAT_DTYPES else "", "bool": "bool_"}.get(dtype_rule, "")
    shape = {"same": operand.shape, "scalar": ()}.get(shape_rule)
    borrows = (dtype and dtype_rule != "bool") or (shape is not None and shape_rule == "same")
    return Value(Kind.TENSOR, dtype=dtype, shape=shape, detail_basis=operand.detail_basis if borrows else PROVED)


def _with_dtype(given: Given, shaped: Values = UNKNOWN) -> Values:
    """A Tensor of the dtype that is among the arguments."""
    dtypes = next((each for each in given.all if any(value.type == "dtype" for value in each)), UNKNOWN)
    shape = shaped.shape if shaped.detail_basis == PROVED else None
    named = [(each.dtype if each.type == "dtype" else "", each.detail_basis) for each in dtypes]
    return join([Value(Kind.TENSOR, dtype=dtype, shape=shape, detail_basis=basis)] for dtype, basis in named)


def _tensor(given: Given, type: str) -> Values:
    data = given.first
    if not data:
        return NOTHING
    if not type and (given.count != 1 or given.has_star):
        shaped = Values([Value(Kind.TENSOR, shape=_shape_of(data))])
        return _with_dtype(given, shaped)
    leaves = data
    while leaves.are(Kind.SEQUENCE):
        leaves = leaves.items
    dtypes = {Kind.INT: "int64", Kind.FLOAT: "float32", Kind.BOOL: "bool_"}
    found = {
        each.dtype if each.kind is Kind.TENSOR or each.type == "ndarray" else dtypes.get(each.kind) for each in leaves
    }
    dtype = (found.pop() or "") if len(found) == 1 else ""
    details = min(leaves.basis, leaves.detail_basis)
    return Values([Value(Kind.TENSOR, dtype=dtype, shape=_shape_of(data), type=type, detail_basis=details)])


def _initialized(given: Given) -> Values:
    """`initializer` hands a Tensor back as it is, whatever dtype is asked for."""
    if given.has_star or not given.first.are(Kind.STRING, *NUMBERS) or given.first.basis != PROVED:
        return TENSOR
    has_dtype = "dtype" in given.keywords or len(given.positional) > 2
    return _with_dtype(given) if has_dtype else of_kind(Kind.TENSOR, dtype="float32")


def _empty_shape(sizes: Values) -> Shape | None:
    """The shape of a new array, if it has no items. Others are left open, since NumPy can reshape them in place."""
    match list(sizes):
        case [Value(parts=tuple(parts))] if sizes.detail_basis == PROVED:
            shape = tuple(int(each.constants[0]) if len(each) == len(each.constants) == 1 else None for each in parts)
            return shape if 0 in shape else None
    return None


def _shape_of(data: Values) -> Shape | None:
    if min(data.basis, data.detail_basis) != PROVED:
        return None
    if data.are(*NUMBERS, Kind.BOOL):
        return ()
    if data.are(Kind.SEQUENCE) and data.items:
        inner = _shape_of(data.items)
        return None if inner is None else (data.length, *inner)
    return data.shape
