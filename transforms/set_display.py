"""A set that is only searched becomes a tuple or a list."""

import ast
from collections.abc import Iterator
from functools import partial

from msfix.analysis.code import Code
from msfix.analysis.values import Kind
from msfix.errors import Refusal
from msfix.rewrite.legacy.editor import Rewrite
from msfix.rule import Problem, Rule


def check(code: Code) -> Iterator[Problem]:
    sets: list[ast.Set | ast.SetComp] = [*code.nodes(ast.Set), *code.nodes(ast.SetComp)]
    for node in sets:
        yield Problem(node, "Graph mode does not support sets.", partial(fix, node))


def fix(node: ast.Set | ast.SetComp, rewrite: Rewrite) -> None:
    code = rewrite.code
    held = [binding for bindings in code.scope.bindings.values() for binding in bindings if binding.value is node]
    uses: list[ast.expr] = [use for binding in held for use in code.flow.uses(binding)] if held else [node]
    if not all(_is_searched(code, use) for use in uses) or any(
        getattr(each.node, "id", "") in code.flow.captured for each in held
    ):
        raise Refusal("it is used for more than `in`, where order and duplicates would show")
    items = node.elts if isinstance(node, ast.Set) else [node.elt]
    if any(code.values(item).may_be(Kind.TENSOR) for item in items):
        raise Refusal("a set finds a Tensor by identity, and a tuple by value")
    start, end = rewrite.source.span(node)
    opening, closing = "[]" if isinstance(node, ast.SetComp) else "()"
    lacks_comma = (
        len(items) == 1 and opening == "(" and "," not in rewrite.source.text[rewrite.source.span(items[0])[1] : end]
    )
    rewrite.edit(start, start + 1, opening)
    rewrite.edit(end - 1, end, "," * lacks_comma + closing)


def _is_searched(code: Code, node: ast.expr) -> bool:
    match code.parent(node):
        case ast.Compare(_, [ast.In() | ast.NotIn()], [container]):
            return container is node
    return False


RULE = Rule(
    name="set-display",
    summary="a set display or comprehension",
    explanation="The compiler has no sets. For a test with `in`, a tuple gives the same answer.",
    advice="Use a tuple, or compute the set in `__init__` and keep `tuple(sorted(...))` of it.",
    symptom="Unsupported expression 'Set'.",
    messages=("Unsupported expression 'Set(Comp)?'",),
    check=check,
)
