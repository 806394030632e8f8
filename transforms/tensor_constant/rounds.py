"""How many rounds the compiler unrolls."""

import ast
from collections.abc import Iterator, Sequence
from itertools import islice, product
from typing import Any

from msfix.analysis.code import Code
from msfix.analysis.control import (
    Loop,
    always_leaves,
    loops_around,
    names_bound,
    names_read,
    position,
    ways_out,
    within,
)
from msfix.analysis.evidence import PROVED
from msfix.analysis.limits import call_depth_limit
from msfix.analysis.loops import range_arguments
from msfix.analysis.survey import Survey
from msfix.analysis.values import ARITHMETIC, Kind, evaluate
from msfix.graph.scopes import assignments

from .carried import dynamic_loops

# Each round takes two of the compiler's frames, and the calls around the loop take a few.
FRAMES_PER_ROUND, SPARE_FRAMES = 2, 10
# Under the default limit, fewer rounds than this always fit.
FEWEST = 495
# Of the numbers that callers pass, this many combinations are tried.
MAX_CHOICES = 8


def too_long(code: Survey) -> Iterator[tuple[Loop, bool]]:
    """The loops to keep rolled, and whether that is certain. Frames add up over all the loops of a function."""
    if _Nest(code, FEWEST).total(None) < FEWEST or (limit := call_depth_limit(code)) == float("inf"):
        return
    most = (int(limit) - SPARE_FRAMES) // FRAMES_PER_ROUND
    nest = _Nest(code, most)
    longest_first = sorted(nest.own, key=lambda loop: (nest.own[loop] < most, -nest.size(loop), position(loop)))
    for loop in longest_first:
        if nest.own[loop] > 1 and (nest.own[loop] == most or nest.total(None) >= most):
            yield loop, _is_proved(code, loop)
            nest.own[loop] = 1


class _Nest:
    """The loops of a function, with the rounds of each up to `most`."""

    def __init__(self, code: Code, most: int) -> None:
        self.code = code
        # A bound that is an int in some calls is unrolled in those.
        rolled = {each.loop for each in dynamic_loops(code) if code.likely(each.bound).is_tensor}
        loops: list[Loop] = [*code.nodes(ast.For), *code.nodes(ast.While)]
        self.own = {loop: 1 if loop in rolled else _rounds(code, loop, most) for loop in loops}
        self._inner: dict[Loop | None, list[Loop]] = {}
        for loop in loops:
            self._inner.setdefault(next(iter(loops_around(code.scope, loop)), None), []).append(loop)

    def size(self, loop: Loop) -> int:
        return self.own[loop] * max(self.total(loop), 1)

    def total(self, outer: Loop | None) -> int:
        """Loops under a condition may exclude each other, so only the longest of them counts."""
        sizes = {loop: size for loop in self._inner.get(outer, ()) if (size := self.size(loop)) > 1}
        conditional = [sizes.pop(loop) for loop in list(sizes) if isinstance(self.code.parent(loop), ast.If)]
        return sum(sizes.values()) + max(conditional, default=0)


def _is_proved(code: Code, loop: Loop) -> bool:
    """Whether the count rests on no default, and nothing leaves a `for` loop early."""
    if isinstance(loop, ast.For):
        counts = [code.likely(each) for each in range_arguments(code, loop)]
        return all(each.constants and each.detail_basis == PROVED for each in counts) and not ways_out(loop)
    attributes = [code.likely(each) for each in within(loop.test, ast.Attribute)]
    variables = [code.likely_held(code.flow.before(loop, name)) for name in names_read(loop.test)]
    return all(each.detail_basis == PROVED for each in (*attributes, *variables))


def _rounds(code: Code, loop: Loop, most: int) -> int:
    """The most rounds that a loop is seen to run."""
    if isinstance(loop, ast.For):
        return _rounds_of_range(code, loop, most)
    variables = sorted(names_read(loop) & code.scope.bindings.keys())
    starts = {name: sizes for name in variables if (sizes := code.likely_held(code.flow.before(loop, name)).constants)}
    choices = islice(product(*starts.values()), MAX_CHOICES)
    return max(_Run(code, dict(zip(starts, sizes, strict=True))).rounds(loop, most) for sizes in choices)


def _rounds_of_range(code: Code, loop: ast.For, most: int) -> int:
    """A step that cannot be read is taken for 1. A `break` that the compiler decides may come in any round."""
    bounds = [code.likely(each) for each in range_arguments(code, loop)]
    options = [[int(size) for size in each.constants] if each.may_be(Kind.INT) else [] for each in bounds]
    if len(options) == 3 and not options[2]:
        options[2] = [1]
    choices = (sizes for sizes in islice(product(*options), MAX_CHOICES) if sizes and 0 not in sizes[2:])
    rounds = max((len(range(*sizes)[:most]) for sizes in choices), default=1)
    if rounds > 1 and any(_is_left_early(code, loop, way_out) for way_out in ways_out(loop)):
        return 1
    return rounds


def _is_left_early(code: Code, loop: Loop, way_out: ast.stmt) -> bool:
    return not any(code.scope.contains(loop, test) for test in code.tensor_tests_around(way_out))


class _Run:
    """Runs a loop on the numbers that are known, and passes over everything else."""

    def __init__(self, code: Code, known: dict[str, Any]) -> None:
        self.code, self.known = code, known
        self.is_counted = False

    def rounds(self, loop: ast.While, most: int) -> int:
        rounds = 0
        while rounds < most and self._value(loop.test) and self._goes_on(loop.body):
            rounds += 1
        return max(rounds, 1) if self.is_counted or not isinstance(loop.test, ast.Constant) else 1

    def _value(self, node: ast.expr) -> Any:
        def known(part: ast.expr) -> Any:
            if isinstance(part, ast.Name) and part.id in self.code.scope.bindings:
                return self.known.get(part.id)
            return self.code.likely(part).constant

        return evaluate(node, known)

    def _goes_on(self, body: Sequence[ast.stmt]) -> bool:
        for statement in body:
            new: dict[str, Any] = dict.fromkeys(names_bound(statement))
            match statement:
                case ast.Return() | ast.Break() | ast.Raise():
                    return False
                case ast.If(test, inner, orelse) if (holds := self._value(test)) is not None:
                    self.is_counted |= always_leaves(inner) or always_leaves(orelse)
                    if not self._goes_on(inner if holds else orelse):
                        return False
                    continue
                case ast.AugAssign(ast.Name(name) as target, op, value) if type(op) in ARITHMETIC:
                    new[name] = self._value(ast.BinOp(target, op, value))
                case ast.Assign():
                    for variable, given in assignments(statement):
                        if isinstance(variable, ast.Name) and given:
                            new[variable.id] = self._value(given)
            self.known |= new
        return True
