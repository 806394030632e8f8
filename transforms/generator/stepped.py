"""`schedule = rates(r)` becomes the generator's variables, and each `next(schedule)` one round of its loop."""

import ast
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple, TypeGuard

from msfix.analysis.control import always_runs_with, jumps, names_bound, number, position, within
from msfix.analysis.proof import Proof
from msfix.analysis.survey import Survey
from msfix.analysis.values import Kind
from msfix.errors import Refusal
from msfix.graph.scopes import Function
from msfix.rewrite.editor import Rewrite
from msfix.rewrite.hoisting import hoist, result_name
from msfix.rewrite.inlining import Inlining
from msfix.rewrite.pieces import Block
from msfix.rule import Pattern, Problem

from .early import may_run_early, reads_variables_of
from .expansion import inlined, require_indexable, start_with
from .failures import may_fail
from .streams import MESSAGES, Stream, held, problem, streams

STEP = """
    $before
    $result = $value
    $after
"""
# What follows the `yield` waits for the next step, where running it at once would show.
STEP_THAT_WAITS = """
    if $started:
        $after
    $started = True
    $before
    $result = $value
"""


class Cycle(NamedTuple):
    """A generator of the form `prelude; loop: before; yield value; after`."""

    prelude: list[ast.stmt]
    loop: ast.While | ast.For
    before: list[ast.stmt]
    value: ast.expr | None
    after: list[ast.stmt]


def check(function: Function, code: Survey) -> Iterator[Problem]:
    for stream in streams(code):
        holder, uses = held(code, stream.call) or (None, [])
        steps = [step for use in uses if (step := _step(code, use))]
        if holder and steps and len(steps) == len(uses):
            yield problem(code, stream.call.func, stream.generator, partial(fix, stream, holder, steps))


def _step(code: Survey, use: ast.Name) -> ast.Call | None:
    match user := code.parent(use):
        case ast.Call(_, [_], []) if code.builtin(user) == "next":
            return user
        case ast.Attribute(_, "__next__"):
            return code.call_of(user)
    return None


def fix(stream: Stream, holder: ast.Assign, steps: list[ast.Call], rewrite: Rewrite) -> None:
    code, inlining = rewrite.code, inlined(rewrite, stream._replace(holder=holder))
    code.require_uncaught("the generator's end", StopIteration)
    cycle, inner = _cycle(inlining), inlining.reader.code
    _check_opening(code, inner, cycle, holder, steps)
    copy = partial(inlining.reader.block, changes=inlining.changes)
    opening, advance, count = _cursor(rewrite, inlining, cycle.loop)
    opening = inlining.setup + copy(cycle.prelude) + opening
    started = ""
    if may_fail(inner, cycle.after) or not may_run_early(code, inner, cycle.after, steps):
        started = rewrite.fresh("started")
        opening += rewrite.assignment([started], False)
    start_with(rewrite, holder, opening)
    is_private = may_run_early(code, inner, cycle.loop.body, steps) and not _share_a_loop_test(code, steps)
    for step in sorted(steps, key=position):
        result = result_name(rewrite, step, "value", f"{stream.generator.name.strip('_')}_value")
        preparation = rewrite.statements(
            STEP_THAT_WAITS if started else STEP,
            started=started,
            before=advance + copy(cycle.before),
            result=result,
            value=inlining.copy(cycle.value),
            after=copy(cycle.after) + count,
        )
        hoist(rewrite, step, preparation, result, pure=inner.is_pure(*cycle.loop.body), is_private=is_private)


def _share_a_loop_test(code: Proof, steps: list[ast.Call]) -> bool:
    loops = [each for each in map(code.scope.statement_of, steps) if isinstance(each, ast.While)]
    return len(set(loops)) < len(loops)


def _cycle(inlining: Inlining) -> Cycle:
    generator, (*prelude, loop) = inlining.callee, inlining.statements
    if isinstance(loop, ast.While | ast.For) and not loop.orelse and not jumps(loop.body, ast.Break, ast.Continue):
        for index, statement in enumerate(loop.body):
            match statement, generator.nodes(ast.Yield, ast.YieldFrom, ast.Return):
                case ast.Expr(ast.Yield(value)), [_]:
                    return Cycle(prelude, loop, loop.body[:index], value, loop.body[index + 1 :])
    raise Refusal(f"`{generator.name}` is stepped by hand, and is not one loop with one `yield`")


def _check_opening(code: Proof, inner: Proof, cycle: Cycle, holder: ast.Assign, steps: list[ast.Call]) -> None:
    """Python runs the prelude, and finds what a `for` iterates, only at the first step. Here that is done at once."""
    source = [cycle.loop.iter] if isinstance(cycle.loop, ast.For) else []
    is_fixed = all(map(inner.is_stable, within(source, ast.Name, ast.Attribute)))
    can_raise = within(cycle.prelude, ast.Subscript, ast.Raise, ast.Assert)
    computed = [each for each in source if not isinstance(each, ast.Name | ast.Attribute)]
    if can_raise or not is_fixed or not may_run_early(code, inner, [*cycle.prelude, *computed], steps):
        raise Refusal(f"what `{inner.scope.name}` does before its loop cannot be done before the first step")
    if source and reads_variables_of(code, inner.function):
        raise Refusal(f"`{inner.scope.name}` reads a variable that may change before the first step")
    evaluated = [part for each in source for part in (each.args if _counts(each, inner) else [each])]
    is_stepped = any(always_runs_with(code.scope, holder, step) for step in steps)
    if not is_stepped and may_fail(inner, [*cycle.prelude, *evaluated]):
        code.assume(f"This assumes that the start of `{inner.scope.name}` succeeds even where no step is taken.")
    elif not is_stepped and _is_costly(inner, [*cycle.prelude, *evaluated]):
        code.assume(f"The start of `{inner.scope.name}` now takes its time even where no step is taken.")


def _is_costly(code: Proof, nodes: list[ast.stmt | ast.expr]) -> bool:
    """Whether code that cannot fail holds a loop, or arithmetic on Tensors."""
    operands = [*within(nodes, ast.BinOp, ast.UnaryOp), *(each.target for each in within(nodes, ast.AugAssign))]
    return bool(within(nodes, ast.For)) or any(code.likely(each).may_be(Kind.TENSOR) for each in operands)


def _counts(source: ast.expr, code: Proof) -> TypeGuard[ast.Call]:
    return isinstance(source, ast.Call) and code.external(source.func) in ("builtins.range", "itertools.count")


def _cursor(rewrite: Rewrite, inlining: Inlining, loop: ast.While | ast.For) -> tuple[Block, Block, Block]:
    """What stands for the loop's header: at the start, and before and after each round.

    Where the loop would end, `next` raises. A program that works never gets there.
    """
    inner = inlining.reader.code
    if isinstance(loop, ast.While):
        if names_bound(loop.test) or not inner.is_pure(loop.test):
            raise Refusal(f"{inner.quote(loop.test)} does more than test whether the generator has ended")
        return [], [], []
    target, source = inlining.copy(loop.target), loop.iter
    if _counts(source, inner):
        bounds = source.args
        if inner.builtin(source):
            bounds = [*bounds[:1], *bounds[2:]] if bounds[1:] else []
            if bounds:
                inner.require(bounds[0], Kind.INT)  # `range` makes an int of a Tensor.
        numbers = [number(each) for each in bounds]
        if source.keywords or None in numbers[1:] or names_bound(loop.target) & names_bound(loop.body):
            raise Refusal(f"msfix cannot follow how {inner.quote(source)} counts")
        inner.require_pure(*source.args)
        count = rewrite.statements("$target = $target + $by", target=target, by=numbers[1] if numbers[1:] else 1)
        return rewrite.assignment([target], inlining.copy(bounds[0]) if bounds else 0), [], count
    require_indexable(inner, source)
    inner.require_pure(source)
    items, index = rewrite.fresh("items"), rewrite.fresh("index", "position")
    advance = rewrite.statements(
        "$target = $items[$index]\n$index = $index + 1", target=target, items=items, index=index
    )
    return rewrite.assignment([items], inlining.copy(source)) + rewrite.assignment([index], 0), advance, []


PATTERN = Pattern(
    triggers=(Function,),
    check=check,
    advice="Keep the generator's state in variables, and update them where `next` is called.",
    messages=MESSAGES,
)
