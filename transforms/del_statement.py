"""`del a` becomes `a = None`, and a deleted item becomes a container without it."""

import ast
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby

from msfix.analysis.aliases import access_path, shared_at
from msfix.analysis.code import Code
from msfix.analysis.control import loops_around, number, same
from msfix.analysis.effects import is_pure
from msfix.analysis.values import Kind
from msfix.errors import Refusal
from msfix.graph.scopes import assignments
from msfix.rewrite.editor import Rewrite
from msfix.rewrite.precedence import Level
from msfix.rule import Problem, Rule


def check(code: Code) -> Iterator[Problem]:
    for statement in code.nodes(ast.Delete):
        yield Problem(statement, "Graph mode does not support `del`.", partial(fix, statement))


def fix(statement: ast.Delete, rewrite: Rewrite) -> None:
    targets = [target for target, _ in assignments(statement)]
    lines: list[str] = []
    for are_names, run in groupby(targets, key=lambda target: isinstance(target, ast.Name)):
        if are_names:
            lines.append(" = ".join([*(_local(rewrite, name) for name in run), "None"]))
        else:
            lines += [_without_item(rewrite, target, alone=len(targets) == 1) for target in run]
    rewrite.replace(statement, "\n".join(lines) or "pass")


def _local(rewrite: Rewrite, name: ast.expr) -> str:
    assert isinstance(name, ast.Name)
    if name.id in rewrite.code.scope.outer_names:
        raise Refusal(f"`{name.id}` belongs to another scope, which may test whether it exists")
    return rewrite.text(name)


def _without_item(rewrite: Rewrite, target: ast.expr, alone: bool) -> str:
    code = rewrite.code
    if not isinstance(target, ast.Subscript):
        raise Refusal("removing an attribute changes the object for all who hold it")
    if shared := shared_at(code, target.value):
        raise Refusal(
            f"other code may hold {code.quote(target.value)} (line {vars(shared)['lineno']}) and would miss the change"
        )
    if not is_pure(code, target.value, target.slice):
        raise Refusal("its index has a side effect")
    if any(code.tensor_tests_around(target)):
        raise Refusal("the container's length would depend on a Tensor")
    container = rewrite.atom(target.value)
    kinds = _container_kinds(code, target.value)
    if kinds == {Kind.DICT}:
        return _without_key(rewrite, target, container, alone)
    if kinds != {Kind.SEQUENCE}:
        raise Refusal(f"msfix cannot tell whether {code.quote(target.value)} is a list or a dict")
    return f"{container} = {_remaining(rewrite, container, target.slice)}"


def _container_kinds(code: Code, container: ast.expr) -> set[Kind]:
    """Whether `a` or `a[i]` is a list or a dict, from the displays that made it."""
    root, keys = access_path(container)
    if not keys or not isinstance(root, ast.Name):
        return {value.kind for value in code.values(container)}
    made = [binding.value for binding in code.flow.reaching(root)]
    for key in keys:
        made = [part for display in made for part in _parts(display, key)]
    stored = (a for s in code.scope.statements for target, a in assignments(s) if same(target, container))
    kinds = {value.kind for each in (*made, *stored) if each for value in code.values(each)}
    return kinds - {Kind.UNKNOWN} if made and all(made) else set()


def _parts(display: ast.expr | None, key: ast.expr) -> Sequence[ast.expr | None]:
    match display:
        case ast.Dict(keys, values):
            return [value for each, value in zip(keys, values, strict=True) if each and same(each, key)] or values
        case ast.List(items):
            return items
        case ast.ListComp(item) | ast.DictComp(_, item):
            return [item]
    return [None]


def _remaining(rewrite: Rewrite, items: str, index: ast.expr) -> str:
    """A list's other items. They are sliced, since `pop(0)` silently does nothing on 1.9."""
    if not isinstance(index, ast.Slice):
        at, text = number(index), rewrite.text(index)
        if at is None:
            return f"{items}[:{text}] + {items}[{text}:][1:]"
        return f"{items}[1:]" if at == 0 else f"{items}[:-1]" if at == -1 else f"{items}[:{at}] + {items}[{at + 1}:]"
    if index.step:
        raise Refusal("the slice has a step")
    lower, upper = (rewrite.text(bound) if bound else "" for bound in (index.lower, index.upper))
    if not lower or not upper:
        return f"{items}[:{lower}]" if lower else f"{items}[{upper}:]" if upper else "[]"
    start, stop = number(index.lower), number(index.upper)
    if start is not None and stop is not None and start <= stop and (start >= 0 or stop < 0):
        return f"{items}[:{lower}] + {items}[{upper}:]"
    return f"{items}[:{lower}] + {items}[{lower}:][{rewrite.spell('builtins.len')}({items}[{lower}:{upper}]):]"


def _without_key(rewrite: Rewrite, target: ast.Subscript, container: str, alone: bool) -> str:
    """A display of the other keys where they are known, or else a loop; old versions have no dict comprehension."""
    keys = _known_keys(rewrite.code, target) if alone else None
    if keys is not None and isinstance(target.slice, ast.Constant):
        kept = (rewrite.text(key) for key in keys if key.value != target.slice.value)
        return f"{container} = {{{', '.join(f'{key}: {container}[{key}]' for key in kept)}}}"
    others, key, value = rewrite.fresh("kept"), rewrite.fresh("key"), rewrite.fresh("value")
    keep = rewrite.suite(f"if {key} != {rewrite.text(target.slice, level=Level.BIT_OR)}:", f"{others}[{key}] = {value}")
    loop = rewrite.suite(f"for {key}, {value} in {container}.items():", keep)
    return f"{others} = {{}}\n{loop}\n{container} = {others}"


def _known_keys(code: Code, target: ast.Subscript) -> list[ast.Constant] | None:
    """The keys of a dict that comes from one display and is otherwise only read."""
    if not isinstance(target.value, ast.Name):
        return None
    match code.flow.reaching(target.value):
        case [binding] if isinstance(binding.value, ast.Dict):
            others = (code.parent(use) for use in code.flow.uses(binding) if use is not target.value)
            changes = any(
                isinstance(each, ast.Attribute)
                or (isinstance(each, ast.Subscript) and not isinstance(each.ctx, ast.Load))
                for each in others
            )
            keys = [key for key in binding.value.keys if isinstance(key, ast.Constant)]
            repeats = loops_around(code.scope, target) != loops_around(code.scope, binding.node)
            return keys if len(keys) == len(binding.value.keys) and not changes and not repeats else None
    return None


RULE = Rule(
    name="del-statement",
    summary="`del` in graph code",
    explanation="The compiler has no `del`, not even in a branch that never runs. Assigning None frees the value just "
    "as well. A deleted item becomes a new list or dict, where no other name can see the old one.",
    advice="Build a new container without the item, and hand that to the code that needs it.",
    symptom="Unsupported statement 'Delete'.",
    messages=("Unsupported statement 'Delete'",),
    check=check,
    every_target=True,
)
