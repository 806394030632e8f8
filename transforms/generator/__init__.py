"""A generator's body becomes a loop at the place that consumes it. The generator itself stays, for other callers."""

import ast
from collections.abc import Iterator
from functools import partial

from msfix.analysis.code import Code
from msfix.errors import Refusal
from msfix.graph.scopes import Function
from msfix.rewrite.legacy.editor import Rewrite
from msfix.rule import Problem, Rule

from . import consumers, trampoline


def check(code: Code) -> Iterator[Problem]:
    if code.function.is_generator:
        first = code.nodes(ast.Yield, ast.YieldFrom)[0]
        yield Problem(first, "A compiled function cannot yield.", advice="Return a tuple or a list of the values.")
        return
    uses = [(node, callee) for node, callee in code.graph.uses[code.scope] if callee.is_generator]
    for node, generator in uses:
        if isinstance(node, ast.expr):
            message = f"Graph mode does not support `yield`, and `{generator.name}` is a generator."
            yield Problem(code.call_of(node) or node, message, partial(fix, node, generator))
        elif len(code.graph.references[generator]) == 1:
            yield Problem(node, "Graph mode does not support `yield`, even in an unused function.", advice="Remove it.")


def fix(reference: ast.expr, generator: Function, rewrite: Rewrite) -> None:
    code = rewrite.code
    if len(code.resolve(reference)) > 1:
        raise Refusal(f"{code.quote(reference)} may be one of several functions")
    if trampoline.replace(rewrite, reference, generator):
        return
    call = code.call_of(reference)
    if not call:
        raise Refusal("the generator is passed on, not called here")
    if code.graph.is_recursive(generator):
        raise Refusal("the generator calls itself")
    consumers.inline(rewrite, call, generator)
    if generator.parent is code.scope and len(code.graph.references[generator]) == 2:
        assert isinstance(generator.node, ast.stmt)
        rewrite.remove(generator.node)


RULE = Rule(
    name="generator",
    summary="a generator used by graph code",
    explanation="The compiler has no `yield`. The generator's body is written out at the place that consumes it, which "
    "keeps the order of all steps and also works when a Tensor decides how many values there are. A trampoline, in "
    "which a generator yields its own next call, becomes a plain function. The generator stays for other callers.",
    advice="Write the generator's loop at this place, with the code that uses each value in place of the `yield`.",
    symptom="Unsupported expression 'Yield'.",
    messages=(r"Unsupported expression 'Yield(From)?'",),
    check=check,
    every_target=True,
    order=20,
    one_at_a_time=True,
)
