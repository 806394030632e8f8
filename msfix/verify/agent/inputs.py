"""Values that are put aside, and later handed to generated code."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import mindspore
import numpy

from .values import as_array, is_tensor

MAX_BYTES = 256 << 20
MAX_TENSOR_BYTES = 4 << 20
MIN_TENSOR_BYTES = 64
MAX_ITEMS = 256
MAX_DEPTH = 6


class Stored(NamedTuple):
    """A Tensor. Of a large one only the first values are kept, and repeated to fill its shape."""

    head: bytes
    array_type: str
    shape: tuple[int, ...]
    is_bfloat: bool

    def tensor(self) -> Any:
        array = numpy.resize(numpy.frombuffer(self.head, self.array_type), self.shape).copy()
        return mindspore.Tensor(array, mindspore.bfloat16 if self.is_bfloat else None)


class Shelf:
    """Copies values, with a `Stored` for each Tensor. The fuller it gets, the less it keeps of each."""

    def __init__(self, is_bounded: bool = True) -> None:
        self.room = MAX_BYTES
        self._is_bounded = is_bounded
        self._heads: dict[bytes, bytes] = {}

    def put(self, value: Any, depth: int = 0) -> Any:
        if is_tensor(value) and not isinstance(value, mindspore.Parameter):
            return self.store(value)
        if type(value) not in (tuple, list, dict) or len(value) > MAX_ITEMS or depth > MAX_DEPTH:
            return Opaque(value) if not is_literal(value) else value
        if isinstance(value, dict):
            return {key: self.put(item, depth + 1) for key, item in value.items()}
        return type(value)(self.put(item, depth + 1) for item in value)

    def store(self, tensor: Any) -> Stored:
        array = as_array(tensor)
        most = max(MIN_TENSOR_BYTES, min(MAX_TENSOR_BYTES, self.room // 16)) if self._is_bounded else array.nbytes
        head = array.ravel()[: most // array.itemsize].tobytes()
        if head not in self._heads:
            self._heads[head] = head
            self.room -= len(head)
        return Stored(self._heads[head], array.dtype.str, array.shape, str(tensor.dtype) == "BFloat16")


class Opaque(NamedTuple):
    """An object that is kept as it is."""

    value: Any


class Inputs:
    """Spells values from a shelf. Tensors become a graph's inputs, and other objects become globals."""

    def __init__(self, prefix: str) -> None:
        self._prefix = prefix
        self.tensors: list[Stored] = []
        # For each of those, the expression by which the user knows it.
        self.labels: list[str] = []
        self.objects: dict[str, Any] = {}

    @property
    def parameters(self) -> list[str]:
        return [f"msfix_input_{number}" for number in range(len(self.tensors))]

    def spell(self, value: Any, label: str) -> str:
        if isinstance(value, Stored):
            self.tensors.append(value)
            self.labels.append(label)
            return self.parameters[-1]
        if isinstance(value, dict):
            keys = {key: repr(key) if is_literal(key) else self.spell(Opaque(key), "") for key in value}
            return "{" + "".join(f"{keys[key]}: {self.spell(value[key], f'{label}[{key!r}]')}, " for key in value) + "}"
        if isinstance(value, Opaque):
            name = f"{self._prefix}_object_{len(self.objects)}"
            self.objects[name] = value.value
            return name
        if isinstance(value, (tuple, list)):
            items = "".join(self.spell(item, f"{label}[{index}]") + ", " for index, item in enumerate(value))
            return f"[{items}]" if isinstance(value, list) else f"({items})"
        return repr(value)

    def fit(self, other: Inputs) -> bool:
        """Whether one compiled graph serves both."""
        layouts = [[each[1:] for each in inputs.tensors] for inputs in (self, other)]
        identities = [[_identity(each) for each in inputs.objects.values()] for inputs in (self, other)]
        return layouts[0] == layouts[1] and identities[0] == identities[1]


def is_literal(value: Any) -> bool:
    return type(value) in (bool, int, str, type(None)) or (type(value) is float and math.isfinite(value))


def _identity(value: Any) -> object:
    return value if type(value) is float else id(value)
