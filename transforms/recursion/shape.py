"""A recursive function taken apart: what comes first, its base cases, and the rest, which recurses."""

import ast
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from msfix.analysis.code import Code
from msfix.analysis.control import always_leaves, loops_around, names_bound, names_read, within, without_docstring
from msfix.analysis.effects import changes_nothing
from msfix.analysis.proof import Proof
from msfix.errors import Refusal
from msfix.graph.scopes import COMPREHENSIONS
from msfix.rewrite import tail_calls

from .calls import statements_after

# Statements to run, or the one expression to return.
Body = Sequence[ast.stmt] | ast.expr
_HIDE_A_CALL = (ast.BoolOp, ast.Try, ast.With, ast.Match, *COMPREHENSIONS)


class BaseCase(NamedTuple):
    """`body` gives the result when `test` is `holds`."""

    test: ast.expr
    holds: bool
    body: Body


def nodes_of(body: Body) -> Sequence[ast.AST]:
    return [body] if isinstance(body, ast.expr) else body


def sole_value(body: Body) -> ast.expr | None:
    """The expression that a body returns, if that is all it does."""
    match body:
        case ast.expr() as value:
            return value
        case [ast.Return(returned)]:
            return returned
    return None


def _is_fixed_number(code: Proof, value: ast.expr) -> bool:
    found = code.proved(value)
    return found.is_number and (found.constant is not None or code.is_stable(value))


class Recursion:
    def __init__(self, code: Code, calls: list[ast.Call]) -> None:
        self.function, self.calls = code.function, calls
        tail_calls.check_rounds(code)
        for call in calls:
            is_hidden = any(isinstance(each, _HIDE_A_CALL) or each in calls for each in self.function.ancestors(call))
            if is_hidden or loops_around(self.function, call):
                raise Refusal("it calls itself inside a loop, a short circuit or another such call")
        self.moves = {call: tail_calls.moves(code, call) for call in calls}
        self.parameters = {parameter.arg for parameter in self.function.parameters}
        self.changing = {name for moves in self.moves.values() for name in moves}
        statements = without_docstring(self.function.body)
        start = self.first_exit(statements)
        self.prelude, self.decision = statements[:start], statements[start:]
        self.bases: list[BaseCase] = []
        self.rest = self._peel(self.decision)

    def recurses(self, body: Body) -> bool:
        return any(self.function.contains(node, call) for node in nodes_of(body) for call in self.calls)

    def first_exit(self, body: Sequence[ast.stmt]) -> int:
        """The index of the first statement that may return or call the function."""
        return next(index for index, each in enumerate(body) if within(each, ast.Return) or self.recurses([each]))

    def _peel(self, body: Body) -> Body:
        """Move the leading base cases of a body to `bases`, and return what remains."""
        yes: Body
        no: Body
        match body:
            case ast.IfExp(test, yes, no) | [ast.Return(ast.IfExp(test, yes, no)), *_]:
                pass
            case [ast.If(test, inner, orelse), *after] if always_leaves(inner) or always_leaves(orelse):
                yes, no = (side if always_leaves(side) else [*side, *after] for side in (inner, orelse))
            case _:
                return body
        for holds, base, other in ((True, yes, no), (False, no, yes)):
            ends = isinstance(base, ast.expr) or always_leaves(base)
            if ends and not self.recurses(test) and not self.recurses(base):
                self.bases.append(BaseCase(test, holds, base))
                return self._peel(other)
        return body

    @property
    def results(self) -> list[ast.expr]:
        """What the function returns, with each choice around a call taken apart. Empty if it may give None."""
        returned = [each.value for each in self.function.nodes(ast.Return)]
        if None in returned or not always_leaves(self.function.body):
            return []
        return [leaf for value in filter(None, returned) for leaf in self._leaves(value)]

    def _leaves(self, value: ast.expr) -> list[ast.expr]:
        if isinstance(value, ast.IfExp) and self.recurses(value):
            return self._leaves(value.body) + self._leaves(value.orelse)
        return [value]

    def call_in(self, value: ast.expr) -> ast.Call:
        return next(call for call in self.calls if self.function.contains(value, call))

    @property
    def tests(self) -> list[ast.expr]:
        return [base.test for base in self.bases]

    @property
    def base_nodes(self) -> list[ast.AST]:
        """All that is evaluated for the result of the lowest level, once a test has said that it is reached."""
        return [*self.tests[:-1], *(node for base in self.bases for node in nodes_of(base.body))]

    @property
    def has_only_tail_calls(self) -> bool:
        return all(map(self._is_tail, self.calls))

    def _is_tail(self, node: ast.expr) -> bool:
        parent = self.function.parent_of(node)
        if isinstance(parent, ast.IfExp):
            return node is not parent.test and self._is_tail(parent)
        if isinstance(parent, ast.Expr) and isinstance(node, ast.Call):
            returns_nothing = not any(each.value for each in self.function.nodes(ast.Return))
            return returns_nothing and not statements_after(self.function, node)
        return isinstance(parent, ast.Return)

    @cached_property
    def calls_per_level(self) -> int:
        """How often `rest` calls the function before it returns."""
        counts = self._calls_in(self.rest) if isinstance(self.rest, ast.expr) else self._calls_along(self.rest, 0)
        if counts == {1}:
            return 1
        if counts == {2} and len(self.calls) == 2:
            return 2
        raise Refusal("it does not call itself the same number of times, once or twice, on every path")

    def _calls_in(self, node: ast.AST, earlier: int = 0) -> set[int | None]:
        """The counts on each path. None stands for a path that cannot be counted."""
        if isinstance(node, ast.IfExp) and self._is_tail(node) and not self.recurses(node.test):
            return self._calls_in(node.body, earlier) | self._calls_in(node.orelse, earlier)
        if any(map(self.recurses, within(node, ast.IfExp))):
            return {None}
        return {earlier + sum(self.function.contains(node, call) for call in self.calls)}

    def _calls_along(self, body: Sequence[ast.stmt], earlier: int) -> set[int | None]:
        for index, statement in enumerate(body):
            match statement:
                case ast.Return(value):
                    return self._calls_in(value or statement, earlier)
                case ast.Raise():
                    return set()
                case ast.If(test, inner, orelse) if within(statement, ast.Return) or self.recurses([statement]):
                    yes, no = (self._calls_along([*side, *body[index + 1 :]], earlier) for side in (inner, orelse))
                    return {None} if self.recurses(test) else yes | no
            [count] = self._calls_in(statement, earlier)
            if count is None or within(statement, ast.Return):
                break
            earlier = count
        return {None}

    def has_fixed_prelude(self, code: Proof) -> bool:
        """Whether the statements before the base cases give the same on every call."""
        bound, varying = names_bound(self.prelude), names_bound(self.decision) | self.changing
        if (names_read(self.prelude) | bound) & varying or bound & self.parameters:
            return False
        is_plain = all(isinstance(each, ast.Assign) and _is_fixed_number(code, each.value) for each in self.prelude)
        has_lists = within(self.prelude, ast.List, ast.Dict, ast.Set, *COMPREHENSIONS)
        is_left_alone = code.is_pure(*self.decision) and changes_nothing(code, self.decision) and not has_lists
        return code.is_pure(*self.prelude) and (is_plain or is_left_alone)

    def check_levels(self, code: Proof) -> None:
        """Refuse unless each level tests the arguments first, and keeps them."""
        if not self.bases or not self.has_fixed_prelude(code):
            raise Refusal("it does not start by testing its arguments for the base case")
        if names_bound(self.decision) & self.parameters or names_bound(self.tests):
            raise Refusal("it assigns to a parameter, and the steps need each level's own value")
        code.require_pure(*self.tests)
