"""What the reference run saw, in the terms of the table of facts."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ..analysis.observed import Place, Seen
from ..analysis.values import Kind
from ..engine.passes import Observed
from .runs import Run

_KINDS = {
    "Tensor": Kind.TENSOR,
    "int": Kind.INT,
    "float": Kind.FLOAT,
    "bool": Kind.BOOL,
    "str": Kind.STRING,
    "NoneType": Kind.NONE,
    "list": Kind.SEQUENCE,
    "tuple": Kind.SEQUENCE,
    "dict": Kind.DICT,
}


def observed_in(run: Run, files: Iterable[Path]) -> Observed:
    """`files` are the paths by which the analysis knows the files. A run knows only their real paths."""
    known_as = {path.resolve(): path for path in files}
    functions: set[tuple[Path, str]] = set()
    values: dict[Place, set[Seen]] = defaultdict(set)
    for function in run.functions:
        path, name = known_as.get(function["path"], function["path"]), function["name"]
        functions.add((path, name))
        for variable, sorts in function["sorts"].items():
            field = variable.removeprefix("self.")
            place = Place(path, name, variable) if field == variable else Place(path, name.rpartition(".")[0], field)
            values[place].update(map(as_seen, sorts))
    # The source says more of a layer or a function than that it is an object.
    telling = {
        place: frozenset(seen) for place, seen in values.items() if all(each.kind in _KINDS.values() for each in seen)
    }
    return Observed(frozenset(functions), telling)


def as_seen(sort: list[Any]) -> Seen:
    name, dtype, rank, items = sort
    dtype = "bool_" if dtype == "Bool" else dtype.lower()
    return Seen(_KINDS.get(name, Kind.UNKNOWN), dtype, rank, frozenset(map(as_seen, items)))
