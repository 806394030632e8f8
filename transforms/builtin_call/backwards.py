"""`reversed(items)` becomes `items[::-1]` or an index that counts down, as a reversed range does."""

import ast
from collections.abc import Iterator, Sequence
from functools import partial

from msfix.analysis.callees import SEQUENTIAL
from msfix.analysis.code import Code
from msfix.analysis.control import may_follow, names_bound, names_read, within
from msfix.analysis.interpreter import is_computed
from msfix.analysis.proof import Proof
from msfix.analysis.survey import Survey
from msfix.analysis.values import Kind
from msfix.compilers import Compiler
from msfix.errors import Refusal
from msfix.graph.referents import made_by
from msfix.rewrite import containers, takeover
from msfix.rewrite.editor import Rewrite
from msfix.rule import Pattern, Problem

from .measured import calls, failing, mentions_tensor

_LAYER_LISTS = ("mindspore.nn.CellList", SEQUENTIAL)


def check(call: ast.Call, code: Survey) -> Iterator[Problem]:
    if not calls(code, call, "reversed"):
        return
    items, user = call.args[0], _user(code, call)
    is_variable = code.is_cell(items) or is_computed(code, items) or mentions_tensor(code, items)
    fails = failing(code, call) & Compiler.NO_INTERPRETER if is_variable else Compiler(0)
    # Old versions give an iterator, which `list` and `tuple` can take but a loop cannot.
    fails |= Compiler.OLD if isinstance(user, ast.For | ast.comprehension) else Compiler(0)
    # 1.9 can neither count the layers of a SequentialCell nor list them.
    is_opaque = Compiler.V1_9 in code.target and SEQUENTIAL in map(made_by, code.resolve(items))
    repair = None if is_opaque else partial(fix, call, False)
    yield Problem(call, "This target does not support `reversed` here.", repair, fails=fails)
    if is_variable or user is not code.parent(call):
        message = "Python runs this `reversed` as the graph runs, which fails under a gradient and may lose items."
        yield Problem(call, message, partial(fix, call, True), fails=Compiler(0), warns=Compiler.NEW)


def _user(code: Code, call: ast.Call) -> ast.AST:
    """What takes the items, beyond any `zip` or `enumerate`."""
    user = code.parent(call)
    while code.builtin(user) in ("zip", "enumerate"):
        user = code.parent(user)
    return user


def fix(call: ast.Call, may_compile: bool, rewrite: Rewrite) -> None:
    code, items, user = rewrite.code, call.args[0], _user(rewrite.code, call)
    if code.builtin(user) not in ("list", "tuple") and not isinstance(user, ast.For | ast.comprehension | ast.Starred):
        raise Refusal("it is kept as an iterator")
    if isinstance(items, ast.Call) and code.builtin(items) == "range":
        return _count_down(call, items, rewrite)
    if code.may_define(items, "__reversed__"):
        raise Refusal(f"{code.quote(items)} has a `__reversed__` of its own")
    found = code.proved(items)
    if isinstance(user, ast.For | ast.comprehension) and not found.is_a("tuple"):
        _require_unchanged(code, items, _each_round(code, user))
    # A slice of a CellList renames its Parameters, and graph mode cannot slice an empty sequence.
    is_plain = found.is_a("list", "tuple") and not code.is_cell(items)
    are_layers = all(made_by(each) in _LAYER_LISTS for each in code.resolve(items))
    if not are_layers and not found.are(Kind.SEQUENCE, Kind.DICT, Kind.STRING, Kind.TENSOR):
        code.assume(f"This assumes that reversing {code.quote(items)} gives the items that a loop over it gives.")
    if may_compile and not are_layers and is_computed(code, items):
        takeover.rely_on_plain_use(code)
    if (are_layers or (is_plain and may_compile and not found.length)) and code.is_stable(items):
        return _by_index(call, items, rewrite)
    if may_compile:
        containers.require_filled(code, items)
    rewrite.replace(call, "$items[::-1]" if is_plain else "list($items)[::-1]", items=items)


def _by_index(call: ast.Call, items: ast.expr, rewrite: Rewrite) -> None:
    loop, index = rewrite.code.parent(call), rewrite.fresh("i", "index")
    indices = rewrite.expression("range(len($items) - 1, -1, -1)", items=items)
    item = rewrite.expression("$items[$index]", items=items, index=index)
    if isinstance(loop, ast.For) and not names_bound(loop) & names_read(items) and loop.body[0].lineno > loop.lineno:
        rewrite.replace(loop.target, "$index", index=index)
        rewrite.replace(call, indices)
        rewrite.insert_before(loop.body[0], rewrite.assignment([loop.target], item))
    else:
        rewrite.replace(call, "[$item for $index in $indices]", item=item, index=index, indices=indices)


def _count_down(call: ast.Call, counted: ast.Call, rewrite: Rewrite) -> None:
    code = rewrite.code
    if len(counted.args) not in (1, 2) or within(counted.args, ast.Starred):
        raise Refusal("the range may have a step")
    *starts, stop = counted.args
    if starts:
        code.require_pure(*counted.args)  # They change places.
    firsts, stops = code.likely(starts[0]).constants if starts else [0], code.likely(stop).constants
    if firsts and stops and min(stops) <= max(firsts):
        raise Refusal("the range may be empty, and old versions reject an empty range that counts down")
    first, end = rewrite.plus(stop, -1), rewrite.plus(starts[0], -1) if starts else -1
    rewrite.replace(call, "$range($first, $end, -1)", range=counted.func, first=first, end=end)


def _each_round(code: Code, loop: ast.For | ast.comprehension) -> Sequence[ast.AST]:
    """The code that runs between two items."""
    if isinstance(loop, ast.For):
        return loop.body
    inside = [*loop.ifs, *(each for each in ast.iter_child_nodes(code.parent(loop)) if each is not loop)]
    if code.parent(loop) not in code.flow.kept_for_later():
        return inside
    return [*inside, *(each for each in code.scope.statements if may_follow(code.scope, loop.iter, each))]


def _require_unchanged(code: Proof, items: ast.expr, body: Sequence[ast.AST]) -> None:
    """The slice is a copy, which misses what the loop does to the list."""
    if not isinstance(items, ast.Name):
        is_fixed = isinstance(items, ast.List | ast.ListComp) or code.is_cell(items)
        if not is_fixed and not code.is_pure(*body):
            code.assume(f"This assumes that the loop does not change {code.quote(items)}.")
        return
    for use in (name for name in within(body, ast.Name) if name.id == items.id):
        user = code.parent(use)
        if not (isinstance(user, ast.Subscript) and isinstance(user.ctx, ast.Load)) and code.builtin(user) != "len":
            raise Refusal(f"the loop may change `{items.id}`")
    if not code.is_pure(*body):
        code.require_unshared(items)


PATTERN = Pattern(
    triggers=(ast.Call,),
    check=check,
    advice="Count an index down, and take each item by it.",
    fails=Compiler.NO_INTERPRETER,
    warns=Compiler.NEW,
    messages=(r"\breversed\(", r"type '\w+iterator' has no len", "Illegal type in the graph.*EnvType"),
)
