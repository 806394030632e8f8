"""`dict(key=value)` becomes `{"key": value}`."""

import ast
from collections.abc import Iterator
from functools import partial

from msfix.analysis.control import names_read, within
from msfix.analysis.interpreter import is_computed, loses_gradient
from msfix.analysis.survey import Survey
from msfix.compilers import Compiler
from msfix.rewrite import takeover
from msfix.rewrite.editor import Rewrite
from msfix.rule import Pattern, Problem


def check(call: ast.Call, code: Survey) -> Iterator[Problem]:
    if call.keywords and not call.args and code.builtin(call) == "dict":
        fails = Compiler.V1_9
        # 1.9 takes a dict of constants, until one of them meets a Tensor.
        has_variables = bool(names_read(call) & code.scope.bindings.keys() - {code.function.receiver})
        if has_variables:
            fails |= Compiler.ALL if _is_iterated(code, call) else Compiler.STRICT
        # Python builds the dict, so no gradient comes back through it.
        is_cut_off = is_computed(code, call) and loses_gradient(code, call)
        message = "Graph mode rejects `dict(key=...)`, or silently zeroes the gradient of its values."
        warns = Compiler.ALL if is_cut_off else Compiler.V2_0
        yield Problem(call, message, partial(fix, call), fails=fails, warns=warns, certain=has_variables)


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
    takeover.rely_on_plain_use(rewrite.code)
    pairs = ((rewrite.string(each.arg) if each.arg else None, each.value) for each in call.keywords)
    rewrite.replace(call, rewrite.mapping(pairs))


PATTERN = Pattern(
    triggers=(ast.Call,),
    check=check,
    advice='Write the dict as `{"key": value}`.',
    messages=(r"script '.*\bdict\(",),
)
