"""`items.copy()` becomes `list(items)`, and a dict's copy a comprehension.

Only the Python interpreter can make such a copy, and none of its Tensors has a gradient.
"""

import ast
from collections.abc import Iterator
from functools import partial

from msfix.analysis.aliases import shared_at
from msfix.analysis.interpreter import is_computed, loses_gradient
from msfix.analysis.survey import Survey
from msfix.analysis.values import Kind
from msfix.compilers import Compiler
from msfix.rewrite import takeover
from msfix.rewrite.editor import Rewrite
from msfix.rule import Pattern, Problem


def check(call: ast.Call, code: Survey) -> Iterator[Problem]:
    match call:
        case ast.Call(ast.Attribute(original, "copy"), [], []):
            pass
        case ast.Call(ast.Name("dict"), [original], []) if code.builtin(call) and code.likely(original).is_a("dict"):
            pass
        case _:
            return
    found = code.likely(original)
    if (found.is_a("list") or found.is_a("dict")) and is_computed(code, original):
        message = f"Python makes this copy of {code.quote(original)}, which fails, or silently zeroes gradients."
        warns = Compiler.ALL if loses_gradient(code, call) else Compiler.V2_0
        fix = partial(copy, call, original)
        yield Problem(call, message, fix, fails=PATTERN.fails, warns=warns, certain=not found.basis.claim)


def copy(call: ast.Call, original: ast.expr, rewrite: Rewrite) -> None:
    takeover.rely_on_plain_use(rewrite.code)
    if rewrite.code.require(original, Kind.SEQUENCE, Kind.DICT).are(Kind.SEQUENCE):
        return rewrite.replace(call, "list($items)", items=original)
    if not rewrite.code.builtin(call) and shared_at(rewrite.code, original):
        rewrite.code.assume(f"This assumes that {rewrite.code.quote(original)} is a plain dict, as the copy now is.")
    names = {name: rewrite.fresh(name) for name in ("key", "value")}
    rewrite.replace(call, "{$key: $value for $key, $value in $mapping.items()}", mapping=original, **names)


PATTERN = Pattern(
    triggers=(ast.Call,),
    check=check,
    advice="Copy a list with `list(...)`, and a dict item by item.",
    fails=Compiler.V1_9 | Compiler.STRICT,
    warns=Compiler.ALL,
    messages=("attributes?:? '?copy",),
)
