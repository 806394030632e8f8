"""The places where a function starts a generator, and the code that takes its values."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from msfix.analysis.code import Code
from msfix.analysis.control import loops_around
from msfix.graph.scopes import COMPREHENSIONS, Comprehension, Function
from msfix.rule import Fix, Problem

ADVICE = "Write the generator's loop at this place, with the code that uses each value in place of the `yield`."
MESSAGES = (r"Unsupported expression 'Yield(From)?'",)
ISLICE = "itertools.islice"
_TAKE_ALL = ("list", "tuple", "sorted", "min", "max")


class Stream(NamedTuple):
    """In `for i, v in enumerate(gen(x))`, `values` is the call, `wrapper` is `enumerate` and `consumer` the loop."""

    generator: Function
    call: ast.Call
    # The assignment `name = gen(x)`, where `values` is the one use of that name.
    holder: ast.Assign | None
    values: ast.expr
    wrapper: ast.Call | None
    consumer: ast.AST

    @property
    def iterated(self) -> ast.expr:
        return self.wrapper or self.values


def references(code: Code) -> list[tuple[ast.expr, Function]]:
    """The expressions that name a generator. A default that every caller replaces is left out."""
    found = []
    for node, function in code.graph.uses[code.scope]:
        if function.is_generator and isinstance(node, ast.expr):
            call = code.call_of(node)
            if not call or code.callee(call) in (function, None):
                found.append((node, function))
    return found


def problem(code: Code, reference: ast.expr, generator: Function, fix: Fix) -> Problem:
    message = f"Graph mode does not support `yield`, and `{generator.name}` is a generator."
    return Problem(code.call_of(reference) or reference, message, fix)


def streams(code: Code) -> Iterator[Stream]:
    for reference, generator in references(code):
        if call := code.call_of(reference):
            holder: ast.Assign | None = None
            values: ast.expr = call
            match held(code, call):
                case (assignment, [use]) if loops_around(code.scope, use) == loops_around(code.scope, assignment):
                    holder, values = assignment, use
            wrapper = _wrapper(code, values)
            yield Stream(generator, call, holder, values, wrapper, code.parent(wrapper or values))


def held(code: Code, call: ast.Call) -> tuple[ast.Assign, list[ast.Name]] | None:
    """The assignment that keeps a started generator in a variable, and all uses of it, if they see nothing else."""
    match code.parent(call):
        case ast.Assign([ast.Name(name)]) as assignment if name not in code.flow.captured | code.scope.outer_names:
            bindings = code.flow.after(assignment, name)
            uses = [use for binding in bindings for use in code.flow.uses(binding)]
            if all(code.flow.reaching(use) == bindings for use in uses):
                return assignment, uses
    return None


def _wrapper(code: Code, values: ast.expr) -> ast.Call | None:
    """The `enumerate`, `islice` or `zip` that is kept in step with a generator. Of several in a `zip`, the last."""
    match call := code.parent(values):
        case ast.Call(function, [first, _]) if first is values and code.external(function) == ISLICE:
            return call
    if not isinstance(call, ast.Call) or code.builtin(call) not in ("enumerate", "zip") or values not in call.args:
        return None
    later = [each for each in call.args[call.args.index(values) + 1 :] if not code.builtin(each)]
    return None if any(code.likely(each).is_a("iterator") for each in later) else call


def comprehension_over(code: Code, stream: Stream) -> Comprehension | None:
    """The comprehension whose first clause takes the values."""
    clause = stream.consumer
    if isinstance(clause, ast.comprehension) and clause.iter is stream.iterated:
        around = code.parent(clause)
        return around if isinstance(around, COMPREHENSIONS) and around.generators[0] is clause else None
    return None


def builtin_over(code: Code, stream: Stream, *names: str) -> ast.Call | None:
    """The call of one of some builtins on the values, or on a generator expression over them."""
    terms = comprehension_over(code, stream)
    given = terms if isinstance(terms, ast.GeneratorExp) else stream.iterated
    call = code.parent(given)
    return call if isinstance(call, ast.Call) and code.builtin(call) in names and call.args[:1] == [given] else None


def takes_all(code: Code, values: ast.expr) -> bool:
    """Whether the code around some values fetches them all before it does anything with one."""
    match user := code.parent(values):
        case ast.Starred() | ast.Assign([ast.Tuple() | ast.List()]):
            return True
        case ast.Call(_, [first], keywords) if first is values:
            return code.builtin(user) in (("sorted",) if keywords else _TAKE_ALL)
    return False
