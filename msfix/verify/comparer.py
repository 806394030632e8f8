"""Runs in the user's interpreter, which has NumPy: compares two recordings and prints the result as JSON.

usage: comparer.py TOLERANCE REWRITTEN [ORIGINAL]
"""

from __future__ import annotations

import json
import pickle
import sys
from typing import Any, Iterator

import numpy

MAX_DIFFERENCES = 10


def differences(where: str, old: Any, new: Any, tolerance: float) -> Iterator[str]:
    if isinstance(old, (list, dict)) or isinstance(new, (list, dict)):
        if layout(old) != layout(new):
            yield f"{where}: was {layout(old)}, is {layout(new)}"
            return
        for key in old if isinstance(old, dict) else range(len(old)):
            yield from differences(f"{where}[{key!r}]", old[key], new[key], tolerance)
    elif isinstance(old, (str, type(None))) or isinstance(new, (str, type(None))):
        if type(old) is not type(new) or old != new:
            yield f"{where}: was {layout(old)}, is {layout(new)}"
    elif not is_comparable(old, new):
        yield f"{where}: was {layout(old)}, is {layout(new)}"
    else:
        old, new = numpy.broadcast_arrays(old, new)
        yield from numeric_differences(where, old, new, tolerance)


def is_comparable(old: Any, new: Any) -> bool:
    """Two arrays must agree in dtype and shape. A number may have become an array that is filled with it."""
    if isinstance(old, numpy.ndarray):
        return layout(old) == layout(new) if isinstance(new, numpy.ndarray) else bool(old.size == 1)
    return True


def numeric_differences(where: str, old: Any, new: Any, tolerance: float) -> Iterator[str]:
    is_exact = old.dtype.kind not in "fc" and new.dtype.kind not in "fc"
    close = old == new if is_exact else numpy.isclose(new, old, rtol=tolerance, atol=tolerance, equal_nan=True)
    if not numpy.all(close):
        gaps = numpy.where(close, 0, numpy.abs(old.astype(complex) - new.astype(complex)))
        worst = numpy.unravel_index(numpy.argmax(gaps), gaps.shape)
        count = f"{numpy.size(close) - numpy.count_nonzero(close)} of {numpy.size(close)} values differ"
        yield f"{where}: {count}, by up to {gaps[worst]:.6g} (was {old[worst]}, is {new[worst]})"


def layout(value: Any) -> str:
    if isinstance(value, numpy.ndarray):
        return f"{value.dtype} of shape {value.shape}"
    if isinstance(value, (list, dict)):
        return f"a sequence of {len(value)}" if isinstance(value, list) else f"a dict of {sorted(value)}"
    return repr(value)


def compare(old: Any, new: Any, tolerance: float) -> Iterator[str]:
    for part, noun in (("calls", "call"), ("parameters", "Parameter")):
        if len(old[part]) != len(new[part]):
            yield f"there were {len(old[part])} {noun}s, and are {len(new[part])}"
        for number, ((label, before), (_, after)) in enumerate(zip(old[part], new[part]), 1):
            yield from differences(f"{noun} {number} ({label})", before, after, tolerance)


def load(path: str) -> Any:
    with open(path, "rb") as file:
        return pickle.load(file)


def main(tolerance: str, rewritten: str, original: str = "") -> None:
    new = load(rewritten)
    found = list(compare(load(original), new, float(tolerance)))[:MAX_DIFFERENCES] if original else []
    counts = {"calls": len(new["calls"]), "parameters": len(new["parameters"])}
    print(json.dumps(dict(counts, differences=found, files=new["files"])))


if __name__ == "__main__":
    main(*sys.argv[1:])
