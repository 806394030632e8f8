"""A function that ends by calling itself gives its parameters their next values and goes round again."""

import ast
from collections.abc import Mapping, Sequence
from itertools import takewhile

from ..analysis.code import Code
from ..analysis.control import names_read, number
from ..errors import Refusal
from ..graph.calls import arguments
from .editor import Rewrite
from .outline import Branch, Jump, Leave, Part, Repeat, holds, land, leaves, render
from .pieces import Block, Changes, Expression, Statement

AGAIN = Jump("again")
# The parameters that a call gives a new value, in the order of evaluation.
Moves = Mapping[str, ast.expr]


def check_rounds(code: Code) -> None:
    """Refuse unless the calls of a function may share one set of variables."""
    function = code.function
    if function.node.args.vararg or function.node.args.kwarg:
        raise Refusal("it takes * or ** arguments")
    if any((function.definitions, function.nodes(ast.Lambda), code.flow.kept_for_later())):
        raise Refusal("it holds a closure that would see later rounds")


def moves(code: Code, call: ast.Call) -> Moves:
    function = code.function
    given = arguments(code.names, call, function, function)
    if given is None:
        raise Refusal("its arguments are passed with * or **")
    for name, default in function.defaults.items():
        if name not in given:
            if not _may_be_read_again(code, default):
                raise Refusal(f"the default of `{name}` is computed once, where the function is defined")
            given[name] = default
    return {name: value for name, value in given.items() if getattr(value, "id", None) != name}


def _may_be_read_again(code: Code, default: ast.expr) -> bool:
    """Whether a default is a literal, or a global that keeps its first value."""
    if not isinstance(default, ast.Name):
        return isinstance(default, ast.Constant) or number(default) is not None
    found = code.scope.lookup(default.id)
    is_hidden = any(default.id in scope.bindings for scope in code.scope.enclosing() if scope.parent)
    return len(found) == 1 and not is_hidden and code.is_stable(default)


def update(rewrite: Rewrite, moved: Moves, changes: Changes | None = None) -> Block:
    """One assignment for each parameter, or one for all where a value reads a parameter before it."""
    names, values = list(moved), [rewrite.copy(value, changes) for value in moved.values()]
    if any(names_read(value) & set(names[:index]) for index, value in enumerate(moved.values())):
        return rewrite.statements("$names = $values", names=names, values=values)
    lines = (rewrite.statements("$name = $new", name=name, new=new) for name, new in zip(names, values, strict=True))
    return [statement for line in lines for statement in line]


def as_loop(rewrite: Rewrite, parts: Sequence[Part], test: Expression | None = None) -> Block:
    """A function's body, in which AGAIN goes back to the start.

    The loop runs until its first base case holds. `test` may say that more neatly than the plain negation.
    """
    if not leaves(parts):
        parts = [*parts, Leave(rewrite.statements("return None"))]
    prelude = list(takewhile(lambda part: isinstance(part, Statement), parts))
    first, *rest = parts[len(prelude) :]
    if isinstance(first, Branch) and (leaves(first.body) or leaves(first.orelse)):
        yes, no = (side if leaves(side) else [*side, *rest] for side in (first.body, first.orelse))
        for misses, goes_on, base in ((first.negation, no, yes), (first.test, yes, no)):
            if not holds(base, AGAIN):
                again = [part for part in prelude if isinstance(part, Statement) and not part.is_note]
                loop = Repeat(None, test or misses, [*land(rewrite, goes_on, AGAIN), *again], first.comment)
                return render(rewrite, [*prelude, loop, *base])
    # 1.9 wants a last `return`, even where it cannot be reached.
    *body, last = parts
    if isinstance(last, Leave):
        body, ending = [*body, Leave(rewrite.statements("break"))], last
    else:
        body, ending = [*body, last], Leave(rewrite.statements("return None"))
    return render(rewrite, [Repeat(None, True, land(rewrite, body, AGAIN)), ending])
