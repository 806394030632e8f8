"""A recursive function taken apart: what comes first, its base cases, and the rest, which recurses."""

import ast
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from msfix.analysis.control import (
    always_leaves,
    loops_around,
    names_bound,
    names_read,
    number,
    within,
    without_docstring,
)
from msfix.analysis.effects import side_effect
from msfix.analysis.values import Kind
from msfix.errors import Refusal
from msfix.graph import framework
from msfix.graph.calls import arguments
from msfix.graph.names import made_by
from msfix.graph.scopes import COMPREHENSIONS
from msfix.rewrite.legacy.editor import Changes, Rewrite, assignment
from msfix.rewrite.legacy.outline import Branch, Jump, Part, land, outline, render
from msfix.rewrite.legacy.precedence import Level, fit

# Statements to run, or the one expression to return.
Body = Sequence[ast.stmt] | ast.expr
OnReturn = Callable[[ast.expr | None], list[Part]]
DONE = Jump("done")
_HIDE_A_CALL = (ast.BoolOp, ast.Try, ast.With, ast.Match, *COMPREHENSIONS)


class BaseCase(NamedTuple):
    """`body` gives the result when `test` is `holds`."""

    test: ast.expr
    holds: bool
    body: Body


def nodes_of(body: Body) -> Sequence[ast.AST]:
    return [body] if isinstance(body, ast.expr) else body


class Recursion:
    def __init__(self, rewrite: Rewrite, calls: list[ast.Call]) -> None:
        self.rewrite, self.code, self.calls = rewrite, rewrite.code, calls
        self.function = self.code.function
        self._check()
        self.statements = without_docstring(self.function.body)
        self.moves = {call: self._moves(call) for call in calls}
        self.changing = {name for moves in self.moves.values() for name in moves}
        decides = (
            index for index, each in enumerate(self.statements) if within(each, ast.Return) or self.recurses([each])
        )
        self.prelude = self.statements[: (start := next(decides))]
        self.bases: list[BaseCase] = []
        self.rest = self._peel(self.statements[start:])

    def _check(self) -> None:
        code, function = self.code, self.function
        has_decorator = bool(set(code.names.decorators(function)) - {*framework.JIT, "builtins.staticmethod"})
        if has_decorator or not isinstance(function.node, ast.FunctionDef):
            raise Refusal("a decorator runs on each call, or the function is a lambda")
        if function.node.args.vararg or function.node.args.kwarg:
            raise Refusal("it takes * or ** arguments")
        if within(function.body, ast.FunctionDef, ast.ClassDef, ast.Lambda, ast.GeneratorExp):
            raise Refusal("it holds a closure that would see later rounds")
        for call in self.calls:
            is_ambiguous = not function.is_receiver(call.func) and len(code.resolve(call.func)) > 1
            if is_ambiguous or code.names.callees(call, function) != [function]:
                raise Refusal("a subclass or a later binding may take the call elsewhere")
            is_hidden = any(isinstance(each, _HIDE_A_CALL) or each in self.calls for each in function.ancestors(call))
            if is_hidden or loops_around(function, call):
                raise Refusal("it calls itself inside a loop, a short circuit or another such call")

    def _moves(self, call: ast.Call) -> dict[str, ast.expr]:
        """The parameters that a call gives a new value, in the order of evaluation."""
        function = self.function
        given = arguments(self.code.names, call, function, function)
        if given is None:
            raise Refusal("its arguments are passed with * or **")
        for name, default in function.defaults.items():
            if name not in given:
                found = function.lookup(default.id) if isinstance(default, ast.Name) else []
                is_global = len(found) == 1 and not found[0].scope.parent
                if not (is_global or isinstance(default, ast.Constant) or number(default) is not None):
                    raise Refusal(f"the default of `{name}` is computed once, where the function is defined")
                given[name] = default
        return {name: value for name, value in given.items() if getattr(value, "id", None) != name}

    def recurses(self, body: Body) -> bool:
        return any(self.function.contains(node, call) for node in nodes_of(body) for call in self.calls)

    def _peel(self, body: Body) -> Body:
        """Move the leading base cases of a body to `bases`, and return what remains."""
        match body:
            case ast.IfExp(test, yes, no) | [ast.Return(ast.IfExp(test, yes, no)), *_]:
                sides: tuple[Body, Body] = yes, no
            case [ast.If(test, inner, orelse), *after] if always_leaves(inner) or always_leaves(orelse):
                sides = (
                    (inner if always_leaves(inner) else [*inner, *after]),
                    (orelse if always_leaves(orelse) else [*orelse, *after]),
                )
            case _:
                return body
        for holds in (True, False):
            base, other = sides if holds else sides[::-1]
            if (
                not self.recurses(test)
                and not self.recurses(base)
                and (isinstance(base, ast.expr) or always_leaves(base))
            ):
                self.bases.append(BaseCase(test, holds, base))
                return self._peel(other)
        return body

    def is_tail(self, node: ast.expr) -> bool:
        parent = self.code.parent(node)
        return isinstance(parent, ast.Return) or (
            isinstance(parent, ast.IfExp) and node is not parent.test and self.is_tail(parent)
        )

    @cached_property
    def calls_per_path(self) -> set[int | None]:
        """How often `rest` may call the function before it returns. None stands for a path that cannot be counted."""
        return self._calls_in(self.rest) if isinstance(self.rest, ast.expr) else self._calls_along(self.rest, 0)

    def _calls_in(self, node: ast.AST, earlier: int = 0) -> set[int | None]:
        if isinstance(node, ast.IfExp) and self.is_tail(node) and not self.recurses(node.test):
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

    def is_pure(self, nodes: Iterable[ast.AST]) -> bool:
        return side_effect(self.code, nodes, [self.function]) is None

    @cached_property
    def has_fixed_prelude(self) -> bool:
        """Whether the statements before the base cases give the same on every call."""
        others = names_bound(self.statements[len(self.prelude) :]) | self.changing
        parameters = {parameter.arg for parameter in self.function.parameters}
        is_apart = (
            not (names_read(self.prelude) | names_bound(self.prelude)) & others
            and not names_bound(self.prelude) & parameters
        )
        reads_state = within(self.prelude, ast.Attribute, ast.Subscript) and not self.is_pure(self.statements)
        return is_apart and self.is_pure(self.prelude) and not reads_state

    def shift(self, name: str, value: ast.expr | None) -> int | None:
        """The `k` of an argument `name + k`."""
        match value:
            case ast.BinOp(ast.Name(left), ast.Add() | ast.Sub() as op, right) if left == name:
                size = self.constant(right)
                if isinstance(size, int) and size:
                    return size if isinstance(op, ast.Add) else -size
        return None

    def constant(self, node: ast.expr) -> int | float | None:
        """The value of a number, or of a Tensor made from one, that no parameter decides."""
        if names_read(node) & {parameter.arg for parameter in self.function.parameters} - {self.function.receiver}:
            return None
        match [getattr(each, "call", None) for each in self.code.resolve(node)]:
            case [ast.Call(_, [value, *_])] if all(
                made_by(each) == "mindspore.Tensor" for each in self.code.resolve(node)
            ):
                return number(value)
        return self.code.values(node).constant

    def is_integer(self, name: str) -> bool:
        found = self.code.kinds.held(self.function.bindings[name][:1])
        return all(value.kind is Kind.INT or value.dtype in framework.INTEGER_DTYPES for value in found)

    def is_float(self, name: str) -> bool:
        found = self.code.kinds.held(self.function.bindings[name][:1])
        return any(value.kind is Kind.FLOAT or value.dtype in framework.FLOAT_DTYPES for value in found)

    # Text

    def update(self, call: ast.Call) -> list[Part]:
        """The assignments that stand for a call: one by one, or at once where they read each other."""
        moves = self.moves[call]
        pairs = [(name, self.rewrite.text(value)) for name, value in moves.items()]
        names = list(moves)
        if any(set(names[:index]) & names_read(value) for index, value in enumerate(moves.values())):
            return [assignment(pairs)]
        return [assignment([pair]) for pair in pairs]

    def goes_on(self, bases: Sequence[BaseCase]) -> str:
        """The test that none of these base cases holds."""
        tests = [
            self.rewrite.negation(b.test, ordered=self._is_ordered(b.test)) if b.holds else self.rewrite.text(b.test)
            for b in bases
        ]
        return tests[0] if len(tests) == 1 else " and ".join(fit(test, Level.NOT) for test in tests)

    def branch(self, base: BaseCase, body: list[Part], orelse: Sequence[Part] = ()) -> Branch:
        """`body` where a base case holds."""
        return Branch(
            self.rewrite.text(base.test) if base.holds else self.rewrite.negation(base.test), body, list(orelse)
        )

    def _is_ordered(self, test: ast.expr) -> bool:
        sides = [test.left, *test.comparators] if isinstance(test, ast.Compare) else [test]
        return all(
            v.kind is Kind.INT or v.dtype in framework.INTEGER_DTYPES for side in sides for v in self.code.values(side)
        )

    def parts(self, body: Body, on_return: OnReturn, changes: Changes | None = None) -> list[Part]:
        """A body with `on_return` in place of each return."""

        def returning(value: ast.expr | None) -> list[Part]:
            if isinstance(value, ast.IfExp) and self.recurses(value):
                negation = self.rewrite.negation(value.test, changes)
                return [
                    Branch(
                        self.rewrite.text(value.test, changes), returning(value.body), returning(value.orelse), negation
                    )
                ]
            return on_return(value)

        if isinstance(body, ast.expr):
            return returning(body)
        return outline(
            self.rewrite, body, lambda each: returning(each.value) if isinstance(each, ast.Return) else None, changes
        )

    def assigning(self, name: str, body: Body, changes: Changes | None = None) -> list[Part]:
        """A body that puts its result in `name`."""

        def on_return(value: ast.expr | None) -> list[Part]:
            text = self.rewrite.text(value, changes) if value else "None"
            return [DONE] if text == name else [f"{name} = {text}", DONE]

        return self.landed(self.parts(body, on_return, changes))

    def landed(self, parts: list[Part]) -> list[Part]:
        return land(parts, DONE.label, lambda: self.rewrite.fresh("done"))

    def write(self, parts: list[Part], keep: int = 0) -> None:
        """Put `parts` in place of all that follows the prelude and `keep` more statements."""
        replaced = self.statements[len(self.prelude) + keep :]
        self.rewrite.replace_block(replaced, render(self.rewrite, parts))
