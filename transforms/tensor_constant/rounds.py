"""Whether a loop on Python ints runs too many rounds to be unrolled."""

import ast
from collections.abc import Collection, Sequence
from itertools import islice, product
from typing import Any

from msfix.analysis.code import Code
from msfix.analysis.control import Loop, always_leaves, loops_around, names_bound, names_read
from msfix.analysis.values import ARITHMETIC, Kind, evaluate
from msfix.graph.scopes import assignments

# Each round takes two of the compiler's 1,000 frames.
LIMIT = 495


def too_long(code: Code, dynamic: Collection[Loop]) -> Loop | None:
    """The loop to keep rolled. Frames add up over all the unrolled loops of a function, nested or in a row."""
    loops: list[Loop] = [*code.nodes(ast.For), *code.nodes(ast.While)]
    own = {loop: 1 if loop in dynamic else _rounds(code, loop) for loop in loops}
    around = {loop: next(iter(loops_around(code.scope, loop)), None) for loop in loops}

    def total(outer: Loop | None) -> int:
        """Loops under a condition may exclude each other, so only the longest of them counts."""
        inner = [loop for loop in loops if around[loop] is outer]
        sizes = {loop: own[loop] * max(total(loop), 1) for loop in inner}
        conditional = [sizes.pop(loop) for loop in inner if isinstance(code.parent(loop), ast.If)]
        return sum(sizes.values()) + max(conditional, default=0)

    if total(None) < LIMIT:
        return None
    candidates = [loop for loop in loops if own[loop] > 1]
    return max(candidates, key=lambda loop: (own[loop] == LIMIT, own[loop] * max(total(loop), 1)))


def _rounds(code: Code, loop: Loop) -> int:
    """The most rounds that a loop is known to run, up to the limit."""
    if isinstance(loop, ast.For):
        bounds = [code.values(each) for each in range_arguments(code, loop)]
        choices = product(*([int(size) for size in each.constants] if each.are(Kind.INT) else [] for each in bounds))
        return max(
            (len(range(*sizes)[:LIMIT]) for sizes in islice(choices, 8) if sizes and 0 not in sizes[2:]), default=1
        )
    variables = sorted(names_read(loop) & code.scope.bindings.keys())
    starts = {name: sizes for name in variables if (sizes := code.kinds.held(code.flow.before(loop, name)).constants)}
    runs = (_Run(code, dict(zip(starts, sizes, strict=True))) for sizes in islice(product(*starts.values()), 8))
    return max(run.rounds(loop) for run in runs)


def range_arguments(code: Code, loop: ast.For) -> list[ast.expr]:
    """The arguments of the `range` that a loop walks, forwards or `reversed`."""
    items = loop.iter
    if isinstance(items, ast.Call) and code.builtin(items) == "reversed" and items.args:
        items = items.args[0]
    return items.args if isinstance(items, ast.Call) and code.builtin(items) == "range" and len(items.args) <= 3 else []


class _Run:
    """Runs a loop on the numbers that are known, and passes over everything else."""

    def __init__(self, code: Code, known: dict[str, Any]) -> None:
        self.code, self.known = code, known
        self.is_counted = False

    def rounds(self, loop: ast.While) -> int:
        rounds = 0
        while rounds < LIMIT and self._value(loop.test) and self._goes_on(loop.body):
            rounds += 1
        return max(rounds, 1) if self.is_counted or not isinstance(loop.test, ast.Constant) else 1

    def _value(self, node: ast.expr) -> Any:
        def known(part: ast.expr) -> Any:
            is_local = isinstance(part, ast.Name) and part.id in self.code.scope.bindings
            return self.known.get(getattr(part, "id", "")) if is_local else self.code.values(part).constant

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
                    new |= {
                        getattr(each, "id", ""): value and self._value(value) for each, value in assignments(statement)
                    }
            self.known |= new
        return True
