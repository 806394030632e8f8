"""Numbers that a loop carries, where a Tensor ends the loop or it is too long to unroll."""

import ast
from collections.abc import Iterator
from functools import partial

from msfix.analysis.code import Code
from msfix.analysis.control import Loop, jumps, names_bound, names_read, number, position
from msfix.analysis.effects import is_pure
from msfix.analysis.shapes import carried, shape_change
from msfix.analysis.values import NUMBERS, Kind
from msfix.compilers import Compiler
from msfix.errors import Refusal
from msfix.graph.scopes import Binding
from msfix.rewrite.legacy.editor import Rewrite
from msfix.rewrite.legacy.precedence import Level, fit
from msfix.rewrite.legacy.seeds import seed_before, sole_start
from msfix.rule import Problem

from .counters import Counters, dtype_of
from .endless import constant_counters, is_counted, keep_rolled
from .rounds import range_arguments, too_long


def check(code: Code, handled: set[str]) -> Iterator[Problem]:
    loops: list[Loop] = [*code.nodes(ast.While), *(each for each in code.nodes(ast.For) if range_arguments(code, each))]
    bounds = {loop: _tensor_bound(code, loop) for loop in sorted(loops, key=position)}
    # A bound that is an int in some calls is unrolled in those.
    dynamic = [loop for loop, bound in bounds.items() if bound and code.values(bound).is_tensor]
    longest = too_long(code, dynamic) if loops else None
    for loop, bound in bounds.items():
        if loop is longest:
            message, fails = "Unrolled, this loop exceeds the call depth limit.", Compiler.ALL
        elif bound and isinstance(loop, ast.For):
            if not code.values(bound).is_surely_tensor:
                continue
            message, fails = "`range` does not take a Tensor in graph mode.", Compiler.ALL
        elif bound and (counters := constant_counters(code, loop)):
            message = f"The constant `{min(counters)}` makes the compiler unroll this loop without end."
            message, fails = message + code.assumption(bound), Compiler.ALL
        elif bound and (numbers := _carried_numbers(code, loop, certain=True)):
            grows = [name for name, inside in numbers.items() if not code.kinds.held(inside).is_number]
            why = "becomes a Tensor in" if grows else "makes 1.9 unroll, without end,"
            name = (grows or list(numbers))[0]
            message = f"The Python number `{name}` {why} a loop that a Tensor ends.{code.assumption(bound)}"
            fails = Compiler.ALL if grows else Compiler.V1_9
        else:
            continue
        # A test that starts on Python numbers lets the compiler peel the first round off.
        is_certain = loop is longest or not bound or code.values(bound).is_tensor
        handled.update(_carried_numbers(code, loop))
        yield Problem(loop, message, partial(fix, loop, bound), fails=fails, certain=is_certain)


def _tensor_bound(code: Code, loop: Loop) -> ast.expr | None:
    """The Tensor that decides when a loop ends."""
    if isinstance(loop, ast.For):
        return next((each for each in range_arguments(code, loop) if code.values(each).may_be(Kind.TENSOR)), None)
    return None if is_counted(code, loop) else code.tensor_bound(loop)


def _carried_numbers(code: Code, loop: Loop, certain: bool = False) -> dict[str, list[Binding]]:
    """The carried variables that may be numbers as the loop starts, or with `certain` those that are."""
    found = {}
    for name, inside in carried(code, loop).items():
        starts = [binding for binding in code.flow.before(loop, name) if binding not in inside]
        start = code.kinds.held(starts)
        if start.is_number or (
            start.may_be(*NUMBERS) and (not certain or any(code.kinds.held([b]).is_number for b in starts))
        ):
            found[name] = inside
    return found


def fix(loop: Loop, bound: ast.expr | None, rewrite: Rewrite) -> None:
    code = rewrite.code
    is_surely_dynamic = bound and code.values(bound).is_surely_tensor
    if change := shape_change(code, loop, unknown_too=not is_surely_dynamic):
        raise Refusal(f"{code.quote(change)} may change a shape, which only an unrolled loop can do")
    if loop.orelse:
        raise Refusal("the loop has an `else`")
    numbers = _carried_numbers(code, loop)
    either = _int_or_tensor(code, loop, numbers)
    counting = {name for name, inside in numbers.items() if code.kinds.held(inside).is_number}
    accumulators = [name for name in numbers if name not in counting and name not in either]
    counters = Counters(rewrite, loop, [*accumulators, *either])
    for name in [*either, *(name for name in numbers if name in counting and name not in either)]:
        starts = code.flow.before(loop, name)
        dtype = dtype_of(code, [*starts, *numbers.get(name, ())])
        counters.add([*starts, *(numbers.get(name, ()) if name in either else ())], dtype)
        _start_counter(counters, loop, name, dtype)
    for name in accumulators:
        seed_before(
            rewrite,
            loop,
            name,
            [b for b in code.flow.each_round(loop, name) if b in numbers[name]] or numbers[name],
            either,
        )
        for binding in numbers[name]:
            counters.write_out(binding.statement)
    if isinstance(loop, ast.For):
        _as_while(counters, loop)
    else:
        _start_flags(rewrite, loop)
    counters.apply()
    if isinstance(loop, ast.While) and constant_counters(code, loop):
        keep_rolled(loop, rewrite, counters.changes)


def _int_or_tensor(code: Code, loop: Loop, numbers: dict[str, list[Binding]]) -> list[str]:
    """The variables that are an int in one call and a Tensor in another, and that the carried numbers depend on."""
    updates = [binding.statement for inside in numbers.values() for binding in inside]
    found = []
    for name in sorted(names_read(updates) & code.scope.bindings.keys()):
        starts = [code.kinds.held([binding]) for binding in code.flow.before(loop, name)]
        if (
            starts
            and all(each.may_be(Kind.TENSOR) for each in starts)
            and any(each.may_be(*NUMBERS) for each in starts)
        ):
            found.append(name)
    return found


def _start_counter(counters: Counters, loop: Loop, name: str, dtype: str) -> None:
    rewrite, code = counters.rewrite, counters.code
    value = sole_start(rewrite, loop, name)
    if value and code.values(value).is_number:
        counters.start_with(value, dtype)
        return
    start = counters.constant(name, dtype)
    if any(number(each.value) is None for each in code.flow.before(loop, name)):
        types = ", ".join(rewrite.spell(f"builtins.{each}") for each in ("int", "float")[: 1 + (dtype != "int64")])
        start += f" if {rewrite.spell('builtins.isinstance')}({name}, {fit(types, Level.ARGUMENT)}) else {name}"
    rewrite.insert_before(loop, f"{name} = {start}")


def _start_flags(rewrite: Rewrite, loop: ast.While) -> None:
    """Beside a Tensor counter, 1.9 needs the flag that ends the loop to be a Tensor from the start too."""
    code = rewrite.code
    for name, inside in carried(code, loop).items():
        value = sole_start(rewrite, loop, name) if name in names_read(loop.test) else None
        if isinstance(value, ast.Constant) and isinstance(value.value, bool) and code.kinds.held(inside).is_tensor:
            rewrite.replace(value, f"{rewrite.spell('mindspore.Tensor')}({value.value})")


def _as_while(counters: Counters, loop: ast.For) -> None:
    rewrite, code = counters.rewrite, counters.code
    bounds = range_arguments(code, loop)
    start, stop = (None, bounds[0]) if len(bounds) == 1 else bounds[:2]
    stride = code.values(bounds[2]).constant if len(bounds) == 3 else 1
    if not stride or not isinstance(loop.target, ast.Name) or (start and not code.values(start).are(Kind.INT)):
        raise Refusal("the start or the step of the range is not a known int")
    first, comparison = rewrite.text(start) if start else "0", "<" if stride > 0 else ">"
    last: ast.expr | None = stop
    if code.builtin(loop.iter) == "reversed":
        if stride != 1 or not code.values(stop).are(Kind.INT) or not is_pure(code, *bounds):
            raise Refusal("it reverses a range that has a step, or whose end is not a known int")
        first, last, comparison, stride = rewrite.predecessor(stop), start, ">=", -1
    limit, variable = rewrite.text(last, level=Level.BIT_OR) if last else "0", loop.target.id
    if last and (not is_pure(code, *bounds) or names_read(bounds) & {variable, *names_bound(loop.body)}):
        rewrite.insert_before(loop, f"{(limit := rewrite.fresh('stop'))} = {rewrite.text(last)}")
    own = [binding for binding in code.scope.bindings[variable] if binding.statement is loop]
    is_read = bool(code.flow.uses(own[0]))
    steps_first = (
        bool(jumps(loop.body, ast.Continue))
        or variable in names_bound(loop.body)
        or (is_read and code.flow.is_read_after(loop, variable))
    )
    counter = variable if is_read and not steps_first else rewrite.fresh("step", "round_number")
    counters.add(own, "int64")
    rewrite.insert_before(loop, f"{counter} = {counters.constant(first, 'int64')}")
    header_end = rewrite.source.text.index(":", rewrite.source.span(loop.iter)[1])
    rewrite.edit(rewrite.source.span(loop)[0], header_end, f"while {counter} {comparison} {limit}")
    step = f"{counter} = {counter} {'+' if stride > 0 else '-'} {abs(stride)}"
    if steps_first:
        rewrite.insert_before(loop.body[0], f"{variable} = {counter}\n{step}" if is_read else step)
    else:
        rewrite.insert_after(loop.body[-1], step)
