"""Each way to consume a generator, as the statements to run for every value."""

import ast
from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

from msfix.analysis.code import Code
from msfix.analysis.control import is_endless, jumps, names_bound
from msfix.analysis.effects import is_pure, is_stable, side_effect
from msfix.analysis.values import Kind
from msfix.errors import Refusal
from msfix.graph.scopes import COMPREHENSIONS, Function
from msfix.rewrite.legacy.editor import Rewrite
from msfix.rewrite.legacy.hoisting import hoist, loop_names, result_name
from msfix.rewrite.legacy.inlining import Inlining
from msfix.rewrite.legacy.outline import Branch, Jump, Part, Repeat, header_remark, land, outline, render
from msfix.rewrite.legacy.precedence import Level, fit

_TAKE_ALL = ("list", "tuple", "sorted", "min", "max")
_END, _NEXT = Jump("end"), Jump("next")
ForEach = Callable[[str], list[Part]]


class _Steps(NamedTuple):
    """How a `for` loop takes its values. `stop` runs each time before the generator is asked for one."""

    setup: list[Part]
    take: ForEach
    stop: list[Part]


def inline(rewrite: Rewrite, call: ast.Call, generator: Function) -> None:
    code = rewrite.code
    stream = _stream(rewrite, call)
    parent = code.parent(stream)
    wrapper = parent if isinstance(parent, ast.Call) and code.builtin(parent) in ("enumerate", "zip") else None
    consumer = code.parent(wrapper) if wrapper else parent
    if isinstance(consumer, ast.For) and (not wrapper or _is_steppable(code, wrapper, stream)):
        _loop(rewrite, consumer, wrapper, stream, call, generator)
    elif total := _sum_of(code, stream):
        _sum(rewrite, total, call, generator)
    else:
        _collect(rewrite, stream, call, generator)


def _stream(rewrite: Rewrite, call: ast.Call) -> ast.expr:
    """The call, or the one use of the variable that holds its result, which then goes away."""
    code = rewrite.code
    match code.parent(call):
        case ast.Assign([ast.Name(name)]) as statement:
            block, uses = code.scope.block_of(statement), code.flow.reads.get(name, [])
            is_next = len(uses) == 1 and [code.scope.statement_of(uses[0])] == block[block.index(statement) + 1 :][:1]
            if not is_next or name in code.flow.captured or not is_pure(code, *call.args, *call.keywords):
                raise Refusal(f"`{name}` is stepped by hand, or is used in more than the next statement")
            rewrite.remove(statement)
            return uses[0]
    return call


def _expand(
    rewrite: Rewrite,
    call: ast.Call,
    generator: Function,
    rebound: set[str],
    for_each: ForEach,
    first: Sequence[Part] = (),
) -> list[Part]:
    """The generator's body after `first`, with `for_each` in place of every yield."""
    inlining = Inlining(rewrite, call, generator, rebound)
    reader, changes = inlining.reader, inlining.changes
    for each in generator.nodes(ast.Yield, ast.YieldFrom):
        if not isinstance(generator.parent_of(each), ast.Expr):
            raise Refusal(f"`{generator.name}` uses the value that is sent to it")

    def expand(statement: ast.stmt) -> list[Part] | None:
        match statement:
            case ast.Expr(ast.Yield(value)):
                return for_each(reader.text(value, changes, Level.TUPLE) if value else "None")
            case ast.Expr(ast.YieldFrom(source)):
                item = rewrite.fresh("item")
                return [Repeat(f"for {item} in {reader.text(source, changes)}", for_each(item))]
            case ast.Return(value):
                return [reader.text(value, changes), _END] if value and not is_pure(reader.code, value) else [_END]
        return None

    return land([*inlining.setup, *first, *inlining.body(expand)], _END.label, lambda: rewrite.fresh("finished"))


def _is_steppable(code: Code, wrapper: ast.Call, stream: ast.expr) -> bool:
    """Whether `enumerate` or `zip` can be kept in step with the generator by an index."""
    others = [argument for argument in wrapper.args if argument is not stream]
    if code.builtin(wrapper) == "enumerate":
        return stream is wrapper.args[0] and is_pure(code, *others, *wrapper.keywords)
    is_indexable = all(code.values(each).are(Kind.SEQUENCE, Kind.TENSOR) or code.is_cell(each) for each in others)
    is_lazy = any(code.builtin(each) == "reversed" or isinstance(each, ast.Starred) for each in others)
    return is_indexable and not is_lazy and not wrapper.keywords and is_pure(code, *others)


def _loop(
    rewrite: Rewrite, loop: ast.For, wrapper: ast.Call | None, stream: ast.expr, call: ast.Call, generator: Function
) -> None:
    if loop.orelse:
        raise Refusal("the loop has an `else`")
    rebound = names_bound([loop.target, *loop.body])
    own = {jump: _END if isinstance(jump, ast.Break) else _NEXT for jump in jumps(loop.body, ast.Break, ast.Continue)}
    skipped = cache(lambda: rewrite.fresh("skipped"))
    body = land(outline(rewrite, loop.body, lambda each: [own[each]] if each in own else None), _NEXT.label, skipped)
    target = rewrite.text(loop.target, level=Level.TUPLE)
    if not wrapper:
        steps = _Steps([], lambda value: [f"{target} = {value}"], [])
    elif rewrite.code.builtin(wrapper) == "enumerate":
        steps = _enumerated(rewrite, wrapper, target)
    else:
        has_effect = side_effect(rewrite.code.at(generator), generator.body) is not None
        steps = _zipped(rewrite, wrapper, stream, target, rebound, has_effect)
    parts = _expand(rewrite, call, generator, rebound, lambda value: steps.take(value) + body + steps.stop, steps.stop)
    notes = [remark.strip()] if (remark := header_remark(rewrite, loop)) else []
    rewrite.replace_block([loop], render(rewrite, [*notes, *steps.setup, *parts]))


def _enumerated(rewrite: Rewrite, wrapper: ast.Call, target: str) -> _Steps:
    index = rewrite.fresh("index", "position")
    start = [*wrapper.args[1:], *(keyword.value for keyword in wrapper.keywords)]
    return _Steps(
        [f"{index} = {rewrite.text(start[0]) if start else 0}"],
        lambda value: [f"{target} = {index}, {fit(value, Level.ARGUMENT)}", f"{index} = {index} + 1"],
        [],
    )


def _zipped(
    rewrite: Rewrite, wrapper: ast.Call, stream: ast.expr, target: str, rebound: set[str], has_effect: bool
) -> _Steps:
    """`zip` asks its arguments from left to right, which shows where the generator has side effects."""
    index, setup = rewrite.fresh("index", "position"), list[Part]()
    sources = ["" if each is stream else _held(rewrite, each, rebound, setup) for each in wrapper.args]
    ahead = sources.index("") if has_effect else 0

    def stop_at_end(names: list[str]) -> list[Part]:
        lengths = [f"{rewrite.spell('builtins.len')}({name})" for name in names if name]
        at_end = " or ".join(f"{index} >= {length}" for length in lengths)
        inside = " and ".join(f"{index} < {length}" for length in lengths)
        return [Branch(at_end, [_END], negation=inside)] if lengths else []

    def take(value: str) -> list[Part]:
        parts = stop_at_end(sources[ahead:])
        if parts and has_effect:
            held = rewrite.fresh("item")
            parts, value = [f"{held} = {value}", *parts], held
        items = [f"{source}[{index}]" if source else fit(value, Level.ARGUMENT) for source in sources]
        return [*parts, f"{target} = {', '.join(items)}{',' * (len(items) == 1)}", f"{index} = {index} + 1"]

    return _Steps([*setup, f"{index} = 0"], take, stop_at_end(sources[:ahead]))


def _held(rewrite: Rewrite, sequence: ast.expr, rebound: set[str], setup: list[Part]) -> str:
    """A name under which a sequence stays at hand for the whole loop."""
    if is_stable(rewrite.code, sequence) and getattr(sequence, "id", "") not in rebound:
        return rewrite.text(sequence)
    setup.append(f"{(name := rewrite.fresh('partners'))} = {rewrite.text(sequence)}")
    return name


def _sum_of(code: Code, stream: ast.expr) -> ast.Call | None:
    """The `sum` of a generator, or of a generator expression over it alone."""
    clause = code.parent(stream)
    if isinstance(clause, ast.comprehension) and stream is clause.iter:
        terms = code.parent(clause)
        stream = terms if isinstance(terms, ast.GeneratorExp) and len(terms.generators) == 1 else stream
    total = code.parent(stream)
    return total if isinstance(total, ast.Call) and code.builtin(total) == "sum" and stream is total.args[0] else None


def _sum(rewrite: Rewrite, total: ast.Call, call: ast.Call, generator: Function) -> None:
    terms, *start = [*total.args, *(keyword.value for keyword in total.keywords)]
    if not is_pure(rewrite.code, *start):
        raise Refusal("the start of the sum has a side effect")
    name = result_name(rewrite, total, "total", "summed")
    changes = loop_names(rewrite, terms) if isinstance(terms, ast.GeneratorExp) else {}

    def add(value: str) -> list[Part]:
        if not isinstance(terms, ast.GeneratorExp):
            return [f"{name} = {name} + {fit(value, Level.PRODUCT)}"]
        [clause] = terms.generators
        body: list[Part] = [f"{name} = {name} + {rewrite.text(terms.elt, changes, Level.PRODUCT)}"]
        for test in reversed(clause.ifs):
            body = [Branch(rewrite.text(test, changes), body)]
        return [f"{rewrite.text(clause.target, changes, Level.TUPLE)} = {value}", *body]

    parts = _expand(rewrite, call, generator, set(), add)
    pure = is_pure(rewrite.code, call, terms)
    hoist(rewrite, total, [f"{name} = {rewrite.text(start[0]) if start else 0}", *parts], name, pure=pure)


def _collect(rewrite: Rewrite, stream: ast.expr, call: ast.Call, generator: Function) -> None:
    """Gather the values in a list first. A consumer that takes them one by one must not be able to tell."""
    code, inner = rewrite.code, rewrite.code.at(generator)
    parent = code.parent(stream)
    takes_all = code.builtin(parent) in _TAKE_ALL or isinstance(parent, ast.Starred | ast.Assign)
    takes_some = code.builtin(parent) in ("enumerate", "zip", "any", "all") or isinstance(parent, ast.comprehension)
    if not (takes_all or takes_some) or (
        isinstance(parent, ast.Assign) and not isinstance(parent.targets[0], ast.Tuple | ast.List)
    ):
        raise Refusal("its values are not taken by a loop, a comprehension, unpacking or a builtin such as `list`")
    exits = generator.nodes(ast.Yield, ast.YieldFrom, ast.Return, ast.Break, ast.Continue)
    if any(any(inner.tensor_tests_around(each)) for each in exits):
        raise Refusal("a Tensor decides how many values there are, and a list of such a length does not compile")
    if any(is_endless(loop) and not (takes_all or jumps(loop.body, ast.Break)) for loop in generator.nodes(ast.While)):
        raise Refusal("the generator may never end")
    if takes_some and not _cannot_tell(code, stream, call):
        raise Refusal("the generator and its consumer take turns, and one of them has side effects")
    whole = parent if isinstance(parent, ast.Call) and code.builtin(parent) == "list" else stream
    name = result_name(rewrite, whole, "values", f"{generator.name.strip('_')}_values")
    parts = _expand(rewrite, call, generator, set(), lambda value: [f"{name}.append({fit(value, Level.ARGUMENT)})"])
    hoist(rewrite, whole, [f"{name} = []", *parts], name, pure=is_pure(code, call))


def _cannot_tell(code: Code, stream: ast.expr, call: ast.Call) -> bool:
    statement = code.scope.statement_of(stream)
    comprehensions = [each for each in code.scope.ancestors(stream) if isinstance(each, COMPREHENSIONS)]
    consumers = [*comprehensions[:1], *(statement.body if isinstance(statement, ast.For) else ())]
    callee = code.callee(call)
    sees_variables = callee and callee.parent is code.scope and names_bound(consumers) & code.flow.captured
    return is_pure(code, call, *consumers) and not sees_variables
