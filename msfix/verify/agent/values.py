"""Keeping a run's results in a bounded space, and comparing another run's with them."""

from __future__ import annotations

from typing import Any, Iterator, Mapping, NamedTuple

import numpy

MAX_BYTES = 64 << 20
MAX_ARRAY_BYTES = 4 << 20
BLOCKS = 1024


class Array(NamedTuple):
    """A Tensor's values. Of a large one, only the least, the greatest and the mean of each of `blocks` are kept."""

    dtype: str
    shape: tuple[int, ...]
    values: Any
    blocks: int
    # The Parameter whose gradient this is, or "".
    gradient_of: str


def is_tensor(value: Any) -> bool:
    return hasattr(type(value), "asnumpy")


def flattened(value: Any) -> list[Any]:
    """The Tensors in a result, however it is nested."""
    if isinstance(value, (tuple, list, dict)):
        return [each for item in (value.values() if isinstance(value, dict) else value) for each in flattened(item)]
    return [value] if is_tensor(value) else []


def as_array(value: Any) -> Any:
    """A Tensor as a NumPy array, and anything else as it is."""
    if not is_tensor(value):
        return value
    return numpy.asarray((value.float() if str(value.dtype) == "BFloat16" else value).asnumpy())


def summary(array: Any, blocks: int) -> Any:
    """Where all values are within a tolerance of another array's, so are these. They never show a false difference."""
    parts = numpy.array_split(array.ravel(), blocks)
    wide = complex if array.dtype.kind == "c" else float
    return numpy.array([(part.min(), part.max(), part.mean(dtype=wide)) for part in parts])


class Keeper:
    """Turns results into plain data. The fuller it gets, the less it keeps of each."""

    def __init__(self) -> None:
        self.room = MAX_BYTES

    def keep(self, value: Any, gradients: Mapping[int, str]) -> Any:
        if isinstance(value, (tuple, list)):
            return [self.keep(item, gradients) for item in value]
        if isinstance(value, dict):
            return {str(key): self.keep(item, gradients) for key, item in value.items()}
        array = plain(value)
        if not isinstance(array, numpy.ndarray):
            return array
        is_small = array.size <= 3 or array.nbytes <= min(MAX_ARRAY_BYTES, self.room // 16)
        blocks = 0 if is_small else max(1, min(BLOCKS, array.size // 8, self.room >> 12))
        values = summary(array, blocks) if blocks else array.copy()
        self.room -= values.nbytes
        return Array(str(array.dtype), array.shape, values, blocks, gradients.get(id(value), ""))


def plain(value: Any) -> Any:
    """An array or a Python scalar. Any other object stands for itself by the name of its class."""
    value = as_array(value)
    if isinstance(value, numpy.ndarray) and value.dtype.kind not in "biufc":
        return str(value)
    return value if isinstance(value, (bool, int, float, str, type(None), numpy.ndarray)) else type(value).__name__


def differences(name: str, old: Any, new: Any, tolerance: float, path: str = "") -> Iterator[str]:
    """How a result differs from one that was kept."""
    if isinstance(new, dict):
        new = {str(key): item for key, item in new.items()}
    else:
        new = list(new) if isinstance(new, (tuple, list)) else plain(new)
    if isinstance(old, (list, dict)) and layout(old) == layout(new):
        for key in old if isinstance(old, dict) else range(len(old)):
            yield from differences(name, old[key], new[key], tolerance, f"{path}[{key!r}]")
        return
    where = f"{name}, the gradient of {old.gradient_of}" if getattr(old, "gradient_of", "") else name + path
    if not is_comparable(old, new):
        yield f"{where}: was {layout(old)}, is {layout(new)}"
    elif isinstance(old, Array) and old.blocks:
        yield from numeric_differences(where, "block statistics", old.values, summary(new, old.blocks), tolerance)
    elif not isinstance(old, (str, type(None))):
        yield from numeric_differences(where, "values", getattr(old, "values", old), new, tolerance)


def is_comparable(old: Any, new: Any) -> bool:
    """Two arrays must agree in dtype and shape. A number may have become an array that is filled with it."""
    if not isinstance(new, (int, float, numpy.ndarray)) or not isinstance(old, (int, float, Array, numpy.ndarray)):
        return layout(old) == layout(new)
    if isinstance(old, (int, float)):
        return True
    return layout(old) == layout(new) if isinstance(new, numpy.ndarray) else bool(numpy.prod(old.shape) == 1)


def closeness(old: Any, new: Any, tolerance: float) -> Any:
    old, new = numpy.asarray(old), numpy.asarray(new)
    is_exact = old.dtype.kind not in "fc" and new.dtype.kind not in "fc"
    return old == new if is_exact else numpy.isclose(new, old, rtol=tolerance, atol=tolerance, equal_nan=True)


def numeric_differences(where: str, noun: str, old: Any, new: Any, tolerance: float) -> Iterator[str]:
    old, new = numpy.broadcast_arrays(old, new)
    close = closeness(old, new, tolerance)
    if not numpy.all(close):
        gaps = numpy.where(close, 0, numpy.abs(old.astype(complex) - new.astype(complex)))
        worst = numpy.unravel_index(numpy.argmax(gaps), gaps.shape)
        count = f"{numpy.size(close) - numpy.count_nonzero(close)} of {numpy.size(close)} {noun} differ"
        yield f"{where}: {count}, by up to {gaps[worst]:.6g} (was {old[worst]}, is {new[worst]})"


def layout(value: Any) -> str:
    if isinstance(value, (Array, numpy.ndarray)):
        return f"{value.dtype} of shape {value.shape}"
    if isinstance(value, (list, dict)):
        return f"a sequence of {len(value)}" if isinstance(value, list) else f"a dict of {sorted(value)}"
    return repr(value)
