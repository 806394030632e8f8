"""`dict(key=value)` becomes `{"key": value}`."""

import ast
from collections.abc import Iterator
from functools import partial

from msfix.analysis.control import names_read, within
from msfix.analysis.survey import Survey
from msfix.compilers import Compiler
from msfix.rewrite.editor import Rewrite
from msfix.rule import Pattern, Problem


def check(call: ast.Call, code: Survey) -> Iterator[Problem]:
    if call.keywords and not call.args and code.builtin(call) == "dict":
        fails = Compiler.V1_9 if isinstance(code.parent(call), ast.Subscript) else Compiler.OLD
        if names_read(call) & code.scope.bindings.keys() - {code.function.receiver}:
            fails |= Compiler.ALL if _is_iterated(code, call) else Compiler.STRICT
        yield Problem(call, "This target does not support `dict(key=...)`.", partial(fix, call), fails=fails)


def _is_iterated(code: Survey, call: ast.Call) -> bool:
    """Whether a comprehension, or a loop that fills a container, goes over the dict. It silently gets that wrong."""
    bound = [each for bindings in code.scope.bindings.values() for each in bindings if each.value is call]
    for use in (use for binding in bound for use in code.flow.uses(binding)):
        view = code.call_of(code.parent(use)) if isinstance(code.parent(use), ast.Attribute) else None
        loop = code.parent(view or use)
        fills = isinstance(loop, ast.For) and any(isinstance(e.ctx, ast.Store) for e in within(loop, ast.Subscript))
        if fills or isinstance(loop, ast.comprehension):
            return True
    return False


def fix(call: ast.Call, rewrite: Rewrite) -> None:
    pairs = ((rewrite.string(each.arg) if each.arg else None, each.value) for each in call.keywords)
    rewrite.replace(call, rewrite.mapping(pairs))


PATTERN = Pattern(
    triggers=(ast.Call,),
    check=check,
    advice='Write the dict as `{"key": value}`.',
    messages=(r"script '.*\bdict\(",),
)
