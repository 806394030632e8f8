"""Makes the same call in PyNative mode and in graph mode, and says whether it works, fails or differs."""

import ast
import copy
import importlib.util
import itertools
import os
import re
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import mindspore
import numpy as np
from mindspore import Tensor, ops

import examples
import python_samples
import tables
from examples import kind, plain, same

NETWORK = """\
from mindspore import Tensor, nn, ops


class Probe(nn.Cell):
    def construct(self, {inputs}):
        {body}
"""
# Values that show more than an option's default does.
TELLING_VALUES = {"axis": 0, "dim": 0, "keepdims": True, "keepdim": True, "keep_dims": True, "descending": True}
_numbers = itertools.count()


def in_graph(statements, names):
    """Run statements as the body of a network. The Tensors among `names` are its inputs, and the rest its globals."""
    inputs = {name: Tensor(value.asnumpy().copy()) for name, value in names.items() if isinstance(value, Tensor)}
    path = Path(f"probe_{os.getpid()}_{next(_numbers)}.py").resolve()
    path.write_text(NETWORK.format(inputs=", ".join(inputs), body="\n        ".join(statements)))
    spec = importlib.util.spec_from_file_location(path.stem, path)
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    vars(module).update(names)
    mindspore.set_context(mode=mindspore.GRAPH_MODE)
    try:
        return plain(module.Probe()(*inputs.values()))
    finally:
        mindspore.set_context(mode=mindspore.PYNATIVE_MODE)
        path.unlink()


def eagerly(expression, names):
    fresh = {
        name: Tensor(value.asnumpy().copy()) if isinstance(value, Tensor) else value for name, value in names.items()
    }
    return eval(expression, {"ops": ops, "Tensor": Tensor, **fresh})


def verdict(statements, names, expected):
    try:
        found = in_graph(statements, names)
    except Exception as error:
        return f"fails: {type(error).__name__}: {' '.join(str(error).split())[:200]}"
    if same(expected, found):
        return "works"
    return "first" if isinstance(expected, list) and expected and same(expected[0], found) else "differs"


class Call(NamedTuple):
    method: str
    arguments: list
    expected: object
    # False for a random result, which cannot be compared.
    is_steady: bool

    @property
    def as_method(self):
        return f"x.{self.method}({', '.join(self.arguments)})"

    @property
    def as_function(self):
        return f"ops.{self.method}({', '.join(['x', *self.arguments])})"


def tensor_method(name, member):
    """Map each form of a call, such as "max(_, keepdims=)", to its verdict. Forms that fail eagerly are left out."""
    attempts = (_with_operands(name.rpartition(".")[2], member, *each) for each in _operands(name, member))
    return next(filter(None, attempts), {})


def _with_operands(method, member, receiver, given, named):
    found = {}
    for signature in tables.signatures(member) or [[f"value{index}" for index in range(len(given))]]:
        values = _values(signature, given, named)
        names = {"x": receiver, **{f"{parameter}_": value for parameter, value in values.items()}}
        calls = {}
        for by_position, by_name in _forms(signature, values):
            form = f"{method}({', '.join(['_'] * len(by_position) + [f'{each}=' for each in by_name])})"
            arguments = [f"{each}_" for each in by_position] + [f"{each}={each}_" for each in by_name]
            if form not in found and (call := _try_eagerly(method, arguments, names)):
                calls[form] = call
        # Most methods work in every form, and one graph that shows it costs a fraction of one for each.
        together = f"return ({''.join(call.as_method + ', ' for call in calls.values())})"
        if len(calls) > 1 and verdict([together], names, [call.expected for call in calls.values()]) == "works":
            found.update({form: {"verdict": "works"} for form in calls})
        else:
            found.update({form: _try_in_graph(call, names) for form, call in calls.items()})
    return found


def _try_eagerly(method, arguments, names):
    text = Call(method, arguments, None, True).as_method
    with suppress(Exception):
        result = eagerly(text, names)
        if kind(result) not in ("", "None"):
            return Call(method, arguments, plain(result), same(plain(result), plain(eagerly(text, names))))
    return None


def _try_in_graph(call, names):
    """The verdict, and for a call that does not work whether the function of the same name can stand in."""
    found = verdict([f"return {call.as_method}"], names, call.expected)
    if found == "works" or not call.is_steady:
        return {"verdict": found if found.startswith("fails") else "works"}
    with suppress(Exception):
        other = plain(eagerly(call.as_function, names))
        if same(call.expected, other) and _dtypes(call.expected) == _dtypes(other):
            stands_in = verdict([f"return {call.as_function}"], names, call.expected) == "works"
            return {"verdict": found, "function": stands_in}
    return {"verdict": found}


def _dtypes(value):
    return list(map(_dtypes, value)) if isinstance(value, list) else getattr(value, "dtype", None)


def _operands(name, member):
    """The receiver, arguments and keywords of the example, and then likely ones for where those do not work."""
    with suppress(Exception):
        _, (receiver, *given), named = examples.example_call(name, member)
        yield receiver, given, named
    matrix = Tensor(np.array([[0.9, 0.2, 0.4], [0.3, 0.8, 0.1], [0.5, 0.6, 0.7]], np.float32))
    for given in ([], [matrix], [Tensor(matrix.asnumpy() > 0.4), matrix], [2]):
        yield matrix, given, {}


def _values(signature, given, named):
    """A value for each parameter that has a telling one, one in the example, or a default."""
    values = {}
    for parameter in signature:
        name, _, default = parameter.partition("=")
        with suppress(ValueError, SyntaxError):
            values[name] = ast.literal_eval(default)
        if name in TELLING_VALUES:
            values[name] = TELLING_VALUES[name]
    names = [parameter.partition("=")[0] for parameter in signature]
    if any(name.startswith("*") and name != "*" for name in names[:1]):
        return {f"value{index}": value for index, value in enumerate(given)}
    return {
        **values,
        **{name: value for name, value in {**dict(zip(names, given)), **named}.items() if value is not None},
    }


def _forms(signature, values):
    """Yield the parameters to pass by position and by name: every count of the first, and each keyword."""
    if "value0" in values:
        yield list(values), []
        return
    names = [each.partition("=")[0] for each in signature]
    positional = list(itertools.takewhile(lambda name: name in values, names))
    required = [each for each in signature if "=" not in each and not each.startswith("*")]
    if not set(required) <= set(positional):
        return
    for count in range(len(required), len(positional) + 1):
        yield positional[:count], []
    for index, name in enumerate(names):
        if name in required:
            yield required[:index], required[index:]
        elif name in values:
            yield required, [name]
            if len(required) < min(index, len(positional)):
                yield positional[: len(required) + 1], [name]


def python_call(call):
    """What a call of a builtin or of a container's method gives and changes, and its verdict."""
    tensors = {"scalar": Tensor(np.float32(1.5)), "vector": Tensor(np.array([2, 0.5, 1], np.float32))}
    used = [name for name in python_samples.OPERANDS if name not in tensors and re.search(rf"\b{name}\b", call)]
    setup = [f"{name} = {python_samples.OPERANDS[name]}" for name in used]
    names = dict(tensors)
    exec("\n".join(setup), names)
    before = copy.deepcopy(plain([names[name] for name in used]))
    try:
        result = eval(call, {"Tensor": Tensor, **names})
    except Exception:
        return None
    changes = not same(before, plain([names[name] for name in used]))
    # The network returns only what every version can return: a tuple, number or Tensor.
    if changes:
        reading = f"[{used[0]}[key] for key in {used[0]}.keys()]" if isinstance(names[used[0]], dict) else used[0]
        statements = [call if result is None else f"taken = {call}"]
        value = f"(len({used[0]}), {reading})" if names[used[0]] else f"len({used[0]})"
    else:
        used_at_once = isinstance(result, slice)
        statements = [f"seen = vector[{call}]"] if used_at_once else [f"result = {call}", *_reading_of(result)]
        value = "seen"
        exec("\n".join(statements), {"Tensor": Tensor, **names}, names)
    expected = plain(eval(value, names))
    outcome = verdict([*setup, *statements, f"return scalar, {value}"], tensors, [plain(tensors["scalar"]), expected])
    return {"verdict": outcome, "effect": "writes" if changes else "pure", "result": kind(result)}


def _reading_of(result):
    """Statements that show `result` in the variable `seen`, in the way that such a value is most often used."""
    if isinstance(result, type):
        return ["seen = result == int"]
    if isinstance(result, str):
        return [f"seen = result == {result!r}"]
    if not isinstance(result, Iterable) or isinstance(result, Tensor):
        return ["seen = result"]
    items = list(result.values() if isinstance(result, dict) else result)
    if not items:
        return ["seen = len(result)"]
    if isinstance(result, dict):
        return [f"seen = result[{next(iter(result))!r}]"]
    item = {tuple: "{}[-1]", str: "(1 if {} == 'a' else 2)"}.get(type(items[0]), "{}")
    if isinstance(result, (list, tuple)):
        return [f"seen = scalar * {item.format('result[0]')} + {item.format('result[-1]')}"]
    return ["seen = scalar", "for each in result:", f"    seen = seen * 3 + {item.format('each')}"]
