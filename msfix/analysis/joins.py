"""The places at which values meet that a Tensor condition has parted."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from ..graph.scopes import Binding
from .code import Code
from .control import names_bound, names_read, number, position, within
from .interpreter import is_computed
from .values import Values

# What the compilers say when the values differ.
JOIN_MESSAGES = ("Cannot join the return values", "(Type|Shape) Join Failed", "do not join")


class Side(NamedTuple):
    """One of the values that meet: an expression, or a binding with the node that best shows it."""

    node: ast.AST
    values: Values
    binding: Binding | None = None

    @property
    def source(self) -> ast.expr | Binding:
        if self.binding:
            return self.binding
        assert isinstance(self.node, ast.expr)
        return self.node


class Join(NamedTuple):
    node: ast.AST
    test: ast.expr
    sides: list[Side]
    variable: str = ""

    @property
    def subject(self) -> str:
        return f"`{self.variable}`" if self.variable else "The result"


def joins(code: Code) -> list[Join]:
    return [*_of_expressions(code), *_of_variables(code), *_of_returns(code)]


def is_surely_joined(code: Code, join: Join) -> bool:
    """Whether the compiler must give the sides one type. It need not where it folds the test or parts the paths."""
    if not code.likely(join.test).is_surely_tensor or not is_computed(code, join.test):
        return False
    if join.variable:
        return not within(join.node, ast.Return, ast.Break, ast.Continue) and not _chooses_literals(code, join.node)
    if code.function in code.graph.entries.functions:
        return True
    calls = code.graph.callers.of(code.function)
    return not calls or not all(isinstance(scope.parent_of(call), ast.Expr) for call, scope in calls)


def _chooses_literals(code: Code, branch: ast.AST) -> bool:
    """After branches that give a variable nothing but literals, the compiler goes on with each literal apart."""
    assert isinstance(branch, ast.If)
    held = (code.flow.after(branch, name) for name in names_bound(branch) if code.flow.is_read_after(branch, name))
    return any(all(number(each.value) is not None for each in bindings) for bindings in held)


def _columns(code: Code, node: ast.AST, test: ast.expr, values: list[ast.expr]) -> Iterator[Join]:
    """Tuples of one length meet item by item."""
    rows = [value.elts for value in values if isinstance(value, ast.Tuple) and value.elts]
    is_table = len(rows) == len(values) and len(set(map(len, rows))) == 1
    columns = list(zip(*rows, strict=True)) if is_table else [tuple(values)]
    for column in columns:
        yield Join(node, test, [Side(leaf, code.likely(leaf)) for value in column for leaf in _leaves(value)])


def _leaves(value: ast.expr) -> list[ast.expr]:
    """The values that a conditional expression chooses from. One that asks for a type stays whole."""
    if not isinstance(value, ast.IfExp) or "isinstance" in names_read(value.test):
        return [value]
    return _leaves(value.body) + _leaves(value.orelse)


def _of_expressions(code: Code) -> Iterator[Join]:
    for choice in code.nodes(ast.IfExp):
        if code.is_tensor_test(choice.test):
            yield from _columns(code, choice, choice.test, [choice.body, choice.orelse])


def _of_variables(code: Code) -> Iterator[Join]:
    for branch in code.nodes(ast.If):
        if not code.is_tensor_test(branch.test):
            continue
        for name in sorted(names_bound(branch) & code.scope.bindings.keys()):
            bindings = code.flow.after(branch, name)
            earlier = [each for each in bindings if not code.scope.contains(branch, each.node)]
            if earlier == bindings or not code.flow.is_read_after(branch, name):
                continue
            if len({value.kind for value in code.likely_held(earlier)}) > 1:
                # Which of these reaches the branch is for the compiler to say.
                bindings = [each for each in bindings if each not in earlier]
            sides = [Side(each.value or each.node, code.likely_held([each]), each) for each in bindings]
            yield Join(branch, branch.test, sides, name)


def _of_returns(code: Code) -> Iterator[Join]:
    returns = code.nodes(ast.Return)
    if len(returns) < 2:
        return
    for first in returns:
        test = next(code.tensor_tests_around(first), None)
        if test:
            decided = code.parent(test)
            later = [
                each.value
                for each in returns
                if each.value and (code.scope.contains(decided, each) or _falls_to(code, decided, each))
            ]
            yield from _columns(code, decided, test, later)
            return


def _falls_to(code: Code, statement: ast.AST, result: ast.Return) -> bool:
    """Whether a return lies after a statement, and not in another branch of an `if` around it."""
    shared = next(each for each in code.scope.ancestors(statement) if code.scope.contains(each, result))
    is_apart = (
        isinstance(shared, ast.If)
        and any(code.scope.contains(each, statement) for each in shared.body)
        and any(code.scope.contains(each, result) for each in shared.orelse)
    )
    return position(result) > position(statement) and not is_apart
