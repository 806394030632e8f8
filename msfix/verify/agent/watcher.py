"""Notices each outermost call of a network: a Cell, a gradient function or a jit function."""

from __future__ import annotations

import functools
import time
from contextlib import contextmanager
from typing import Any, Callable, Iterator, NamedTuple

import mindspore

from . import framework
from .values import flattened


class Step(NamedTuple):
    """One outermost call."""

    label: str
    # Equal for the calls of one network.
    network: object
    function: Callable[..., Any]
    args: tuple[Any, ...]
    options: dict[str, Any]

    def run(self) -> Any:
        return self.function(*self.args, **self.options)


class Watcher:
    """Hands each step to `on_step`, which runs it, and notes the Parameters that are made outside the networks."""

    def __init__(self, on_step: Callable[[Step], Any]) -> None:
        self.on_step = on_step
        self.is_inside = False
        self.parameters: list[Any] = []
        self.compile_seconds = 0.0
        self.gradient_calls = 0
        # Each gradient of this step, with the name of its Parameter.
        self.gradients: list[tuple[Any, str]] = []
        self._unwatchers: list[Callable[[], None]] = []

    def install(self, mode: str) -> None:
        for cell_class in (mindspore.nn.Cell, framework.GraphCell):
            framework.around(cell_class, "__call__", self._call_cell)
        framework.around(framework.FUNCTION_EXECUTOR, "__call__", self._call_compiled)
        framework.around(mindspore.Parameter, "__init__", self._make_parameter)
        for executor in (framework.CELL_EXECUTOR, framework.FUNCTION_EXECUTOR):
            framework.around(executor, "compile", self._compile)
        if mode == "pynative":
            # These wrappers are for this mode alone, since the compiler would compile them too.
            for maker in framework.GRADIENT_MAKERS:
                self._unwatchers.append(framework.around(maker, "__call__", self._make_gradient_function))
            for name in {"jit", "ms_function"}.intersection(vars(mindspore)):
                framework.replace(getattr(mindspore, name), self._eager_jit)

    def retire(self) -> None:
        """Take no further call for a step."""
        self.is_inside = True
        for unwatch in self._unwatchers:
            unwatch()

    @contextmanager
    def looking_away(self) -> Iterator[None]:
        was_inside, self.is_inside = self.is_inside, True
        try:
            yield
        finally:
            self.is_inside = was_inside

    def _step(self, step: Step) -> Any:
        if self.is_inside:
            return step.run()
        self.gradients.clear()
        with self.looking_away():
            return self.on_step(step)

    def _call_cell(self, method: Any, *args: Any, **options: Any) -> Any:
        if self.is_inside:
            return method(*args, **options)
        return self._step(Step(type(args[0]).__name__, args[0], method, args, options))

    def _call_compiled(self, method: Any, *args: Any, **options: Any) -> Any:
        return self._step(Step("a compiled function", _identity(args[0].fn), method, args, options))

    def _make_parameter(self, method: Any, parameter: Any, *args: Any, **options: Any) -> None:
        method(parameter, *args, **options)
        if not self.is_inside:
            self.parameters.append(parameter)

    def _compile(self, method: Any, *args: Any, **options: Any) -> Any:
        start, before = time.perf_counter(), self.compile_seconds
        try:
            return method(*args, **options)
        finally:
            self.compile_seconds = before + time.perf_counter() - start

    def _make_gradient_function(self, method: Any, maker: Any, fn: Any, *args: Any, **options: Any) -> Any:
        function = method(maker, fn, *args, **options)
        weights = args[0] if args else options.get("weights")

        def differentiate(*inputs: Any, **keywords: Any) -> Any:
            self.gradient_calls += 1
            result = function(*inputs, **keywords)
            self.gradients += _named_gradients(result, weights)
            return result

        @functools.wraps(function)
        def watched(*inputs: Any, **keywords: Any) -> Any:
            return self._step(Step("a gradient function", (_identity(fn),), differentiate, inputs, keywords))

        return watched

    def _eager_jit(self, fn: Any = None, *_: Any, **options: Any) -> Any:
        """Stands in for `jit`, which compiles even in PyNative mode."""
        fn = options.get("function") if fn is None else fn
        if fn is None:
            return self._eager_jit
        if hasattr(fn, "construct") or getattr(fn, "__name__", "") == "construct":
            return fn

        def watched(*args: Any, **keywords: Any) -> Any:
            return self._step(Step(getattr(fn, "__name__", "a compiled function"), _identity(fn), fn, args, keywords))

        target: Any = watched

        def unwatch() -> None:
            nonlocal target
            target = fn

        # A replay may compile this one, so it is kept plain.
        def relay(*args: Any, **keywords: Any) -> Any:
            return target(*args, **keywords)

        self._unwatchers.append(unwatch)
        relay.__name__ = getattr(fn, "__name__", relay.__name__)
        return relay


def _identity(function: Any) -> object:
    """The same for a function that is defined anew in each step."""
    return getattr(function, "__code__", id(function))


def _named_gradients(result: Any, weights: Any) -> list[tuple[Any, str]]:
    """The gradients of the weights come last in the result, however that is nested."""
    weights = [weights] if isinstance(weights, mindspore.Parameter) else list(weights or ())
    tensors = flattened(result)
    return [(tensor, weight.name) for tensor, weight in zip(reversed(tensors), reversed(weights))]
