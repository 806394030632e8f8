"""`for value in gen(x): body` becomes the generator's code, with `body` in place of each `yield`."""

import ast
from collections.abc import Iterator
from functools import partial

from msfix.analysis.control import jumps, names_bound, names_read
from msfix.analysis.proof import Proof
from msfix.analysis.survey import Survey
from msfix.errors import Refusal
from msfix.graph.scopes import Function
from msfix.rewrite.editor import Rewrite
from msfix.rewrite.outline import Jump, Part, land, outline
from msfix.rule import Pattern, Problem

from .expansion import END, Consumer, assigning, expand
from .streams import ADVICE, MESSAGES, Stream, problem, streams

_NEXT = Jump("skipped")


def check(function: Function, code: Survey) -> Iterator[Problem]:
    for stream in streams(code):
        if isinstance(stream.consumer, ast.For):
            yield problem(code, stream.call.func, stream.generator, partial(fix, stream, stream.consumer))


def fix(stream: Stream, loop: ast.For, rewrite: Rewrite) -> None:
    if loop.orelse:
        raise Refusal("the loop has an `else`")
    exits: dict[ast.stmt, list[Part]] = {
        jump: [END if isinstance(jump, ast.Break) else _NEXT] for jump in jumps(loop.body, ast.Break, ast.Continue)
    }
    consumer = Consumer(
        take=assigning(rewrite, loop.target),
        body=land(rewrite, outline(rewrite, loop.body, exits.get), _NEXT),
        rebound=names_bound([loop.target, *loop.body]),
        target=loop.target,
        spare=_spare_names(rewrite.code, loop),
    )
    setup, run = expand(rewrite, stream, consumer)
    rewrite.replace(loop, setup + run or "pass")


def _spare_names(code: Proof, loop: ast.For) -> set[str]:
    """The loop's variables that only its body reads, so that they may hold other values between its rounds."""
    flow, scope = code.flow, code.scope
    names = names_bound(loop.target) - names_bound(loop.body) - names_read(loop.iter)
    names = {name for name in names if not flow.is_read_after(loop, name)}
    bindings = {name: flow.before(loop.body[0], name) for name in names - scope.outer_names}
    uses = {name: [use for binding in found for use in flow.uses(binding)] for name, found in bindings.items()}
    return {name for name, found in uses.items() if all(scope.contains(loop, use) for use in found)}


PATTERN = Pattern(triggers=(Function,), check=check, advice=ADVICE, messages=MESSAGES)
