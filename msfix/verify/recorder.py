"""Runs in the user's interpreter: executes a script in one mode and records what its networks compute.

usage: recorder.py {pynative|graph} OUTPUT SCRIPT

It needs only MindSpore and NumPy, on Python 3.7 and later. Calls are watched through a profile hook, because a
wrapper around a Cell or a gradient function would itself be compiled.
"""

from __future__ import annotations

import builtins
import io
import os
import pickle
import random
import runpy
import shutil
import sys
from types import FrameType
from typing import Any, Callable

import mindspore
import numpy

MAX_CALLS = 200
GRAPH_FUNCTIONS = ("after_grad", "staging_specialize")


def plain(value: Any) -> Any:
    """A value as lists, dicts, arrays and Python scalars."""
    if isinstance(value, (tuple, list)):
        return [plain(item) for item in value]
    if isinstance(value, dict):
        return {str(key): plain(item) for key, item in value.items()}
    if hasattr(value, "asnumpy"):
        return numpy.array(value.asnumpy())
    return value if isinstance(value, (bool, int, float, str, type(None), numpy.ndarray)) else type(value).__name__


class Watcher:
    """Notes the result of each outermost Cell, gradient function or jit function, and each Parameter made outside."""

    def __init__(self) -> None:
        self.calls: list[tuple[str, Any]] = []
        self.parameters: list[Any] = []
        self.jitted: set[object] = set()
        self.outermost: FrameType | None = None
        self.label = ""
        self.home = os.path.dirname(mindspore.__file__)

    def __call__(self, frame: FrameType, event: str, result: Any) -> None:
        if event == "call" and not self.outermost:
            self.label = self.label_of(frame)
            self.outermost = frame if self.label else None
        elif event == "return" and frame is self.outermost:
            self.outermost = None
            if len(self.calls) < MAX_CALLS:
                self.calls.append((self.label, plain(result)))
        elif event == "return" and not self.outermost and frame.f_code is mindspore.Parameter.__init__.__code__:
            self.parameters.append(frame.f_locals["self"])

    def label_of(self, frame: FrameType) -> str:
        code = frame.f_code
        if code in self.jitted:
            return code.co_name
        if code.co_name in GRAPH_FUNCTIONS and code.co_filename.startswith(self.home):
            return "a gradient function" if code.co_name == "after_grad" else "a compiled function"
        receiver = frame.f_locals.get("self") if code.co_name == "__call__" else None
        return type(receiver).__name__ if isinstance(receiver, mindspore.nn.Cell) else ""

    def eager_jit(self, fn: Any = None, *args: Any, **options: Any) -> Any:
        """Stands in for `jit`, which compiles even in PyNative mode."""
        if fn is None:
            return self.eager_jit
        self.jitted.add(getattr(fn, "__code__", None))
        return fn


def hold_mode(mode: int) -> None:
    """Set the mode, and keep the script from setting another."""
    original = mindspore.context.set_context

    def set_context(**options: Any) -> None:
        original(**dict(options, mode=mode))

    set_context()
    mindspore.set_context = mindspore.context.set_context = set_context


def guard_links() -> None:
    """Data files here are links to the user's own. Give a file a private copy before anything changes it."""
    scratch = os.environ["MSFIX_SCRATCH"]

    def guarded(function: Callable[..., Any], changes: Callable[..., Any]) -> Callable[..., Any]:
        def call(file: Any, *args: Any, **options: Any) -> Any:
            path = os.path.abspath(file) if isinstance(file, (str, os.PathLike)) else ""
            is_ours = path.startswith(scratch) and os.path.isfile(path) and changes(*args, **options)
            if is_ours and (os.path.islink(path) or os.stat(path).st_nlink > 1):
                os.replace(shutil.copy(path, path + ".private"), path)
            return function(file, *args, **options)

        return call

    builtins.open = io.open = guarded(io.open, lambda mode="r", *_, **__: set(mode) & set("wa+"))
    os.open = guarded(os.open, lambda flags, *_, **__: flags & (os.O_WRONLY | os.O_RDWR))
    os.chmod = guarded(os.chmod, lambda *_, **__: True)


def main(mode: str, output: str, script: str) -> None:
    watcher = Watcher()
    open(output, "wb").close()
    hold_mode(mindspore.context.GRAPH_MODE if mode == "graph" else mindspore.context.PYNATIVE_MODE)
    for module in (mindspore, mindspore.common, mindspore.common.api) if mode == "pynative" else ():
        vars(module).update({name: watcher.eager_jit for name in ("jit", "ms_function") if hasattr(module, name)})
    guard_links()
    for seed in (random.seed, numpy.random.seed, mindspore.set_seed):
        seed(1)
    sys.argv, sys.path[0] = [script], os.path.dirname(script)
    sys.setprofile(watcher)
    try:
        runpy.run_path(script, run_name="__main__")
    except SystemExit as exit:
        if exit.code:
            raise
    finally:
        sys.setprofile(None)
    parameters = [(each.name, plain(each)) for each in watcher.parameters]
    files = [
        script,
        *(str(vars(module).get("__file__")) for module in list(sys.modules.values()) if hasattr(module, "__dict__")),
    ]
    with open(output, "wb") as file:
        pickle.dump({"calls": watcher.calls, "parameters": parameters, "files": files}, file, protocol=4)


if __name__ == "__main__":
    main(*sys.argv[1:])
