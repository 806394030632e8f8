"""`list(gen(x))`, unpacking and comprehensions become the generator's code, which appends each value to a list."""

import ast
from collections.abc import Iterator
from functools import partial

from msfix.analysis.effects import changes_nothing
from msfix.analysis.proof import Proof
from msfix.analysis.survey import Survey
from msfix.errors import Refusal
from msfix.graph.scopes import Function
from msfix.rewrite.editor import Rewrite
from msfix.rewrite.hoisting import hoist, loop_names, result_name, store_item
from msfix.rewrite.pieces import Block, Expression
from msfix.rule import Pattern, Problem

from .early import may_run_early, rely_on_lasting_values
from .expansion import Consumer, check_length, clauses, expand
from .failures import may_fail
from .lengths import rely_on_taking_most
from .streams import MESSAGES, Stream, comprehension_over, problem, streams, takes_all


def check(function: Function, code: Survey) -> Iterator[Problem]:
    for stream in streams(code):
        values = comprehension_over(code, stream) or stream.iterated
        is_zipped = code.builtin(stream.consumer) == "zip" and not stream.wrapper
        if isinstance(values, ast.ListComp | ast.DictComp) or takes_all(code, values) or is_zipped:
            yield problem(code, stream.call.func, stream.generator, partial(fix, stream, values))


def fix(stream: Stream, values: ast.expr, rewrite: Rewrite) -> None:
    code, generator, user = rewrite.code, stream.generator, rewrite.code.parent(values)
    check_length(code, generator)
    rely_on_lasting_values(code, generator, user)
    if values is stream.values and code.builtin(user) == "zip":
        _check_running_ahead(code, stream)
    is_dict = isinstance(values, ast.DictComp)
    whole = user if isinstance(user, ast.Call) and code.builtin(user) == "list" and not is_dict else values
    items = result_name(rewrite, whole, "values", f"{generator.name.strip('_')}_values")

    def append(item: Expression) -> Block:
        return rewrite.statements("$items.append($item)", items=items, item=item)

    consumer = Consumer(append)
    if isinstance(values, ast.DictComp):
        changes = loop_names(rewrite, values)
        consumer = clauses(rewrite, values, store_item(rewrite, items, values.key, values.value, changes), changes)
    elif isinstance(values, ast.ListComp | ast.GeneratorExp):
        changes = loop_names(rewrite, values)
        consumer = clauses(rewrite, values, append(rewrite.copy(values.elt, changes)), changes)
    setup, run = expand(rewrite, stream, consumer)
    empty = rewrite.statements("$items = {}" if is_dict else "$items = []", items=items)
    hoist(rewrite, whole, setup + empty + run, items)


def _check_running_ahead(code: Proof, stream: Stream) -> None:
    """Only one generator of a `zip` can be written around the loop's body. The others are run to their end first."""
    generator = stream.generator
    inner = code.at(generator)
    if may_fail(inner, generator.body):
        raise Refusal(f"`zip` takes turns with another generator, and `{generator.name}` may fail if it runs ahead")
    if not changes_nothing(inner, generator.body) or not may_run_early(code, inner, generator.body, [stream.consumer]):
        raise Refusal("`zip` takes turns with another generator, and there are side effects")
    rely_on_taking_most(code, stream)


PATTERN = Pattern(
    triggers=(Function,),
    check=check,
    advice="Write the generator's loop at this place, and append to a list in place of the `yield`.",
    messages=MESSAGES,
)
