"""A generator's body with its consumer's code in place of each `yield`."""

import ast
from collections.abc import Callable, Mapping, Sequence, Set
from itertools import dropwhile
from typing import NamedTuple

from msfix.analysis.control import may_follow, names_bound, names_read, number, within
from msfix.analysis.proof import Proof
from msfix.analysis.values import Kind
from msfix.errors import Refusal
from msfix.graph.referents import made_by
from msfix.graph.scopes import Comprehension, Function
from msfix.rewrite.editor import Rewrite
from msfix.rewrite.hoisting import clause_loops
from msfix.rewrite.inlining import Inlining
from msfix.rewrite.outline import Branch, Jump, Part, Repeat, land, leaves, render
from msfix.rewrite.pieces import Block, Changes, Expression, Hole

from .streams import ISLICE, Stream

END = Jump("finished")
Take = Callable[[Expression], Sequence[Part]]


class Consumer(NamedTuple):
    """What happens to each value: `take` receives it, and `body` follows."""

    take: Take
    body: Sequence[Part] = ()
    # The variables that it assigns.
    rebound: Set[str] = frozenset()
    # The target of a `for`, and those of its names that the generator may use as its own.
    target: ast.expr | None = None
    spare: Set[str] = frozenset()
    # What comes before the generator's first statement.
    opening: Sequence[Part] = ()


class Expansion(NamedTuple):
    """`setup` evaluates the arguments, and `run` takes all the values."""

    setup: Block
    run: Block


def assigning(rewrite: Rewrite, target: Hole) -> Take:
    return lambda value: rewrite.assignment([target], value)


def clauses(rewrite: Rewrite, node: Comprehension, each_term: Block, changes: Changes) -> Consumer:
    """The consumer for a comprehension's first clause. `changes` renames its variables."""
    first, *others = node.generators
    body = clause_loops(rewrite, others, each_term, changes)
    if first.ifs:
        test = rewrite.joined(ast.And(), [rewrite.copy(each, changes) for each in first.ifs])
        body = rewrite.statements("if $test:\n    $body", test=test, body=body)
    take, renamed = assigning(rewrite, rewrite.copy(first.target, changes)), names_bound(changes)
    kept = names_bound(clause.target for clause in node.generators) - renamed
    if renamed:
        return Consumer(take, body, kept)
    return Consumer(take, body, kept, first.target, spare=kept - names_bound(clause.target for clause in others))


def inlined(
    rewrite: Rewrite, stream: Stream, rebound: Set[str] = frozenset(), names: Mapping[str, str] | None = None
) -> Inlining:
    """The generator in its consumer's terms. One that is defined inside the consumer goes with its only use."""
    code, generator = rewrite.code, stream.generator
    early = set() if stream.holder else _read_early(generator)
    if holder := stream.holder:
        bindings = code.scope.bindings.items()
        rebound |= {name for name, found in bindings if any(may_follow(code.scope, holder, b.node) for b in found)}
    inlining = Inlining(rewrite, stream.call, rebound, names, early)
    if code.graph.is_recursive(generator):
        raise Refusal(f"`{generator.name}` calls itself")
    check_yields(generator)
    if generator.parent is code.scope and len(code.graph.references[generator]) == 2:
        assert isinstance(generator.node, ast.stmt)
        code.require_pure(generator.node)
        rewrite.remove(generator.node)
    return inlining


def _read_early(generator: Function) -> set[str]:
    """The parameters that a generator is done with before it gives its first value."""
    later = list(dropwhile(lambda statement: not within(statement, ast.Yield, ast.YieldFrom), generator.body))
    return {each.arg for each in generator.parameters} - names_read([*later, *generator.nodes(ast.GeneratorExp)])


def check_yields(generator: Function) -> None:
    if not all(isinstance(generator.parent_of(each), ast.Expr) for each in generator.nodes(ast.Yield, ast.YieldFrom)):
        raise Refusal(f"`{generator.name}` uses the value that is sent to it")


def start_with(rewrite: Rewrite, holder: ast.Assign, block: Block) -> None:
    """Put some statements, or none, in place of the assignment that starts a generator."""
    if block:
        rewrite.replace(holder, block)
    else:
        rewrite.remove(holder)


def expand(rewrite: Rewrite, stream: Stream, consumer: Consumer) -> Expansion:
    before: Block = []
    after: Block = []
    if stream.wrapper and rewrite.code.builtin(stream.wrapper) == "enumerate":
        consumer, after = _enumerated(rewrite, stream.wrapper, consumer)
    elif stream.wrapper and rewrite.code.external(stream.wrapper.func) == ISLICE:
        consumer, after = _limited(rewrite, stream.wrapper.args[1], consumer)
    elif stream.wrapper:
        consumer, before, after = _zipped(rewrite, stream.wrapper, stream, consumer)
    shared = {} if stream.holder else _shared_variable(stream.generator, consumer)
    inlining = inlined(rewrite, stream, consumer.rebound, shared)

    def for_statement(statement: ast.stmt) -> list[Part] | None:
        match statement:
            case ast.Expr(ast.Yield(value)):
                return [*([] if shared else consumer.take(inlining.copy(value))), *consumer.body]
            case ast.Expr(ast.YieldFrom(source)) if consumer.target:
                return [Repeat(consumer.target, inlining.copy(source), [*consumer.body])]
            case ast.Expr(ast.YieldFrom(source)):
                item = rewrite.copy(rewrite.fresh("item"))
                return [Repeat(item, inlining.copy(source), [*consumer.take(item), *consumer.body])]
            case ast.Return(value) if value and not inlining.reader.code.is_pure(value):
                return [*rewrite.statements("$value", value=inlining.copy(value)), END]
            case ast.Return():
                return [END]
        return None

    run = render(rewrite, land(rewrite, [*consumer.opening, *inlining.body(for_statement)], END))
    if stream.holder:
        start_with(rewrite, stream.holder, inlining.setup)
        return Expansion(before + after, run)
    return Expansion(before + inlining.setup + after, run)


def _shared_variable(generator: Function, consumer: Consumer) -> dict[str, str]:
    """Where the generator yields only one variable of its own, that takes the name of the loop's target."""
    yielded = [each.value for each in generator.nodes(ast.Yield)]
    match consumer.target, {each.id if isinstance(each, ast.Name) else "" for each in yielded}:
        case ast.Name(target), names if target in consumer.spare and len(names) == 1:
            [name] = names
            if name in generator.bindings and name != generator.receiver and not generator.nodes(ast.YieldFrom):
                return {name: target}
    return {}


def _then(consumer: Consumer, parts: Sequence[Part]) -> Sequence[Part]:
    return consumer.body if leaves(consumer.body) else [*consumer.body, *parts]


def _enumerated(rewrite: Rewrite, wrapper: ast.Call, consumer: Consumer) -> tuple[Consumer, Block]:
    """The consumer with a counter, and the statement that starts it."""
    [start] = [*wrapper.args[1:], *(keyword.value for keyword in wrapper.keywords)] or [ast.Constant(0)]
    if is_given := wrapper.args[1:] or wrapper.keywords:
        rewrite.code.require(start, Kind.INT)
    take = consumer.take
    match consumer.target:
        case ast.Tuple([ast.Name(index), item]) if index in consumer.spare and not isinstance(item, ast.Starred):
            consumer = consumer._replace(take=assigning(rewrite, item), target=item)
        case _:
            index = rewrite.fresh("index", "position")
            consumer = consumer._replace(take=lambda value: take(_tuple(rewrite, [index, value])), target=None)
    count = rewrite.statements("$index = $index + 1", index=index)
    return consumer._replace(body=_then(consumer, count)), rewrite.assignment([index], start if is_given else 0)


def _limited(rewrite: Rewrite, count: ast.expr, consumer: Consumer) -> tuple[Consumer, Block]:
    """The consumer with a count of the values still to take, and the statement that starts it."""
    rewrite.code.require(count, Kind.INT)
    left = rewrite.fresh("remaining", "values_left")
    stop = Branch(rewrite.expression("$left == 0", left=left), rewrite.expression("$left != 0", left=left), [END])
    body = _then(consumer, [*rewrite.statements("$left = $left - 1", left=left), stop])
    return consumer._replace(body=body, opening=[] if number(count) else [stop]), rewrite.assignment([left], count)


def _zipped(rewrite: Rewrite, wrapper: ast.Call, stream: Stream, consumer: Consumer) -> tuple[Consumer, Block, Block]:
    """The consumer with an index into the other sequences, and what is set up before and after the generator.

    `zip` asks its arguments from left to right, and stops at the first that has run out.
    """
    code, place = rewrite.code, wrapper.args.index(stream.values)
    if wrapper.keywords:
        raise Refusal("`zip` is given a keyword")
    index = rewrite.fresh("index", "position")
    before: Block = []
    after: Block = []
    left = [_partner(rewrite, each, consumer.rebound, before) for each in wrapper.args[:place]]
    right = [_partner(rewrite, each, consumer.rebound, after) for each in wrapper.args[place + 1 :]]

    def stop_at_end(partners: list[Hole]) -> list[Part]:
        def tests(template: str, connective: ast.boolop) -> Expression:
            return rewrite.joined(connective, [rewrite.expression(template, i=index, items=each) for each in partners])

        if not partners:
            return []
        return [Branch(tests("$i >= len($items)", ast.Or()), tests("$i < len($items)", ast.And()), [END])]

    def items(partners: list[Hole]) -> list[Hole]:
        return [rewrite.expression("$items[$index]", items=each, index=index) for each in partners]

    def take(value: Expression) -> list[Part]:
        waiting: Block = []
        if right and not is_pure:
            item = rewrite.copy(rewrite.fresh("item"))
            waiting, value = rewrite.assignment([item], value), item
        return [*waiting, *stop_at_end(right), *consumer.take(_tuple(rewrite, [*items(left), value, *items(right)]))]

    is_pure = code.is_pure(stream.call)
    if right and not is_pure and _has_effect_in_value(code.at(stream.generator)):
        code.assume("This assumes that a value which `zip` fetches and drops updates nothing. Graph mode skips it.")
    body = _then(consumer, [*rewrite.statements("$index = $index + 1", index=index), *stop_at_end(left)])
    zipped = Consumer(take, body, consumer.rebound, opening=stop_at_end(left))
    return zipped, before, after + rewrite.assignment([index], 0)


def _has_effect_in_value(generator: Proof) -> bool:
    """The compiler keeps a call that is a statement, but may remove one whose result goes unused."""
    holders: list[ast.Yield | ast.Assign] = [*generator.nodes(ast.Yield), *generator.nodes(ast.Assign)]
    return not generator.is_pure(*(each.value for each in holders if each.value))


def _partner(rewrite: Rewrite, sequence: ast.expr, rebound: Set[str], setup: Block) -> Hole:
    """A sequence that is zipped with the generator, under a name that stays at hand for the whole loop."""
    code = rewrite.code
    require_indexable(code, sequence)
    if (
        isinstance(sequence, ast.Name | ast.Attribute)
        and code.is_stable(sequence)
        and not names_read(sequence) & rebound
    ):
        return sequence
    name = rewrite.fresh("partners")
    setup += rewrite.assignment([name], sequence)
    return name


def require_indexable(code: Proof, sequence: ast.expr) -> None:
    if isinstance(sequence, ast.Starred):
        raise Refusal("the arguments of `zip` are passed with *")
    if all(made_by(each) == "mindspore.nn.CellList" for each in code.resolve(sequence)):
        return
    found = code.require(sequence, Kind.SEQUENCE, Kind.TENSOR)
    if not all(each.kind is Kind.TENSOR or each.type in ("list", "tuple", "range") for each in found):
        raise Refusal(f"{code.quote(sequence)} may be an iterator, which has no index")


def _tuple(rewrite: Rewrite, items: list[Hole]) -> Expression:
    return rewrite.expression("$items,", items=items)


def check_length(code: Proof, generator: Function) -> None:
    """Refuse unless the compiler knows how many values a generator has."""
    inner = code.at(generator)
    exits = generator.nodes(ast.Yield, ast.YieldFrom, ast.Return, ast.Break, ast.Continue)
    if any(any(inner.tensor_tests_around(each)) for each in exits):
        raise Refusal("a Tensor decides how many values there are, and a list of such a length does not compile")
