"""MindIR: a script's own calls of `export`, and exporting a network to see what the file computes."""

from __future__ import annotations

import os
import tempfile
from typing import Any, Sequence

import mindspore

from . import framework
from .watcher import Watcher


def through_mindir(net: Any, inputs: Sequence[Any]) -> Any:
    """What a network gives after it is exported and loaded again. The mode must be graph mode."""
    with tempfile.TemporaryDirectory() as folder:
        framework.export(net, *inputs, file_name=os.path.join(folder, "net"), file_format="MINDIR")
        # A large network is split, and then its graph has a longer name.
        [name] = [name for name in os.listdir(folder) if name.endswith(".mindir")]
        return framework.GraphCell(framework.load(os.path.join(folder, name)))(*inputs)


def install(watcher: Watcher, mode: str) -> None:
    """`export` counts as a step. It always compiles, so in PyNative mode the network itself stands in for its file."""
    exported: dict[str, Any] = {}

    def export(net: Any, *inputs: Any, **options: Any) -> None:
        if all(hasattr(each, "asnumpy") and min(each.shape, default=0) >= 0 for each in inputs):
            net(*inputs)
        if mode == "graph":
            with watcher.looking_away():
                framework.export(net, *inputs, **options)
        else:
            suffix = "." + options["file_format"].lower()
            path = os.fspath(options["file_name"])
            path += "" if path.endswith(suffix) else suffix
            os.makedirs(os.path.dirname(os.path.abspath(path)), exist_ok=True)
            open(path, "wb").close()
            exported[os.path.abspath(path)] = _Exported(net)

    def load(file_name: Any, **options: Any) -> Any:
        with watcher.looking_away():
            return exported.get(os.path.abspath(file_name)) or framework.load(file_name, **options)

    def make_graph_cell(method: Any, cell: Any, graph: Any, *args: Any, **options: Any) -> None:
        if isinstance(graph, _Exported):
            mindspore.nn.Cell.__init__(cell, auto_prefix=False)
            cell.__class__, cell.net = _Loaded, graph.net
        else:
            with watcher.looking_away():
                method(cell, graph, *args, **options)

    framework.replace(framework.export, export)
    framework.replace(framework.load, load)
    framework.around(framework.GraphCell, "__init__", make_graph_cell)


class _Exported:
    def __init__(self, net: Any) -> None:
        self.net = net


class _Loaded(framework.GraphCell):  # type: ignore[misc]
    def __call__(self, *inputs: Any) -> Any:
        return self.net(*inputs)
