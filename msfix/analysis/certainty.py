"""Whether the compiler is certain to meet some code, or a flag may lead it past."""

import ast
from collections.abc import Iterator
from typing import TYPE_CHECKING

from ..graph.scopes import Function, Scope
from .control import always_leaves, within
from .evidence import PROVED
from .values import Values

if TYPE_CHECKING:
    from .code import Code


def is_certain(code: "Code", node: ast.AST) -> bool:
    """Whether some chain of calls leads from an entry point to a node, past no flag that may turn it away."""
    graph = code.graph
    pending: list[tuple[ast.AST, Scope]] = [(node, code.scope)]
    seen: set[Scope] = set()
    for place, scope in pending:
        if scope in seen or not _is_always_met(code.at(scope), place):
            continue
        if not isinstance(scope, Function) or scope in graph.entries.functions or scope not in graph:
            return True
        seen.add(scope)
        pending += graph.references[scope]
    return False


def _is_always_met(code: "Code", node: ast.AST) -> bool:
    return all(_comes_out(code, test, outcome) for test, outcome in outcomes_before(code.scope, node))


def _comes_out(code: "Code", test: ast.expr, outcome: bool) -> bool:
    """Whether a test is proved to have an outcome for at least one caller. Both sides of a Tensor's are compiled."""
    match test:
        case ast.UnaryOp(ast.Not(), operand):
            return _comes_out(code, operand, not outcome)
        case ast.BoolOp(connective, parts):
            combine = all if isinstance(connective, ast.And) == outcome else any
            return combine(_comes_out(code, part, outcome) for part in parts)
    proved = (value for value in code.likely(test) if value.basis == PROVED and value.detail_basis == PROVED)
    return any(Values([value]).truth is outcome for value in proved) or code.is_tensor_test(test)


def outcomes_before(scope: Scope, node: ast.AST) -> Iterator[tuple[ast.expr, bool]]:
    """The conditions that decide whether a node is reached, each with the outcome that leads there."""
    for around in scope.ancestors(node):
        match around:
            case ast.If(test, body) if node is not test:
                yield test, node in body
            case ast.IfExp(test, chosen) if node is not test:
                yield test, node is chosen
            case ast.BoolOp(connective, parts) if isinstance(node, ast.expr):
                yield from ((part, isinstance(connective, ast.And)) for part in parts[: parts.index(node)])
        if isinstance(node, ast.stmt):
            yield from _exits_before(scope, node)
        node = around


def _exits_before(scope: Scope, statement: ast.stmt) -> Iterator[tuple[ast.expr, bool]]:
    """The conditions earlier in a statement's block that leave it on one side. A check that raises is no flag."""
    for earlier in scope.block_of(statement):
        if earlier is statement:
            return
        if isinstance(earlier, ast.If):
            for side, outcome in (earlier.body, False), (earlier.orelse, True):
                if always_leaves(side) and within(side, ast.Return, ast.Break, ast.Continue):
                    yield earlier.test, outcome
