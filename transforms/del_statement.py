"""`del a` becomes `a = None`, and a deleted item becomes a container without it."""

import ast
from collections.abc import Iterator
from functools import partial
from itertools import groupby

from msfix.analysis.control import number
from msfix.analysis.proof import Proof
from msfix.analysis.survey import Survey
from msfix.analysis.values import Kind
from msfix.errors import Refusal
from msfix.graph.scopes import assignments
from msfix.rewrite import containers
from msfix.rewrite.editor import Rewrite
from msfix.rewrite.pieces import Block
from msfix.rule import Pattern, Problem, Rule


def check(statement: ast.Delete, code: Survey) -> Iterator[Problem]:
    yield Problem(statement, "Graph mode does not support `del`.", partial(fix, statement))


def fix(statement: ast.Delete, rewrite: Rewrite) -> None:
    targets = [target for target, _ in assignments(statement)]
    blocks: list[Block] = []
    for are_names, run in groupby(targets, key=lambda target: isinstance(target, ast.Name)):
        if are_names:
            blocks.append(rewrite.assignment([_local(rewrite.code, statement, name) for name in run], None))
        else:
            blocks += [_without_item(rewrite, target, alone=len(targets) == 1) for target in run]
    rewrite.replace(statement, blocks or "pass")


def _local(code: Proof, statement: ast.Delete, name: ast.expr) -> ast.expr:
    assert isinstance(name, ast.Name)
    if name.id in code.scope.outer_names:
        raise Refusal(f"`{name.id}` belongs to another scope, which may test whether it exists")
    code.require_unprobed(name.id)
    if not code.flow.is_bound_before(statement, name.id):
        code.require_uncaught("the NameError", UnboundLocalError)
    return name


def _without_item(rewrite: Rewrite, target: ast.expr, alone: bool) -> Block:
    code = rewrite.code
    if not isinstance(target, ast.Subscript):
        raise Refusal("removing an attribute changes the object for all who hold it")
    container = target.value
    containers.require_replaceable(code, container)
    code.require_pure(target.slice)
    if code.proved(container).are(Kind.DICT):
        key = containers.computed_once(rewrite, target.slice, "deleted")
        return key.setup + containers.without_key(rewrite, container, key, alone=alone)
    code.require(container, Kind.SEQUENCE)
    return _shortened(rewrite, container, target.slice)


def _shortened(rewrite: Rewrite, items: ast.expr, index: ast.expr) -> Block:
    """A list's other items. They are sliced, since `pop(0)` silently does nothing on 1.9."""
    build = partial(rewrite.statements, items=items)
    match index, number(index):
        case ast.Slice(step=ast.expr()), _:
            raise Refusal("the slice has a step")
        case ast.Slice(None, None), _:
            return build("$items = []")
        case ast.Slice(start, stop), _:
            return _outside(rewrite, items, start, stop)
        case _, None:
            if not rewrite.code.proved(index).are(Kind.INT, Kind.TENSOR):
                rewrite.code.assume(f"This assumes that {rewrite.code.quote(index)} is an int, and no slice.")
            at = containers.computed_once(rewrite, index, "index")
            return at.setup + build("$items = $items[:$at] + $items[$at:][1:]", at=at.value)
        case _, 0:
            return build("$items = $items[1:]")
        case _, -1:
            return build("$items = $items[:-1]")
    return build("$items = $items[:$at] + $items[$after:]", at=index, after=rewrite.plus(index, 1))


def _outside(rewrite: Rewrite, items: ast.expr, start: ast.expr | None, stop: ast.expr | None) -> Block:
    """The items before and after a slice."""
    build = partial(rewrite.statements, items=items, start=start, stop=stop)
    for bound in filter(None, (start, stop)):
        rewrite.code.require(bound, Kind.INT)  # None would mean the other end once the bound changes sides.
    if not start or not stop:
        return build("$items = $items[:$start]" if start else "$items = $items[$stop:]")
    first, last = number(start), number(stop)
    if first is not None and last is not None and first <= last and (first >= 0 or last < 0):
        return build("$items = $items[:$start] + $items[$stop:]")
    at = containers.computed_once(rewrite, start, "start")
    return at.setup + build("$items = $items[:$at] + $items[$at:][len($items[$at:$stop]):]", at=at.value)


PATTERN = Pattern(
    triggers=(ast.Delete,),
    check=check,
    advice="Build a new container without the item, and hand that to the code that needs it.",
    messages=("Unsupported statement 'Delete'",),
)
RULE = Rule(
    name="del-statement",
    summary="`del` in graph code",
    explanation="The compiler has no `del`, not even in a branch that never runs. Assigning None frees the value just "
    "as well. A deleted item becomes a new list or dict, where no other name can see the old one.",
    symptom="Unsupported statement 'Delete'.",
    patterns=(PATTERN,),
    every_target=True,
)
