"""What an eager run saw, as plain data that the table of facts reads where the source shows too little."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from .values import Kind

RESULT = "return"


class Place(NamedTuple):
    """A function's parameter, a class's field, or, with the name RESULT, what a function returns."""

    path: Path
    # Such as "Net.construct", "outer.inner" or "Net": Python's `__qualname__` without "<locals>".
    owner: str
    name: str


class Seen(NamedTuple):
    """One sort of value. It has no constant and no sizes, because the next run may have others."""

    kind: Kind
    # A Tensor's, as MindSpore names it: "float32", "int64", "bool_".
    dtype: str = ""
    rank: int | None = None
    # What a list, tuple or dict held.
    items: frozenset["Seen"] = frozenset()


Observations = Mapping[Place, frozenset[Seen]]
