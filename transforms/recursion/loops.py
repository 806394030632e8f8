"""Which loop takes the place of a recursion. None of them does more than twice its work."""

import ast
from collections.abc import Callable
from functools import partial

from msfix.analysis.proof import Proof
from msfix.errors import Refusal
from msfix.graph import framework
from msfix.rewrite.editor import Rewrite

from . import ascent, pair, repetition, tail, total
from .levels import Levels
from .shape import Recursion

# Calling a Cell does more than run `construct` after these. Forward hooks are among a call's callees.
_WRAPPERS = ("to_float", "auto_mixed_precision", "register_backward_hook", "register_backward_pre_hook")


def check_calls(code: Proof, calls: list[ast.Call]) -> None:
    """Refuse unless each call runs this function's body and nothing else."""
    function = code.function
    decorators = set(code.names.decorators(function)) - {*framework.JIT, "builtins.staticmethod"}
    if decorators or not isinstance(function.node, ast.FunctionDef):
        raise Refusal("a decorator runs on each call, or the function is a lambda")
    if function.is_generator:
        raise Refusal("it is a generator")
    for call in calls:
        code.require_callee(call)
        if function.is_receiver(call.func) and any(map(code.names.mentions, _WRAPPERS)):
            code.assume("This assumes that the Cell has no hook or cast, which would run once and not on each level.")
        if function.is_receiver(call.func) and code.names.methods_named("bprop"):
            code.assume("This assumes that the Cell has no `bprop`, which would run once and not on each level.")


def choose(code: Proof, calls: list[ast.Call]) -> Callable[[Rewrite], None]:
    """The function that writes the loop. Refuses where there is none."""
    recursion = Recursion(code, calls)
    if recursion.has_only_tail_calls:
        return partial(tail.write, recursion)
    if write_total := total.plan(code, recursion):
        return write_total
    if recursion.calls_per_level == 2:
        return pair.plan(code, recursion)
    levels = Levels(recursion)
    levels.check_effects(code)
    return ascent.plan(code, levels) if levels.needed else repetition.plan(code, levels)
