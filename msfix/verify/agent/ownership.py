"""Telling the user's code from the framework's and from other libraries'."""

from __future__ import annotations

import functools
import inspect
import os
from types import FrameType

import mindspore

# The compiler reads none of these: it calls them, or never meets them.
NEVER_COMPILED = {"__init__", "__post_init__", "__new__", "__getattr__", "__getattribute__", "__setattr__", "__del__"}

CELL_METHODS = {name for name in vars(mindspore.nn.Cell) if "construct" not in name} - {"bprop"}


class Ownership:
    """The user's code is what lies in `folders`, and any other package in which a `construct` runs."""

    def __init__(self, folders: list[str]) -> None:
        self._folders = [os.path.join(os.path.realpath(each), "") for each in folders]
        self._packages: set[str] = set()
        self._files: dict[str, bool] = {}

    def owns(self, frame: FrameType) -> bool:
        package = _package(frame)
        if package in ("mindspore", __package__) or (frame.f_code.co_name == "__call__" and _is_cell_method(frame)):
            return False
        if frame.f_code.co_name == "construct":
            self._packages.add(package)
        return package in self._packages or self.owns_file(frame.f_code.co_filename)

    def owns_file(self, path: str) -> bool:
        if path not in self._files:
            real = os.path.realpath(path)
            inner_parts = [real[len(folder) :] for folder in self._folders if real.startswith(folder)]
            self._files[path] = os.path.isfile(real) and any("-packages" + os.sep not in each for each in inner_parts)
        return self._files[path]


def is_plain_function(frame: FrameType) -> bool:
    """Whether the frame is that of a `def` which runs to its end in one go."""
    code = frame.f_code
    flags = code.co_flags & (inspect.CO_OPTIMIZED | inspect.CO_GENERATOR | inspect.CO_COROUTINE)
    return flags == inspect.CO_OPTIMIZED and not code.co_name.startswith("<")


def runs_in_python(frame: FrameType) -> bool:
    """Whether graph mode leaves this call, and all below it, to Python: a constructor, an import or a constexpr.

    So it does with an inherited property, and with an overridden method of Cell that MindSpore calls for itself.
    """
    name = frame.f_code.co_name
    if name == "__call__":
        return isinstance(frame.f_locals.get("self"), mindspore.ops.Primitive)
    is_primitive_call = frame.f_code is getattr(mindspore.ops.Primitive.__call__, "__code__", None)
    if name in NEVER_COMPILED or name == "_find_and_load" or is_primitive_call:
        return True
    if not frame.f_code.co_argcount or _package(frame) in ("mindspore", __package__):
        return False
    owner: type = type(frame.f_locals.get(frame.f_code.co_varnames[0]))
    if frame.f_back and _package(frame.f_back) == "mindspore" and frame.f_code in _replaced_cell_methods(owner):
        return True
    return name not in vars(owner) and isinstance(getattr(owner, name, None), property)


@functools.lru_cache(maxsize=None)
def _replaced_cell_methods(owner: type) -> frozenset[object]:
    names = CELL_METHODS if issubclass(owner, mindspore.nn.Cell) else ()
    return frozenset(getattr(getattr(owner, name, None), "__code__", None) for name in names)


def _is_cell_method(frame: FrameType) -> bool:
    return isinstance(frame.f_locals.get("self"), mindspore.nn.Cell)


def _package(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__")).partition(".")[0]
