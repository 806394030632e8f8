"""A Python int has no bound. An int64 has room for any count or sum of rounds, but not for what doubles in each."""

import ast

from msfix.analysis.control import within
from msfix.analysis.proof import Proof
from msfix.graph.scopes import Binding

Operation = ast.BinOp | ast.AugAssign
# MindSpore works out `%` and `//` in float64, which holds whole numbers up to this.
EXACT = 2**53


def may_overflow(code: Proof, operation: Operation) -> bool:
    """Whether a product is made from its own earlier result, or a sum is made from it on both sides."""
    operands = _operands(operation)
    if isinstance(operation.op, ast.Add):
        return all(_comes_from(code, each, operation, stops_at=(ast.FloorDiv, ast.Mod)) for each in operands)
    if isinstance(operation.op, ast.Mult | ast.Pow):
        return any(_comes_from(code, each, operation) for each in operands) and not _is_reduced(code, operation)
    return False


def _operands(operation: Operation) -> list[ast.expr]:
    if isinstance(operation, ast.BinOp):
        return [operation.left, operation.right]
    return [operation.target, operation.value]


def _comes_from(code: Proof, value: ast.expr, operation: Operation, stops_at: tuple[type, ...] = ()) -> bool:
    pending: list[ast.AST] = [value]
    seen = set[Binding]()
    for node in pending:
        if node is operation:
            return True
        if isinstance(node, ast.Name):
            bindings = set(code.flow.reaching(node)) - seen
            seen |= bindings
            pending += (each.value or each.statement for each in bindings if not isinstance(each.node, ast.arg))
        elif isinstance(node, ast.expr | ast.AugAssign) and not isinstance(getattr(node, "op", None), stops_at):
            pending += ast.iter_child_nodes(node)
    return False


def _is_reduced(code: Proof, product: Operation) -> bool:
    """Whether a product of small numbers goes straight into a `%` by a small one."""
    for around in code.scope.ancestors(product):
        if isinstance(around, ast.BinOp) and isinstance(around.op, ast.Mod):
            sizes = [size for part in within(around, ast.expr) for size in code.likely(part).constants]
            return code.proved(around.right).constant is not None and all(size * size < EXACT for size in sizes)
    return False
