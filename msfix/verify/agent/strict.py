"""At the strict level, each outermost Cell must export to MindIR, and the file must give the eager result."""

from __future__ import annotations

import pickle
from collections import defaultdict
from typing import Any, Iterator, NamedTuple

import mindspore

from . import framework
from .exporting import through_mindir
from .generating import make_cell
from .inputs import Inputs, Shelf
from .job import MINDIR_LABEL, Job
from .values import Keeper, differences, flattened
from .watcher import Watcher

MAX_NETWORKS = 8
nn = mindspore.nn
# What trains a network is not exported with it.
TRAINING_CELLS = (nn.Optimizer, nn.LossBase, nn.WithLossCell, nn.WithEvalCell, nn.TrainOneStepCell, framework.GraphCell)


class Network(NamedTuple):
    """A Cell's first call in the reference run. Both runs know the Cell as the nth of its class that was made."""

    class_name: str
    number: int
    step: int
    args: tuple[Any, ...]
    options: dict[str, Any]
    result: Any


class Exports:
    def __init__(self, job: Job, watcher: Watcher) -> None:
        self._job, self._watcher = job, watcher
        self._file = job.recording + ".networks"
        self._cells: dict[str, list[Any]] = defaultdict(list)
        self._networks: list[Network] = []
        # The calls of this step that lie in no other that could be exported, and whether it has met a training Cell.
        self._outermost: list[tuple[Any, tuple[Any, ...], dict[str, Any], Any]] = []
        self._training_calls = 0
        self._keeper = Keeper()
        self.count = 0
        framework.around(nn.Cell, "__init__", self._make_cell)
        if job.is_reference:
            # The watcher wraps this in its turn, so a call is noted before its step ends.
            framework.around(nn.Cell, "__call__", self._call_cell)
        else:
            with open(self._file, "rb") as file:
                self._networks = pickle.load(file)

    def record(self, step: int) -> None:
        """Keep the Cells that were called for the first time in the step that has just ended."""
        for cell, args, options, result in self._outermost:
            name = type(cell).__name__
            number = next((number for number, each in enumerate(self._cells[name]) if each is cell), None)
            is_new = all(each[:2] != (name, number) for each in self._networks)
            if number is not None and is_new and len(self._networks) < MAX_NETWORKS:
                inputs = Shelf(is_bounded=False).put((args, options))
                if _is_data(inputs):
                    kept = self._keeper.keep(flattened(result), {})
                    self._networks.append(Network(name, number, step, inputs[0], inputs[1], kept))
        self._outermost.clear()

    def save(self) -> None:
        with open(self._file, "wb") as file:
            pickle.dump(self._networks, file, protocol=4)

    def compare(self, step: int) -> Iterator[str]:
        """Export the Cells that were first called in the step that is about to begin."""
        for network in self._networks:
            cells = self._cells[network.class_name]
            if network.step == step and network.number < len(cells):
                self.count += 1
                result = flattened(_exported(cells[network.number], network))
                yield from differences(
                    f"{MINDIR_LABEL} {network.class_name}", network.result, result, self._job.tolerance
                )

    def _make_cell(self, method: Any, cell: Any, *args: Any, **options: Any) -> None:
        method(cell, *args, **options)
        if not self._watcher.is_inside:
            self._cells[type(cell).__name__].append(cell)

    def _call_cell(self, method: Any, cell: Any, *args: Any, **options: Any) -> Any:
        start, before = len(self._outermost), (self._watcher.gradient_calls, self._training_calls)
        self._training_calls += isinstance(cell, TRAINING_CELLS)
        result = method(cell, *args, **options)
        if before == (self._watcher.gradient_calls, self._training_calls) and flattened(result):
            self._outermost[start:] = [(cell, args, options, result)]
        elif isinstance(cell, (nn.Optimizer, nn.LossBase)):
            del self._outermost[start:]
        return result


def _is_data(value: Any) -> bool:
    inputs = Inputs("")
    inputs.spell(value, "")
    return bool(inputs.tensors) and not inputs.objects


def _exported(cell: Any, network: Network) -> Any:
    """`export` takes only Tensors, by position, so a Cell with other arguments goes inside one that passes them."""
    inputs = Inputs("")
    arguments = [inputs.spell(each, "") for each in network.args]
    arguments += [f"{name}={inputs.spell(each, '')}" for name, each in network.options.items()]
    if arguments != inputs.parameters:
        cell = make_cell(inputs.parameters, f"self.owner({', '.join(arguments)})", "result", cell, globals())
    return through_mindir(cell, [each.tensor() for each in inputs.tensors])
