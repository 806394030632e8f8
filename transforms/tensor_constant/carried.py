"""The Python numbers that a loop carries, and the loops that a Tensor ends."""

import ast
from itertools import takewhile
from typing import NamedTuple

from msfix.analysis.code import Code
from msfix.analysis.control import (
    Loop,
    conditions_around,
    is_endless,
    names_read,
    number,
    position,
    ways_out,
    within,
)
from msfix.analysis.joins import Join
from msfix.analysis.loops import carried, ending_tensor
from msfix.graph.scopes import Binding

Variables = dict[str, list[Binding]]


class Dynamic(NamedTuple):
    """A loop, the Tensor that ends it, and the numbers that it is the first to carry."""

    loop: Loop
    bound: ast.expr
    numbers: Variables


def carried_numbers(code: Code, loop: Loop) -> Variables:
    """The carried variables that a Python number may start, with their bindings in the loop."""
    return {
        name: inside
        for name, inside in carried(code, loop).items()
        if any(code.likely_held([start]).is_number for start in starts(code, loop, name, inside))
    }


def starts(code: Code, loop: Loop, name: str, inside: list[Binding]) -> list[Binding]:
    return [binding for binding in code.flow.before(loop, name) if binding not in inside]


def dynamic_loops(code: Code) -> list[Dynamic]:
    return code.once(_dynamic_loops)


def _dynamic_loops(code: Code) -> list[Dynamic]:
    """A number that several of them carry is a Tensor for all once the first is repaired."""
    found, taken = [], set[Binding]()
    loops: list[Loop] = [*code.nodes(ast.While), *code.nodes(ast.For)]
    for loop in sorted(loops, key=position):
        if (bound := ending_tensor(code, loop)) and not _is_counted(code, loop):
            numbers = carried_numbers(code, loop)
            first = {name: inside for name, inside in numbers.items() if taken.isdisjoint(code.flow.before(loop, name))}
            taken.update(binding for inside in numbers.values() for binding in inside)
            found.append(Dynamic(loop, bound, first))
    return found


def outside_dynamic_loops(code: Code, found: list[Join]) -> list[Join]:
    """The joins that remain once each loop's numbers are Tensors."""
    loops = dynamic_loops(code) if found else []
    taken = {binding for each in loops for inside in each.numbers.values() for binding in inside}
    return [join for join in found if taken.isdisjoint(side.binding for side in join.sides)]


def constant_counters(code: Code, loop: Loop) -> set[str]:
    """The variables of an endless loop whose changing value the compiler can work out for every round."""
    variables = carried(code, loop) if is_endless(loop) else {}
    counters = set()
    for name, inside in variables.items():
        bindings = [*starts(code, loop, name, inside), *inside]
        is_constant = code.likely_held(bindings).is_number or all(_is_constant(code, each, name) for each in bindings)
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


def _is_counted(code: Code, loop: Loop) -> bool:
    """Whether such counters alone can end an endless loop, so that unrolling it comes to an end."""
    counters = constant_counters(code, loop)

    def is_static(test: ast.expr) -> bool:
        others = (name for name in within(test, ast.Name) if name.id not in counters)
        return not code.is_tensor_test(test) or all(code.likely(name).is_number for name in others)

    def ends_by_count(way_out: ast.stmt) -> bool:
        tests = [test for test in conditions_around(code.scope, way_out) if code.scope.contains(loop, test)]
        # After a Tensor, `or` gives a Tensor whatever the count is.
        static = [list(takewhile(is_static, _alternatives(test))) for test in tests]
        return all(static) and any(names_read(each) & counters for each in static)

    return bool(counters) and any(map(ends_by_count, ways_out(loop)))


def _alternatives(test: ast.expr) -> list[ast.expr]:
    return test.values if isinstance(test, ast.BoolOp) and isinstance(test.op, ast.Or) else [test]
