"""`Tensor(...)`, NumPy and `item` may copy a Tensor, and what takes their place does not. A write in place can tell."""

import ast

from msfix.analysis.control import loops_around
from msfix.analysis.proof import Proof
from msfix.analysis.tensors import is_calculation
from msfix.graph.scopes import Binding


def require_no_shared_write(code: Proof, copy: ast.expr, source: ast.expr) -> None:
    if _is_new(code, source):
        return
    match code.parent(copy):
        case ast.BinOp() | ast.Compare() | ast.UnaryOp():
            return
        case ast.Assign([ast.Name() as target]):
            is_operand = (isinstance(code.parent(use), ast.BinOp | ast.Compare) for use in _uses(code, target))
            if all(is_operand) and _is_undisturbed(code, target):
                return
    code.assume("This assumes that neither the new Tensor nor its source is changed in place afterwards.")


def require_lasting_value(code: Proof, target: ast.Name, sources: list[ast.expr]) -> None:
    """A variable that held a copy now shows each later change to its sources."""
    shared = [each for each in sources if not _is_new(code, each)]
    if shared and not _is_undisturbed(code, target):
        code.assume(f"This assumes that {code.quote(shared[0])} is not changed in place while `{target.id}` is in use.")


def _is_new(code: Proof, tensor: ast.expr) -> bool:
    """Whether nothing else holds a Tensor: it is calculated here, or was for a variable that is read only here."""
    match tensor:
        case ast.BinOp() | ast.Compare():
            return True
        case ast.Call():
            return is_calculation(code, tensor)
        case ast.Name(name) if name not in code.flow.captured:
            match code.flow.reaching(tensor):
                case [Binding(_, ast.Assign([ast.Name()], value)) as binding]:
                    is_read_once = code.flow.uses(binding) == [tensor]
                    is_in_step = loops_around(code.scope, tensor) == loops_around(code.scope, binding.node)
                    return is_read_once and is_in_step and _is_new(code, value)
    return False


def _uses(code: Proof, target: ast.Name) -> list[ast.Name]:
    return [use for each in code.scope.bindings[target.id] if each.node is target for use in code.flow.uses(each)]


def _is_undisturbed(code: Proof, target: ast.Name) -> bool:
    """Whether nothing can write to a Tensor from a variable's assignment up to its last read."""
    lines = [use.lineno for use in _uses(code, target)]
    if target.id in code.flow.captured or any(line <= target.lineno for line in lines):
        return False
    last = max(lines, default=target.lineno)
    return code.is_pure(*(each for each in code.scope.statements if target.lineno < each.lineno <= last))
