"""The places in MindSpore, from 1.9 on, at which a run is steered and watched."""

from __future__ import annotations

import functools
import random
import sys
from typing import Any, Callable

import mindspore
import numpy
from mindspore.ops.composite import base as composite

_set_context = mindspore.context.set_context
_api = sys.modules[mindspore.jit.__module__ if hasattr(mindspore, "jit") else mindspore.ms_function.__module__]

# The classes whose instances compile a Cell, compile and run a function, and make a gradient function.
CELL_EXECUTOR = _api._CellGraphExecutor
FUNCTION_EXECUTOR = getattr(_api, "_JitExecutor", None) or _api._MindsporeFunctionExecutor
GRADIENT_MAKERS = (composite.GradOperation, composite._Grad)
GraphCell = mindspore.nn.GraphCell
export, load = mindspore.export, mindspore.load


def set_mode(mode: str) -> None:
    _set_context(mode=mindspore.context.GRAPH_MODE if mode == "graph" else mindspore.context.PYNATIVE_MODE)


def hold_mode(mode: str) -> None:
    """Set the mode, and keep the script from setting another."""

    def set_context(**options: Any) -> None:
        options.pop("mode", None)
        _set_context(**options)

    set_mode(mode)
    replace(_set_context, set_context)


def seed_python() -> None:
    random.seed(1)
    numpy.random.seed(1)


def replace(old: Any, new: Any) -> None:
    """Put something else under each name by which MindSpore offers a function or a class."""
    names = ("", ".context", ".common", ".common.api", ".nn", ".train", ".train.serialization")
    for module in filter(None, (sys.modules.get("mindspore" + name) for name in names)):
        vars(module).update({name: new for name, value in vars(module).items() if value is old})


def around(owner: type, name: str, advice: Callable[..., Any]) -> Callable[[], None]:
    """Have a method call `advice(method, self, ...)`. Returns the function that undoes this."""
    method = getattr(owner, name)

    @functools.wraps(method)
    def advised(*args: Any, **options: Any) -> Any:
        return advice(method, *args, **options)

    setattr(owner, name, advised)
    return lambda: setattr(owner, name, method)
