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
    return _is_always_met(code, node) and _is_always_reached(code)


def _is_always_reached(code: "Code") -> bool:
    """Search backward for an entry point. The verdicts on the way are kept, so a long chain is walked only once."""
    graph, verdicts = code.graph, code.facts.reached
    # For each function on the way, the one that it leads to.
    leads_to: dict[Scope, Scope | None] = {code.scope: None}
    pending = [code.scope]
    for scope in pending:
        is_start = not isinstance(scope, Function) or scope in graph.entries.functions or scope not in graph
        if is_start or verdicts.get(scope):
            step: Scope | None = scope
            while step:
                verdicts[step], step = True, leads_to[step]
            return True
        assert isinstance(scope, Function)
        if scope in verdicts:
            continue
        for place, caller in graph.references[scope]:
            if caller not in leads_to and _is_always_met(code.at(caller), place):
                leads_to[caller] = scope
                pending.append(caller)
    verdicts.update(dict.fromkeys(pending, False))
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
