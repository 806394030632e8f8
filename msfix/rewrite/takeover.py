"""What a fix relies on when it takes a value from the Python interpreter and gives it to the compiler.

The interpreter hands out copies of its Tensors, shares its lists and dicts as Python does, and lets the sides of a
Tensor condition differ in type. The compiler does none of these, so code that gave the right value may then fail.
"""

import ast

from ..analysis.aliases import shared_at
from ..analysis.code import Code
from ..analysis.control import tests_in
from ..analysis.proof import Proof
from ..analysis.values import Kind
from ..analysis.writes import changed_container, written_tensor


def rely_on_plain_use(code: Proof, is_container: bool = True) -> None:
    """Make a fix unsafe where graph code overwrites a Tensor, branches on one, or changes a shared container.

    Any Tensor may be the one: calls and SequentialCells hand it on, and the compiler drops a cast or `* 1` on the way.
    """
    doubts = [_overwrite, _fork, _shared_change] if is_container else [_overwrite, _fork]
    callers = code.graph.upstream([code.function])
    near = code.graph.downstream(callers)
    nearest_first = sorted(
        code.graph.references, key=lambda each: (each not in callers, each not in near, each.qualified_name)
    )
    for doubt in doubts:
        if sentence := next(filter(None, (code.at(each).once(doubt) for each in nearest_first)), ""):
            code.assume(sentence)


def _overwrite(code: Code) -> str:
    updates = (each for each in code.nodes(ast.AugAssign) if code.likely(each.target).may_be(Kind.TENSOR, Kind.UNKNOWN))
    stores = (each for each in code.nodes(ast.Subscript, ast.Call) if _may_write_tensor(code, each))
    write = next(updates, None) or next(stores, None)
    return f"This assumes that nothing else needs what {code.quote(write)} may overwrite." if write else ""


def _may_write_tensor(code: Code, node: ast.AST) -> bool:
    tensor = written_tensor(code, node)
    return tensor is not None and not code.likely(tensor).is_a("Parameter")


def _shared_change(code: Code) -> str:
    for write in code.nodes(ast.Subscript, ast.Call, ast.AugAssign):
        if (container := changed_container(code, write)) and shared_at(code, container):
            return f"This assumes that no other name needs to see the change that {code.quote(write)} makes."
    return ""


def _fork(code: Code) -> str:
    for test in tests_in(code.scope):
        if code.likely(test).may_be(Kind.TENSOR, Kind.UNKNOWN):
            return f"This assumes that both sides of {code.quote(test)} give the same keys, lengths and types."
    return ""
