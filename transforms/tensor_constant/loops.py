"""Keeping a loop rolled: each number that it carries becomes a Tensor, and a `for` becomes a `while`."""

import ast

from msfix.analysis.control import Loop, is_endless, jumps, names_bound, names_read, number, only_decides, within
from msfix.analysis.loops import carried, changed_layouts, range_arguments, unknown_layouts
from msfix.analysis.proof import Proof
from msfix.analysis.routes import Route
from msfix.analysis.values import Kind
from msfix.analysis.writes import is_changing_method
from msfix.errors import Refusal
from msfix.graph.scopes import Binding
from msfix.rewrite.editor import Rewrite
from msfix.rewrite.pieces import Block, Hole

from .carried import Variables, constant_counters
from .counters import Counters
from .numbers import seed_before, sole_start

_COUNTED = """
    while $goes_on:
        $first
        $body
        $last
"""


def roll(loop: Loop, bound: ast.expr | None, numbers: Variables, rewrite: Rewrite) -> None:
    """`bound` is the Tensor that ends the loop, if there is one yet."""
    code, counters = rewrite.code, Counters(rewrite)
    if loop.orelse:
        raise Refusal("the loop has an `else`")
    counting = [name for name, inside in numbers.items() if code.likely_held(inside).is_number]
    if bound and (counting or isinstance(loop, ast.For) or is_endless(loop)):
        counters.require_tensor_test(bound, None if is_endless(loop) else loop)
    _require_fixed_layouts(code, loop, is_rolled_already=bound is not None)
    for name, inside in numbers.items():
        if name in counting:
            counters.start_before(loop, name, inside)
        else:
            at_the_end = [binding for binding in code.flow.each_round(loop, name) if binding in inside]
            counters.add_accumulator(name, inside, seed_before(rewrite, loop, name, at_the_end or inside))
    if isinstance(loop, ast.For):
        _as_while(counters, loop)
    else:
        _start_flags(counters, loop)
        counters.write()
        if constant_counters(code, loop):
            _keep_endless_rolled(counters, loop)
    _weigh_round(counters, loop)


def _weigh_round(counters: Counters, loop: Loop) -> None:
    """A safe fix at most doubles the operations of a round. A `for` gains its test."""
    own = within(loop, ast.BinOp, ast.AugAssign, ast.UnaryOp, ast.Compare, ast.Call)
    if counters.conversions_in(loop) + isinstance(loop, ast.For) > len(own):
        counters.code.assume("The counter's conversions more than double the work of each round in PyNative mode.")


def _require_fixed_layouts(code: Proof, loop: Loop, is_rolled_already: bool) -> None:
    for binding, what in changed_layouts(code, loop):
        raise Refusal(f"{code.quote(binding.statement)} changes a {what}, which only an unrolled loop can do")
    for call in within(loop.body, ast.Call):
        if is_changing_method(getattr(call.func, "attr", "")) and not code.operation(call):
            raise Refusal(f"{code.quote(call)} may change a length, which only an unrolled loop can do")
    for name, inside in carried(code, loop).items():
        start, later = code.likely_held(code.flow.before(loop, name)), code.likely_held(inside)
        if later.may_be(Kind.SEQUENCE, Kind.DICT) and (start.length is None or start.length != later.length):
            raise Refusal(f"the length of `{name}` may change, which only an unrolled loop can do")
        if start.may_be(Kind.NONE) and later.may_be(Kind.TENSOR):
            raise Refusal(f"`{name}` is None at first and a Tensor later, which only an unrolled loop allows")
    if not is_rolled_already:
        for name in unknown_layouts(code, loop):
            code.assume(f"This assumes that `{name}` keeps its shape from round to round.")


def _start_flags(counters: Counters, loop: ast.While) -> None:
    """Beside a Tensor counter, 1.9 needs the flag that ends the loop to be a Tensor from the start too."""
    rewrite, code = counters.rewrite, counters.code
    for name, inside in carried(code, loop).items():
        start = sole_start(code, loop, name) if name in names_read(loop.test) else None
        is_flag = start and code.likely(start.value).are(Kind.BOOL) and isinstance(start.value, ast.Constant)
        if start and is_flag and code.likely_held(inside).is_tensor and _is_only_tested(code, start.binding):
            rewrite.replace(start.value, "mindspore.Tensor($flag)", flag=start.value)


def _is_only_tested(code: Proof, flag: Binding) -> bool:
    route = Route[None]()
    return route.hold(code, flag, None) and all(only_decides(stop.code.scope, stop.node) for stop, _ in route)


def _keep_endless_rolled(counters: Counters, loop: ast.While) -> None:
    """Make the test a Tensor. The compiler then takes the end of the loop for reachable, and wants a value there."""
    rewrite = counters.rewrite
    rewrite.replace(loop.test, "mindspore.Tensor(True)")
    returns = [each for each in rewrite.code.nodes(ast.Return) if rewrite.code.scope.contains(loop, each)]
    if returns and returns[0].value and not jumps(loop.body, ast.Break):
        block = rewrite.code.scope.block_of(loop)
        result = rewrite.statements("return $value", value=rewrite.copy(returns[0].value, counters.changes))
        match block[block.index(loop) + 1 :]:
            case [ast.Return() as unreachable]:
                rewrite.replace(unreachable, result)
            case _:
                rewrite.insert_after(loop, result)


def _as_while(counters: Counters, loop: ast.For) -> None:
    rewrite, code = counters.rewrite, counters.code
    if not isinstance(loop.target, ast.Name):
        raise Refusal("its target is not a plain name")
    variable = loop.target.id
    [own] = [binding for binding in code.scope.bindings[variable] if binding.statement is loop]
    is_read = bool(code.flow.uses(own)) or variable in code.flow.captured
    # The counter runs ahead of the variable where the step could be skipped, or the variable be seen after it.
    steps_first = bool(jumps(loop.body, ast.Continue)) or (
        is_read and (variable in names_bound(loop.body) or code.flow.is_read_after(loop, variable))
    )
    counter = variable if is_read and not steps_first else rewrite.fresh("step", "round_number")
    counters.add([own])
    counters.write()
    start, goes_on, moved = _counting(counters, loop, counter)
    step = rewrite.assignment([counter], moved)
    taken = rewrite.assignment([variable], counter) if is_read else []
    first, last = (taken + step, []) if steps_first else ([], step)
    rewrite.insert_before(loop, start)
    rewrite.replace(loop, _COUNTED, goes_on=goes_on, first=first, body=loop.body, last=last)


def _counting(counters: Counters, loop: ast.For, counter: str) -> tuple[Block, Hole, Hole]:
    """What a counter needs in order to walk a range: its start, the test that it goes on, and its next value."""
    rewrite, code = counters.rewrite, counters.code
    bounds = range_arguments(code, loop)
    start, stop, stride = (None, bounds[0], None) if len(bounds) == 1 else (*bounds, None)[:3]
    assert stop
    if any(node in counters.changes or node in counters.reads for node in within(bounds, ast.expr)):
        raise Refusal("the range depends on a number that the loop changes")
    if start:
        code.require(start, Kind.INT, Kind.TENSOR)
    if stride:
        code.require(stride, Kind.INT)
    if any(each and number(each) is None for each in (start, stride)):
        code.require_pure(*bounds)
    if stride and not _is_settled(code, loop, stride):
        raise Refusal("the step of the range could change")
    if code.builtin(loop.iter) == "reversed":
        if stride or (start and not _is_settled(code, loop, start)):
            raise Refusal("it reverses a range that has a step, or whose start could change")
        found = code.require(stop, Kind.INT, Kind.TENSOR)
        if all(each.kind is Kind.INT or each.dtype.startswith("int") for each in found):
            highest = _first(counters, rewrite.plus(stop, -1), stop)
        else:  # An unsigned zero would wrap round, so it is converted first.
            highest = rewrite.operation(_first(counters, stop, stop), ast.Sub(), 1)
        first = rewrite.assignment([counter], highest)
        return first, rewrite.operation(counter, ast.GtE(), start or 0), rewrite.operation(counter, ast.Sub(), 1)
    limit = stop if _is_settled(code, loop, stop) and _is_comparable(code, stop) else rewrite.fresh("stop")
    first = [] if limit is stop else rewrite.assignment([limit], _kept(rewrite, loop, stop))
    first += rewrite.assignment([counter], _first(counters, start or 0, start))
    size = code.require_constant(stride) if stride else 1
    goes_on = rewrite.operation(counter, ast.Lt() if size > 0 else ast.Gt(), limit)
    if stride and number(stride) is None:
        return first, goes_on, rewrite.operation(counter, ast.Add(), stride)
    return first, goes_on, rewrite.operation(counter, ast.Add() if size > 0 else ast.Sub(), abs(size))


def _first(counters: Counters, value: Hole, written: ast.expr | None) -> Hole:
    """The counter's first value. `range` takes any Tensor of one element for a number, so its axes must go."""
    rewrite, code = counters.rewrite, counters.code
    if not written or code.likely(written).is_number or code.proved(written).rank == 0:
        return counters.start(value, written)
    scalar = rewrite.expression("mindspore.ops.cast($value, mindspore.int64).squeeze()", value=value)
    return counters.guarded(scalar, value)


def _is_settled(code: Proof, loop: ast.For, bound: ast.expr) -> bool:
    """Whether an argument of a range may be read again in each round: it is cheap, and the loop cannot change it."""
    if not code.is_pure(bound) or names_read(bound) & names_bound(loop):
        return False
    if code.likely(bound).is_number:
        attributes = (each for each in within(bound, ast.Attribute) if each.attr != "shape")
        is_fixed = all(map(code.is_stable, (*attributes, *within(bound, ast.Name))))
        return is_fixed and all(code.builtin(call) == "len" for call in within(bound, ast.Call))
    return isinstance(bound, ast.Name) and not _may_change_in_place(code, loop, bound)


def _kept(rewrite: Rewrite, loop: ast.For, bound: ast.expr) -> Hole:
    """An argument of a range with the value that it has as the loop starts."""
    code = rewrite.code
    kept: Hole = bound
    if not _is_comparable(code, bound):
        kept = rewrite.expression("mindspore.ops.cast($bound, mindspore.int64)", bound=bound)
    if not _may_change_in_place(code, loop, bound):
        return kept
    return rewrite.expression("$bound.copy()" if code.proved(bound).is_tensor else "$bound + 0", bound=kept)


def _is_comparable(code: Proof, bound: ast.expr) -> bool:
    """`range` takes a uint16, uint32 or uint64 Tensor, which no kernel compares with an int64 one."""
    tensors = [each for each in code.likely(bound) if each.kind is Kind.TENSOR]
    return not tensors or code.proved(bound).dtype.startswith(("int", "uint8"))


def _may_change_in_place(code: Proof, loop: ast.For, bound: ast.expr) -> bool:
    """A write under any name may reach a Tensor, since that may be a view or have an alias."""
    return not (code.likely(bound).is_number or isinstance(bound, ast.BinOp) or code.is_pure(*loop.body))
