"""Whether part of a generator may run before its consumer asks for it."""

import ast
from collections.abc import Sequence

from msfix.analysis.code import Code
from msfix.analysis.control import names_read, number, within
from msfix.analysis.effects import changes_nothing
from msfix.analysis.proof import Proof
from msfix.graph.scopes import Function


def may_fail(code: Code, nodes: Sequence[ast.AST]) -> bool:
    """Whether some code could raise, or never end, in a round that the consumer would not have asked for."""
    operands = [(each.op, each.right) for each in within(nodes, ast.BinOp)]
    operands += [(each.op, each.value) for each in within(nodes, ast.AugAssign)]
    divides = any(isinstance(op, ast.Div | ast.FloorDiv | ast.Mod) and not number(by) for op, by in operands)
    calls = [call for call in within(nodes, ast.Call) if code.builtin(call) not in ("range", "len")]
    return divides or bool(calls or within(nodes, ast.Subscript, ast.Raise, ast.Assert, ast.While, ast.YieldFrom))


def may_run_early(code: Proof, inner: Proof, statements: Sequence[ast.AST], takers: Sequence[ast.AST]) -> bool:
    """Whether part of a generator gives the same before its consumer's code as after it. `takers` ask for values."""
    if not statements:
        return True
    if not inner.is_pure(*statements) or reads_variables_of(code, inner.function):
        return False
    names = [name for name in within(statements, ast.Name) if isinstance(name.ctx, ast.Load)]
    read = [each for each in (*names, *within(statements, ast.Attribute)) if not _is_only_a_path(inner, each)]
    reads_only_numbers = all(inner.is_stable(each) and inner.proved(each).is_number for each in read)
    return reads_only_numbers or changes_nothing(code, code.function.body, but=takers)


def _is_only_a_path(code: Code, node: ast.expr) -> bool:
    """Whether a node is the `self` of `self.rate`, or a function such as `range` or `math.cos`."""
    return isinstance(code.parent(node), ast.Attribute) or code.external(node).startswith(("builtins.", "math."))


def reads_variables_of(code: Code, generator: Function) -> bool:
    """Whether an inner generator reads a variable that the function around it assigns more than once."""
    if generator.parent is not code.scope:
        return False
    outer = names_read(generator.body) - generator.bindings.keys()
    return any(len(code.scope.bindings.get(name, ())) > 1 for name in outer)
