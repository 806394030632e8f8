"""What a fix relies on when it takes a value from the Python interpreter and gives it to the compiler.

The interpreter hands out copies of its Tensors, shares its lists and dicts as Python does, and lets them differ between
the sides of a Tensor condition. The compiler does none of these, so code that gave the right value may then fail.
"""

import ast
from collections.abc import Callable, Iterable

from ..analysis.aliases import shared_at
from ..analysis.code import Code
from ..analysis.control import simple_tests
from ..analysis.proof import Proof
from ..analysis.values import Kind
from ..analysis.writes import changed_container, written_tensor
from ..graph.scopes import Function


def rely_on_plain_tensors(code: Proof) -> None:
    """Make a fix unsafe where graph code changes a Tensor in place.

    Any Tensor may be the one: calls and SequentialCells hand it on, and the compiler drops a cast or `* 1` on the way.
    """
    _doubt(code, code.graph.references, _overwrite)


def rely_on_plain_container(code: Proof) -> None:
    """Also where code that the container may reach changes one that is shared, or branches on a Tensor."""
    rely_on_plain_tensors(code)
    callers = code.graph.upstream([code.function])
    results = (code.facts.result(each) for each in callers if each in code.graph.entries.functions)
    may_leave = any(each.may_be(Kind.SEQUENCE, Kind.DICT, Kind.OBJECT, Kind.UNKNOWN) for each in results)
    network = code.graph.references if may_leave else code.graph.downstream(callers)
    _doubt(code, network, _shared_change)
    _doubt(code, network, _fork)


def _doubt(code: Proof, network: Iterable[Function], assumption: Callable[[Code], str]) -> None:
    callers = code.graph.upstream([code.function])
    near = code.graph.downstream(callers)
    nearest_first = sorted(network, key=lambda each: (each not in callers, each not in near, each.qualified_name))
    if sentence := next(filter(None, (code.at(each).once(assumption) for each in nearest_first)), ""):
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
    forks: list[ast.If | ast.IfExp | ast.While] = code.nodes(ast.If, ast.IfExp, ast.While)
    for test in (each for fork in forks for each in simple_tests(fork.test)):
        if code.likely(test).may_be(Kind.TENSOR, Kind.UNKNOWN):
            return f"This assumes that {code.quote(test)} does not decide a container's keys, length or types."
    return ""
