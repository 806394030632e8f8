"""What a Cell's `construct` asks of its `bprop`."""

from collections.abc import Iterator
from typing import NamedTuple

from msfix.analysis.code import Code
from msfix.graph.scopes import Class, Function


class Pair(NamedTuple):
    construct: Function
    bprop: Function

    def is_differentiated(self, code: Code) -> bool:
        """Only then is `bprop` compiled."""
        return self.construct in code.graph.downstream(f for f in code.graph.entries.differentiated if f in code.graph)


def pairs(code: Code, cls: Class) -> Iterator[Pair]:
    """A class's own `bprop` with its `construct`, if both are plain methods with a fixed list of parameters."""
    for bprop in cls.methods:
        match code.names.attribute(cls, "construct") if bprop.name == "bprop" else []:
            case [Function() as construct] if _is_plain(construct) and _is_plain(bprop):
                yield Pair(construct, bprop)


def _is_plain(method: Function) -> bool:
    return bool(method.receiver) and not method.decorators and method.parameters == method.positional


def input_counts(method: Function) -> range:
    """How many arguments a call may pass."""
    most = len(method.positional) - 1
    return range(most - len(method.defaults), most + 1)
