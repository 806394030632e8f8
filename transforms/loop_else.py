"""A loop's `else` becomes a test of a flag, or plain statements where the loop has no `break`."""

import ast
from collections.abc import Iterator
from functools import partial

from msfix.analysis.control import Loop, jumps
from msfix.analysis.survey import Survey
from msfix.rewrite.editor import Rewrite
from msfix.rewrite.pieces import Block
from msfix.rule import Pattern, Problem, Rule

_WITH_FLAG = """
    $completed = True
    $loop
    if $completed:
        $ending
"""


def check(loop: Loop, code: Survey) -> Iterator[Problem]:
    if loop.orelse:
        yield Problem(loop, "Graph mode does not support `else` on a loop.", partial(fix, loop))


def fix(loop: Loop, rewrite: Rewrite) -> None:
    ending = rewrite.notes_between(loop.body[-1], loop.orelse[0]) + rewrite.block(loop.orelse)
    if not (breaks := jumps(loop.body, ast.Break)):
        rewrite.replace(loop, _without_else(rewrite, loop) + ending)
        return
    completed = rewrite.fresh("completed")
    for statement in breaks:
        rewrite.insert_before(statement, "$completed = False", completed=completed)
    rewrite.replace(loop, _WITH_FLAG, completed=completed, loop=_without_else(rewrite, loop), ending=ending)


def _without_else(rewrite: Rewrite, loop: Loop) -> Block:
    if isinstance(loop, ast.While):
        block = rewrite.statements("while $test:\n    $body", test=loop.test, body=loop.body)
    else:
        block = rewrite.statements("for $item in $items:\n    $body", item=loop.target, items=loop.iter, body=loop.body)
    return rewrite.remarked(block, loop)


PATTERN = Pattern(
    triggers=(ast.For, ast.While),
    check=check,
    advice="Set a flag before each `break`, and test it after the loop.",
    messages=(r"(for|while)\.\.\.else",),
)
RULE = Rule(
    name="loop-else",
    summary="`else` on a `for` or `while` loop",
    explanation="The compiler rejects a loop's `else`, and 1.5 silently drops it.",
    symptom="The 'for...else...' statement is not supported now.",
    patterns=(PATTERN,),
    order=10,
)
