"""`del a` becomes `a = None`, and a deleted item becomes a container without it."""

import ast
from collections.abc import Iterator
from functools import partial
from itertools import groupby

from msfix.analysis.control import loops_around, number
from msfix.analysis.proof import Proof
from msfix.analysis.survey import Survey
from msfix.analysis.values import Kind
from msfix.errors import Refusal
from msfix.graph.scopes import assignments
from msfix.rewrite.editor import Rewrite
from msfix.rewrite.pieces import Block, Expression
from msfix.rule import Pattern, Problem, Rule

# Old versions have no dict comprehension.
_WITHOUT_KEY = """
    $kept = {}
    for $key, $value in $mapping.items():
        if $key != $deleted:
            $kept[$key] = $value
    $mapping = $kept
"""


def check(statement: ast.Delete, code: Survey) -> Iterator[Problem]:
    yield Problem(statement, "Graph mode does not support `del`.", partial(fix, statement))


def fix(statement: ast.Delete, rewrite: Rewrite) -> None:
    targets = [target for target, _ in assignments(statement)]
    blocks: list[Block] = []
    for are_names, run in groupby(targets, key=lambda target: isinstance(target, ast.Name)):
        if are_names:
            blocks.append(rewrite.assignment([_local(rewrite.code, name) for name in run], None))
        else:
            blocks += [_without_item(rewrite, target, alone=len(targets) == 1) for target in run]
    rewrite.replace(statement, blocks or "pass")


def _local(code: Proof, name: ast.expr) -> ast.expr:
    if isinstance(name, ast.Name) and name.id in code.scope.outer_names:
        raise Refusal(f"`{name.id}` belongs to another scope, which may test whether it exists")
    if any(code.builtin(call) in ("locals", "vars", "dir") and not call.args for call in code.nodes(ast.Call)):
        raise Refusal("the function lists its own variables, and would still find this one")
    return name


def _without_item(rewrite: Rewrite, target: ast.expr, alone: bool) -> Block:
    code = rewrite.code
    if not isinstance(target, ast.Subscript):
        raise Refusal("removing an attribute changes the object for all who hold it")
    container = target.value
    code.require_unshared(container)
    code.require_pure(container, target.slice)
    if any(code.tensor_tests_around(target)):
        raise Refusal("the container's length would depend on a Tensor")
    if code.proved(container).are(Kind.DICT):
        return _without_key(rewrite, target, alone)
    code.require(container, Kind.SEQUENCE)
    return rewrite.assignment([container], _remaining(rewrite, container, target.slice))


def _remaining(rewrite: Rewrite, items: ast.expr, index: ast.expr) -> Expression:
    """A list's other items. They are sliced, since `pop(0)` silently does nothing on 1.9."""
    build = partial(rewrite.expression, items=items)
    match index, number(index):
        case ast.Slice(step=ast.expr()), _:
            raise Refusal("the slice has a step")
        case ast.Slice(None, None), _:
            return build("[]")
        case ast.Slice(start, stop), _:
            return _outside(rewrite, items, start, stop)
        case _, None:
            return build("$items[:$at] + $items[$at:][1:]", at=index)
        case _, 0:
            return build("$items[1:]")
        case _, -1:
            return build("$items[:-1]")
    return build("$items[:$at] + $items[$after:]", at=index, after=rewrite.plus(index, 1))


def _outside(rewrite: Rewrite, items: ast.expr, start: ast.expr | None, stop: ast.expr | None) -> Expression:
    """The items before and after a slice."""
    build = partial(rewrite.expression, items=items, start=start, stop=stop)
    for bound in filter(None, (start, stop)):
        rewrite.code.require(bound, Kind.INT)  # None would mean the other end once the bound changes sides.
    if not start or not stop:
        return build("$items[:$start]" if start else "$items[$stop:]")
    first, last = number(start), number(stop)
    if first is not None and last is not None and first <= last and (first >= 0 or last < 0):
        return build("$items[:$start] + $items[$stop:]")
    return build("$items[:$start] + $items[$start:][len($items[$start:$stop]):]")


def _without_key(rewrite: Rewrite, target: ast.Subscript, alone: bool) -> Block:
    """A display of the other keys where they are known, or else a loop."""
    mapping, deleted = target.value, target.slice
    keys = _known_keys(rewrite.code, target) if alone else None
    if keys is not None and isinstance(deleted, ast.Constant):
        kept = (key for key in keys if key.value != deleted.value)
        pairs = ((key, rewrite.expression("$mapping[$key]", mapping=mapping, key=key)) for key in kept)
        return rewrite.assignment([mapping], rewrite.mapping(pairs))
    names = {name: rewrite.fresh(name) for name in ("kept", "key", "value")}
    return rewrite.statements(_WITHOUT_KEY, mapping=mapping, deleted=deleted, **names)


def _known_keys(code: Proof, target: ast.Subscript) -> list[ast.Constant] | None:
    """The keys of a dict that comes from one display, and whose items are otherwise only read."""
    bindings = code.flow.reaching(target.value) if isinstance(target.value, ast.Name) else []
    if len(bindings) != 1 or not isinstance(display := bindings[0].value, ast.Dict):
        return None
    others = (code.parent(use) for use in code.flow.uses(bindings[0]) if use is not target.value)
    is_changed = any(
        isinstance(each, ast.Attribute) or (isinstance(each, ast.Subscript) and not isinstance(each.ctx, ast.Load))
        for each in others
    )
    keys = [key for key in display.keys if isinstance(key, ast.Constant)]
    repeats = loops_around(code.scope, target) != loops_around(code.scope, bindings[0].node)
    return keys if len(keys) == len(display.keys) and not is_changed and not repeats else None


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
