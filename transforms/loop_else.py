"""A loop's `else` becomes a test of a flag, or plain statements where the loop has no `break`."""

import ast
import re
from collections.abc import Iterator
from functools import partial

from msfix.analysis.code import Code
from msfix.analysis.control import Loop, jumps
from msfix.rewrite.legacy.editor import Rewrite
from msfix.rewrite.legacy.outline import outline, render
from msfix.rule import Problem, Rule

_ELSE = re.compile(r"^[ \t\f]*(else)\b", re.MULTILINE)


def check(code: Code) -> Iterator[Problem]:
    loops: list[Loop] = [*code.nodes(ast.For), *code.nodes(ast.While)]
    for loop in loops:
        if loop.orelse:
            yield Problem(loop, "Graph mode does not support `else` on a loop.", partial(fix, loop))


def fix(loop: Loop, rewrite: Rewrite) -> None:
    keyword = _ELSE.search(rewrite.source.text, rewrite.end_of(loop.body[-1]))
    assert keyword
    breaks = jumps(loop.body, ast.Break)
    if not breaks:
        text = rewrite.indented_like(loop, render(rewrite, outline(rewrite, loop.orelse)))
        rewrite.edit(keyword.start(1), rewrite.end_of(loop), text)
        return
    flag = rewrite.fresh("completed")
    rewrite.insert_before(loop, f"{flag} = True")
    for statement in breaks:
        rewrite.insert_before(statement, f"{flag} = False")
    rewrite.edit(*keyword.span(1), f"if {flag}")


RULE = Rule(
    name="loop-else",
    summary="`else` on a `for` or `while` loop",
    explanation="The compiler rejects a loop's `else`, and 1.5 silently drops it.",
    advice="Set a flag before each `break`, and test it after the loop.",
    symptom="The 'for...else...' statement is not supported now.",
    messages=(r"(for|while)\.\.\.else",),
    check=check,
    order=10,
)
