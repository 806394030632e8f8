"""`while True` is unrolled for as long as a counter in it is a constant, even a Tensor constant."""

import ast
from collections.abc import Iterator

from msfix.analysis.code import Code
from msfix.analysis.control import Loop, conditions_around, is_endless, jumps, names_read, number, within
from msfix.analysis.shapes import carried
from msfix.graph.scopes import Binding
from msfix.rewrite.legacy.editor import Changes, Rewrite


def constant_counters(code: Code, loop: Loop) -> set[str]:
    """The variables of an endless loop whose changing value the compiler can work out for every round."""
    variables = carried(code, loop) if is_endless(loop) else {}
    counters = set()
    for name, inside in variables.items():
        starts = [binding for binding in code.flow.before(loop, name) if binding not in inside]
        is_number = code.kinds.held([*starts, *inside]).is_number
        is_constant = is_number or all(_is_constant(code, binding, name) for binding in [*starts, *inside])
        if is_constant and names_read(binding.statement for binding in inside) & variables.keys():
            counters.add(name)
    return counters


def _is_constant(code: Code, binding: Binding, name: str) -> bool:
    """Whether a binding gives `Tensor(0)`, or moves the variable by a literal."""
    match binding.value or binding.statement:
        case ast.Call(function, [value, *_]):
            return code.external(function) == "mindspore.Tensor" and number(value) is not None
        case ast.BinOp(ast.Name(moved), _, step) | ast.AugAssign(ast.Name(moved), _, step):
            return moved == name and number(step) is not None
    return False


def is_counted(code: Code, loop: Loop) -> bool:
    """Whether such counters alone can end an endless loop, so that unrolling it comes to an end."""
    counters = constant_counters(code, loop)

    def is_static(test: ast.expr) -> bool:
        others = (name for name in within(test, ast.Name) if name.id not in counters)
        return not code.is_tensor_test(test) or all(code.values(name).is_number for name in others)

    for exit in [*jumps(loop.body, ast.Break), *within(loop.body, ast.Return)] if counters else []:
        tests = [test for test in conditions_around(code.scope, exit) if code.scope.contains(loop, test)]
        static = [[each for each in _alternatives(test) if is_static(each)] for test in tests]
        if all(static) and any(names_read(each) & counters for each in static):
            return True
    return False


def _alternatives(test: ast.expr) -> Iterator[ast.expr]:
    yield from test.values if isinstance(test, ast.BoolOp) and isinstance(test.op, ast.Or) else [test]


def keep_rolled(loop: ast.While, rewrite: Rewrite, changes: Changes) -> None:
    """Make the test a Tensor. The compiler then takes the end of the loop for reachable, and wants a value there."""
    rewrite.replace(loop.test, f"{rewrite.spell('mindspore.Tensor')}(True)")
    returns = [each for each in rewrite.code.nodes(ast.Return) if rewrite.code.scope.contains(loop, each)]
    if returns and not jumps(loop.body, ast.Break):
        block = rewrite.code.scope.block_of(loop)
        match block[block.index(loop) + 1 :]:
            case [ast.Return() as unreachable]:
                rewrite.replace(unreachable, rewrite.text(returns[0], changes))
            case _:
                rewrite.insert_after(loop, rewrite.text(returns[0], changes))
