"""`*` and `**` in displays and targets become slices, sums and loops."""

import ast
from collections.abc import Iterator
from functools import partial
from itertools import groupby

from msfix.analysis.code import Code
from msfix.analysis.control import names_bound, names_read, within
from msfix.analysis.effects import is_pure, is_stable
from msfix.analysis.values import Kind
from msfix.compilers import Compiler
from msfix.errors import Refusal
from msfix.rewrite.legacy.editor import Rewrite, tuple_of
from msfix.rewrite.legacy.hoisting import hoist, result_name
from msfix.rewrite.legacy.outline import Part, Repeat
from msfix.rule import Problem, Rule


def check(code: Code) -> Iterator[Problem]:
    for mapping in code.nodes(ast.Dict):
        if None in mapping.keys:
            yield Problem(mapping, "Graph mode mistranslates `**` in a dict display.", partial(merge, mapping))
    for call in code.nodes(ast.Call):
        if call.keywords and not call.args and code.builtin(call) == "dict":
            fails = Compiler.V1_9 if isinstance(code.parent(call), ast.Subscript) else Compiler.OLD
            if names_read(call) & code.scope.bindings.keys() - {code.function.receiver}:
                fails |= Compiler.ALL if _is_iterated(code, call) else Compiler.STRICT
            yield Problem(call, "This target does not support `dict(key=...)`.", partial(display, call), fails=fails)
    for star in code.nodes(ast.Starred):
        if isinstance(holder := code.parent(star), ast.Tuple | ast.List):
            fix = concatenate if isinstance(holder.ctx, ast.Load) else split
            yield Problem(holder, "This version does not support `*` here.", partial(fix, holder), fails=Compiler.OLD)
    for target in code.nodes(ast.List):
        if isinstance(target.ctx, ast.Store):
            yield Problem(
                target, "This version does not unpack into a list.", partial(as_tuple, target), fails=Compiler.OLD
            )


def _is_iterated(code: Code, call: ast.Call) -> bool:
    """Whether a comprehension, or a loop that fills a container, goes over the dict. It silently gets that wrong."""
    bound = [each for bindings in code.scope.bindings.values() for each in bindings if each.value is call]
    for use in (use for binding in bound for use in code.flow.uses(binding)):
        view = code.call_of(code.parent(use)) if isinstance(code.parent(use), ast.Attribute) else None
        loop = code.parent(view or use)
        fills = isinstance(loop, ast.For) and any(isinstance(e.ctx, ast.Store) for e in within(loop, ast.Subscript))
        if fills or isinstance(loop, ast.comprehension):
            return True
    return False


def merge(mapping: ast.Dict, rewrite: Rewrite) -> None:
    if not is_pure(rewrite.code, *filter(None, mapping.keys)):
        raise Refusal("a key has a side effect")
    name, key, value = result_name(rewrite, mapping, "merged"), rewrite.fresh("key"), rewrite.fresh("value")
    parts: list[Part] = [f"{name} = {{}}"]
    for own_key, item in zip(mapping.keys, mapping.values, strict=True):
        if own_key:
            parts.append(f"{name}[{rewrite.text(own_key)}] = {rewrite.text(item)}")
        else:
            parts.append(Repeat(f"for {key}, {value} in {rewrite.atom(item)}.items()", [f"{name}[{key}] = {value}"]))
    hoist(rewrite, mapping, parts, name)


def display(call: ast.Call, rewrite: Rewrite) -> None:
    items = (
        f"{rewrite.string(each.arg)}: {rewrite.text(each.value)}" if each.arg else f"**{rewrite.atom(each.value)}"
        for each in call.keywords
    )
    rewrite.replace(call, f"{{{', '.join(items)}}}")


def concatenate(holder: ast.Tuple | ast.List, rewrite: Rewrite) -> None:
    kind, terms = "tuple" if isinstance(holder, ast.Tuple) else "list", []
    for is_starred, run in groupby(holder.elts, key=lambda each: isinstance(each, ast.Starred)):
        items = list(run)
        if is_starred:
            terms += [_as(rewrite, kind, each.value) for each in items if isinstance(each, ast.Starred)]
        else:
            texts = list(map(rewrite.text, items))
            terms.append(tuple_of(texts) if kind == "tuple" else f"[{', '.join(texts)}]")
    rewrite.replace(holder, " + ".join(terms))


def _as(rewrite: Rewrite, kind: str, items: ast.expr) -> str:
    whole = items.value if isinstance(items, ast.Subscript) and isinstance(items.slice, ast.Slice) else items
    is_shape = isinstance(whole, ast.Attribute) and whole.attr == "shape"
    return (
        rewrite.atom(items)
        if is_shape and kind == "tuple"
        else f"{rewrite.spell(f'builtins.{kind}')}({rewrite.text(items)})"
    )


def split(target: ast.Tuple | ast.List, rewrite: Rewrite) -> None:
    code = rewrite.code
    statement = code.parent(target)
    if not isinstance(statement, ast.Assign) or len(statement.targets) > 1:
        raise Refusal("it is not the one target of an assignment")
    value, lines = statement.value, []
    source = rewrite.text(value)
    if not code.values(value).are(Kind.SEQUENCE, Kind.TENSOR):
        source = f"{rewrite.spell('builtins.tuple')}({source})"
    if source != rewrite.text(value) or not is_stable(code, value) or names_read(value) & names_bound(target):
        lines.append(f"{(held := rewrite.fresh('parts'))} = {source}")
        source = held
    star = next(index for index, each in enumerate(target.elts) if isinstance(each, ast.Starred))
    after = len(target.elts) - star - 1
    for index, each in enumerate(target.elts):
        if isinstance(each, ast.Starred):
            rest = f"{source}[{star or ''}:{-after or ''}]"
            is_unused = getattr(each.value, "id", "") == "_" and "_" not in code.flow.reads
            lines += [] if is_unused else [f"{rewrite.text(each.value)} = {rewrite.spell('builtins.list')}({rest})"]
        else:
            lines.append(f"{rewrite.text(each)} = {source}[{index if index < star else index - len(target.elts)}]")
    rewrite.replace(statement, "\n".join(lines) or "pass")


def as_tuple(target: ast.List, rewrite: Rewrite) -> None:
    items = list(map(rewrite.text, target.elts))
    rewrite.replace(target, ", ".join(items) if len(items) > 1 else tuple_of(items))


RULE = Rule(
    name="unpacking",
    summary="`*` or `**` in a display or a target, and `dict(key=value)`",
    explanation="`{**d}` is mistranslated by every version. Old versions have no `*` in a display or a target, and do "
    "not unpack into `[a, b]`. `dict(key=value)` needs the Python interpreter. `*` and `**` in a call are fine.",
    advice="Index and slice the sequence, or fill the dict in a loop.",
    symptom="Unsupported expression 'Starred'.",
    messages=(
        "Unsupported expression 'Starred'",
        r"script '.*\bdict\(",
        "but got <class 'ast.(List|Starred)'>|make_dictkey",
    ),
    check=check,
    order=15,
)
