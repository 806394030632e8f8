"""Tail calls: give the parameters their next values and go round again."""

import ast

from msfix.analysis.control import always_leaves
from msfix.rewrite.legacy.outline import Leave, Part, Repeat, outline
from msfix.rewrite.legacy.precedence import Level

from .cases import DONE, Body, Recursion


def rewrite(recursion: Recursion) -> None:
    editor = recursion.rewrite

    def on_return(value: ast.expr | None) -> list[Part]:
        if isinstance(value, ast.Call) and value in recursion.moves:
            return [*recursion.update(value), DONE]
        return [Leave(f"return {editor.text(value, level=Level.TUPLE)}" if value else "return")]

    def returning(body: Body) -> list[Part]:
        ends = isinstance(body, ast.expr) or always_leaves(body)
        return recursion.parts(body, on_return) + ([] if ends else [Leave("return None")])

    bases, body = recursion.bases, returning(recursion.rest)
    for base in reversed(bases[1:]):
        body = [recursion.branch(base, returning(base.body)), *body]
    body = recursion.landed(body)
    if not recursion.has_fixed_prelude:
        body += outline(editor, recursion.prelude, with_first_notes=False)
    if bases:
        recursion.write([Repeat(f"while {recursion.goes_on(bases[:1])}", body), *returning(bases[0].body)])
    else:
        # 1.9 wants a last `return`, even where it cannot be reached.
        recursion.write([Repeat("while True", body), "return None"])
