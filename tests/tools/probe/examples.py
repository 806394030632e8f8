"""Runs the example in each docstring, to learn valid arguments and what the call gives and changes."""

import ast
import doctest
import inspect
from contextlib import suppress

import mindspore
import numpy as np
from mindspore import Tensor, nn, ops

from tables import documentation

SKIPPED_CALLS = ("set_context", "set_device", "init", "print")
# Some examples work on whole pictures, which would take minutes.
LARGE_SIDE, SMALL_SIDE = 256, 16


class Reached(BaseException):
    """Carries the example's call of the name in question."""


class _ReportCalls(ast.NodeTransformer):
    def visit_Call(self, call):
        self.generic_visit(call)
        if isinstance(call.func, ast.Name) and call.func.id == "super":
            return call
        return ast.Call(ast.Name("_call", ast.Load()), [call.func, *call.args], call.keywords)


def example_call(name, member):
    """The function, arguments and keywords of the example's call. A method gets its Tensor as the first argument."""
    owner, _, last = name.rpartition(".")
    source = "".join(each.source for each in doctest.DocTestParser().get_examples(documentation(member)))
    stand_in = owner == "mindspore.Tensor" and f".{last}(" not in source

    def call(function, /, *args, **keywords):
        called = getattr(function, "__name__", "")
        receiver = getattr(function, "__self__", None)
        if owner == "mindspore.Tensor":
            if called == last and isinstance(receiver, Tensor):
                raise Reached(member, (receiver, *args), keywords)
            is_twin = called == last or (stand_in and f"{called}`" in inspect.getdoc(member))
            if is_twin and args and isinstance(args[0], Tensor):
                raise Reached(member, args, keywords)
        elif inspect.isclass(member):
            if type(function) is member:
                raise Reached(function, args, keywords)
        elif function is member or (isinstance(member, ops.Primitive) and type(function) is type(member)):
            raise Reached(member, args, keywords)
        if function is np.ones and isinstance(args[0], (list, tuple)):
            args = ([SMALL_SIDE if size > LARGE_SIDE else size for size in args[0]], *args[1:])
        return None if called in SKIPPED_CALLS else function(*args, **keywords)

    tree = ast.fix_missing_locations(_ReportCalls().visit(ast.parse(source)))
    names = {"_call": call, "np": np, "ops": ops, "nn": nn, "Tensor": Tensor, "mindspore": mindspore, "ms": mindspore}
    try:
        exec(compile(tree, name, "exec"), names)
    except Reached as reached:
        return reached.args
    return None


def plain(value):
    """A value as JSON can hold it and `same` can compare it."""
    if isinstance(value, (tuple, list)):
        return [plain(each) for each in value]
    if isinstance(value, dict):
        return {str(key): plain(each) for key, each in value.items()}
    if isinstance(value, (Tensor, np.ndarray, np.generic)):
        array = value.asnumpy() if isinstance(value, Tensor) else value
        return np.array(array)
    return value


def same(first, second):
    """Whether two plain values agree. A Python number equals a Tensor of no axes that holds it."""
    if isinstance(first, list) or isinstance(second, list):
        return type(first) is type(second) and len(first) == len(second) and all(map(same, first, second))
    if isinstance(first, dict) and isinstance(second, dict):
        return list(first) == list(second) and all(same(first[key], second[key]) for key in first)
    if not all(isinstance(each, (np.ndarray, int, float)) for each in (first, second)):
        return type(first) is type(second) and str(first) == str(second)
    return np.shape(first) == np.shape(second) and np.allclose(first, second, rtol=1e-2, atol=1e-4, equal_nan=True)


def kind(value):
    if isinstance(value, Tensor):
        return "Tensor"
    kinds = (bool, int, float, str, tuple, list, dict)
    return "None" if value is None else next((each.__name__ for each in kinds if isinstance(value, each)), "")


def observe(name, member):
    """Make the example's call, or else a likely one. What is left out of the answer could not be observed."""
    with suppress(Exception):
        return _observe(*example_call(name, member))
    if inspect.isclass(member):
        return {}
    x, y = _sample("float32", (3, 3)), _sample("float32", (3, 3)) + 1
    for args in ((x,), (x, y), (x, 0.2, 0.6), (x > 0.4, x, y), (x, x > 0.4, y), ((x, y),), (x, 1), (x, 1, 1)):
        with suppress(Exception):
            return _observe(member, args, {})
    return {}


def _observe(function, args, keywords):
    state = [args, keywords, list(function.set_train().get_parameters()) if isinstance(function, nn.Cell) else []]
    before = plain(state)
    result = function(*args, **keywords)
    first = plain(result)
    if any(callable(each) and not isinstance(each, Tensor) for each in (*args, result)):
        return {}
    changes = not same(before, plain(state))
    varies = not same(first, plain(function(*args, **keywords)))
    found = {"effect": "writes" if changes else "random" if varies else "pure", "result": kind(result)}
    if isinstance(result, (tuple, list)) and len({kind(each) for each in result}) == 1:
        found["items"] = kind(result[0])
    if isinstance(function, nn.Cell):
        return found
    return {**_observe_alone(function), **found, "no_gradient": _lacks_gradient(function, args, keywords)}


def _sample(dtype, shape=(2, 3, 4)):
    return Tensor((np.arange(np.prod(shape)).reshape(shape) % 5 * 0.2 + 0.1).astype(dtype))


def _observe_alone(function):
    """What a function gives for nothing but a Tensor, over several shapes and dtypes."""
    try:
        pairs = [(each, function(each)) for each in (_sample("float32"), _sample("float32", (1, 5)))]
        operand = _sample("float32")
        first, second = plain(function(operand)), plain(function(operand))
    except Exception:
        return {}
    changes = not same(plain(operand), plain(_sample("float32")))
    found = {
        "effect": "writes" if changes else "pure" if same(first, second) else "random",
        "result": kind(pairs[0][1]),
    }
    if found["result"] != "Tensor":
        return found
    if all(result.shape == given.shape for given, result in pairs):
        found["shape"] = "same"
    elif all(result.shape == () for _, result in pairs):
        found["shape"] = "scalar"
    given = {dtype: _dtype_for(function, dtype) for dtype in ("float32", "float16", "int32", "bool")}
    kept = {dtype for dtype, result in given.items() if result in (dtype, None)}
    if set(given.values()) <= {"bool", None}:
        found["dtype"] = "bool"
    elif given["float16"] and kept >= {"float32", "float16"}:
        found["dtype"] = "same" if len(kept) == len(given) and given["int32"] else "float"
    return found


def _dtype_for(function, dtype):
    try:
        return str(function(_sample(dtype)).asnumpy().dtype)
    except Exception:
        return None


def _lacks_gradient(function, args, keywords):
    """Most gradients are registered in C++, where no table can be read. A missing one has a message of its own."""
    floats = [index for index, each in enumerate(args) if isinstance(each, Tensor) and "loat" in str(each.dtype)]
    if not floats:
        return False

    def of_last_float(value):
        return function(*args[: floats[-1]], value, *args[floats[-1] + 1 :], **keywords)

    try:
        plain(ops.GradOperation()(of_last_float)(args[floats[-1]]))
    except Exception as error:
        return "bprop not defined" in str(error)
    return False
