"""The parts of a recursive function as pieces of its loop."""

import ast
from collections.abc import Callable, Sequence

from msfix.analysis.control import names_bound, names_read
from msfix.rewrite.editor import Rewrite
from msfix.rewrite.outline import Jump, Leave, Part, branch, compares_integers, land, outline, render
from msfix.rewrite.pieces import Block, Changes, Expression, Hole
from msfix.rewrite.tail_calls import as_loop

from .counters import counter_moves
from .shape import BaseCase, Body, Recursion

OnReturn = Callable[[ast.expr | None], Sequence[Part]]
_DONE = Jump("done")


class Writer:
    def __init__(self, rewrite: Rewrite, recursion: Recursion) -> None:
        self.rewrite, self.recursion = rewrite, recursion

    def goes_on(self, changes: Changes | None = None) -> Expression:
        """The test that no base case holds."""
        tests = [self.misses(base, changes) for base in self.recursion.bases]
        return self.rewrite.joined(ast.And(), tests)

    def misses(self, base: BaseCase, changes: Changes | None = None) -> Expression:
        if not base.holds:
            return self.rewrite.copy(base.test, changes)
        return self.rewrite.negation(base.test, changes, ordered=self._is_ordered(base.test))

    def _is_ordered(self, test: ast.expr) -> bool:
        """Whether a comparison meets no NaN. Where counters alone decide, that would never have ended."""
        recursion = self.recursion
        varying = names_read(recursion.tests) & (recursion.changing | names_bound(recursion.function.body))
        counts = all(varying <= counter_moves(recursion, call).keys() for call in recursion.calls)
        returns = [each for each in recursion.function.nodes(ast.Return) if not recursion.recurses([each])]
        return compares_integers(self.rewrite.code, test) or (counts and len(recursion.bases) == 1 and len(returns) < 2)

    def parts(self, body: Body, on_return: OnReturn, changes: Changes | None = None) -> list[Part]:
        """A body with `on_return` in place of each return."""

        def returning(value: ast.expr | None) -> Sequence[Part]:
            if isinstance(value, ast.IfExp) and self.recursion.recurses(value):
                return [branch(self.rewrite, value.test, returning(value.body), returning(value.orelse), changes)]
            return on_return(value)

        def expand(statement: ast.stmt) -> Sequence[Part] | None:
            match statement:
                case ast.Return(value):
                    return returning(value)
                case ast.Expr(value) if value in self.recursion.calls and self.recursion.has_only_tail_calls:
                    return returning(value)
            return None

        return [*returning(body)] if isinstance(body, ast.expr) else outline(self.rewrite, body, expand, changes)

    def assigning(self, name: str, body: Body, changes: Changes | None = None) -> Block:
        """A body that puts its result in `name`."""

        def on_return(value: ast.expr | None) -> list[Part]:
            if value and name in (getattr(value, "id", None), (changes or {}).get(value)):
                return [_DONE]
            return [*self.rewrite.statements("$name = $new", name=name, new=self.rewrite.copy(value, changes)), _DONE]

        return render(self.rewrite, land(self.rewrite, self.parts(body, on_return, changes), _DONE))

    def base_result(self, name: str, changes: Changes | None = None) -> Block:
        """Gives `name` the result of the base case that holds."""
        *earlier, last = self.recursion.bases
        block = self.assigning(name, last.body, changes)
        for base in reversed(earlier):
            block = self._where(base, self.assigning(name, base.body, changes), block, changes)
        return block

    def base_returns(self) -> Block:
        """The base cases, each as an `if` that returns."""

        def on_return(value: ast.expr | None) -> list[Part]:
            return [Leave(self.rewrite.statements("return $value", value=value))]

        bases = self.recursion.bases
        return [line for base in bases for line in self._where(base, self.parts(base.body, on_return), [])]

    def _where(
        self, base: BaseCase, body: Sequence[Part], orelse: Sequence[Part], changes: Changes | None = None
    ) -> Block:
        sides = (body, orelse) if base.holds else (orelse, body)
        return render(self.rewrite, [branch(self.rewrite, base.test, *sides, changes)])

    def loop(self, on_return: OnReturn, start: Block) -> None:
        """Make the body one loop after `start`, in which `on_return` either leaves or goes round again."""
        rewrite, recursion = self.rewrite, self.recursion
        body = [*([] if recursion.has_fixed_prelude(rewrite.code) else recursion.prelude), *recursion.decision]
        goes_on = self.misses(recursion.bases[0]) if recursion.bases else None
        rewrite.replace(body, start + as_loop(rewrite, self.parts(body, on_return), goes_on))

    def replace(self, template: str, /, **holes: Hole) -> None:
        """Put a loop in place of all that follows the prelude."""
        self.rewrite.replace(self.recursion.decision, template, **holes)
