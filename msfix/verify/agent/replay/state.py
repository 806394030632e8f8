"""What a statement can change besides its variables: fields, globals, containers and the data of Tensors."""

from __future__ import annotations

import functools
from types import FunctionType, MethodType, ModuleType
from typing import Any, Callable, Iterable, Iterator, Mapping

import mindspore
import numpy

from ..inputs import MAX_ITEMS, is_literal
from ..values import as_array, is_tensor

MAX_OBJECTS = 20_000
# A Cell keeps its layers, Parameters and, in some versions, Tensors in these.
CELL_TABLES = ("_cells", "_params", "_params_list", "_tensor_list", "_buffers")
SMALL_TENSOR = 4096


class Slots:
    """Some of the entries of a dict, as they were."""

    def __init__(self, table: dict[Any, Any], covers: Callable[[Any], bool]) -> None:
        self._table, self._covers = table, covers
        self.entries = {key: value for key, value in dict.items(table) if covers(key)}

    def restore(self) -> None:
        for key in [key for key in self._table if self._covers(key) and key not in self.entries]:
            del self._table[key]
        for key, value in self.entries.items():
            if dict.get(self._table, key, self) is not value:
                self._table[key] = value


class State:
    """All that some named values reach, as it was. `is_complete` copies the data of every Tensor, not only counters."""

    def __init__(self, roots: Iterable[tuple[str, Any]], is_complete: bool) -> None:
        self.roots = list(roots)
        self.parameters: list[Any] = []
        # The numbers, flags and arrays, by the expression that reaches each.
        self.leaves: dict[str, Any] = {}
        self._is_complete = is_complete
        self._slots: list[Slots] = []
        self._lists: list[tuple[list[Any], list[Any]]] = []
        self._tensors: list[tuple[Any, Any]] = []
        seen: set[int] = set()
        queue = list(self.roots)
        for label, value in queue:
            if is_literal(value):
                self.leaves[label] = value
            elif is_tensor(value) or (id(value) not in seen and len(seen) < MAX_OBJECTS):
                queue += self._open(label, value, id(value) in seen)
                seen.add(id(value))

    def restore(self) -> None:
        for slots in self._slots:
            slots.restore()
        for items, before in self._lists:
            items[:] = before
        for tensor, before in self._tensors:
            if not is_same(as_array(tensor), before):
                assign = tensor.set_data if isinstance(tensor, mindspore.Parameter) else tensor.assign_value
                assign(mindspore.Tensor(before.copy(), tensor.dtype))

    def changes(self) -> dict[str, Any]:
        """The leaves that are new, or have another value by now."""
        now = State(self.roots, self._is_complete).leaves
        return {label: value for label, value in now.items() if not is_same(value, self.leaves.get(label, self))}

    def _open(self, label: str, value: Any, is_seen: bool) -> Iterator[tuple[str, Any]]:
        """Note a value's contents, and give those that are to be opened in their turn."""
        if is_tensor(value):
            self._note_tensor(label, value, is_seen)
        elif isinstance(value, Globals):
            yield from self._keep(value.table, value.names.__contains__).items()
        elif isinstance(value, (list, tuple)) and len(value) <= MAX_ITEMS:
            if isinstance(value, list):
                self._lists.append((value, list(value)))
            yield from ((f"{label}[{index}]", item) for index, item in enumerate(value))
        elif isinstance(value, dict) and len(value) <= MAX_ITEMS:
            yield from ((f"{label}[{key!r}]", item) for key, item in self._keep(value, _any_key).items())
        elif isinstance(value, MethodType):
            yield label.rpartition(".")[0] or label, value.__self__
        elif isinstance(value, FunctionType):
            yield from _used_by(value)
        elif isinstance(value, mindspore.nn.Cell):
            for table in CELL_TABLES:
                yield from ((f"{label}.{key}", item) for key, item in vars(value).get(table, {}).items())
            own = _is_training if _is_frameworks(value) else _is_cell_field
            yield from ((f"{label}.{key}", item) for key, item in self._keep(vars(value), own).items())
        elif _is_plain_object(value):
            yield from ((f"{label}.{key}", item) for key, item in self._keep(vars(value), _any_key).items())

    def _keep(self, table: dict[Any, Any], covers: Callable[[Any], bool]) -> Mapping[Any, Any]:
        self._slots.append(Slots(table, covers))
        return self._slots[-1].entries

    def _note_tensor(self, label: str, tensor: Any, is_seen: bool) -> None:
        is_weight = isinstance(tensor, mindspore.Parameter) and tensor.requires_grad
        if is_weight and not is_seen:
            self.parameters.append(tensor)
        if self._is_complete or (not is_weight and tensor.size <= SMALL_TENSOR):
            self.leaves[label] = as_array(tensor).copy()
            self._tensors.append((tensor, self.leaves[label]))


class Globals:
    """The globals that some code names."""

    def __init__(self, table: dict[str, Any], names: Iterable[str]) -> None:
        self.table, self.names = table, frozenset(names)


def is_same(one: Any, other: Any) -> bool:
    if isinstance(one, numpy.ndarray) and isinstance(other, numpy.ndarray):
        return bool(one.shape == other.shape and one.tobytes() == other.tobytes())
    return type(one) is type(other) and one == other


def _used_by(function: FunctionType) -> Iterator[tuple[str, Any]]:
    if not str(function.__module__).startswith(("mindspore", "numpy")):
        yield "", Globals(function.__globals__, function.__code__.co_names)
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or ()):
        try:
            yield name, cell.cell_contents
        except ValueError:  # It is not bound yet.
            continue


def _is_frameworks(value: Any) -> bool:
    return str(type(value).__module__).startswith(("mindspore", "msfix_agent"))


def _is_plain_object(value: Any) -> bool:
    """Loggers, files and threads are left alone: they change by themselves."""
    module = str(type(value).__module__).partition(".")[0]
    is_machinery = module in ("logging", "threading", "multiprocessing", "_io", "tqdm")
    has_fields = bool(type(value).__dictoffset__) and not isinstance(value, (type, ModuleType, mindspore.ops.Primitive))
    return has_fields and not is_machinery and not _is_frameworks(value)


def _any_key(_: Any) -> bool:
    return True


def _is_training(name: str) -> bool:
    return name == "training"


def _is_cell_field(name: str) -> bool:
    return name == "training" or name not in _cell_internals()


@functools.lru_cache(maxsize=None)
def _cell_internals() -> frozenset[str]:
    """The attributes that MindSpore gives every Cell, at the start or when it is called or compiled."""
    cell = mindspore.nn.Cell
    methods = [each for each in vars(cell).values() if isinstance(each, FunctionType)]
    codes = [getattr(each, "__wrapped__", each).__code__ for each in methods]
    private = {name for code in codes for name in code.co_names if name.startswith("_")}
    return frozenset({*vars(cell()), *private})
