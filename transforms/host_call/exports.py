"""What the patterns for a Tensor that leaves the graph have in common."""

import ast
from functools import partial

from msfix.analysis import interpreter
from msfix.analysis.survey import Survey
from msfix.compilers import Compiler
from msfix.rule import Problem

from .translation import translate

SCRIPT_MESSAGES = ("the inputs should be constant", "When handling script")


def is_part_of_limit(code: Survey, call: ast.Call) -> bool:
    calls = (each for each in (call, *code.scope.ancestors(call)) if isinstance(each, ast.Call))
    return any(interpreter.host_function(code, each) in interpreter.LIMITS for each in calls)


def export_problem(code: Survey, call: ast.Call, destination: str, fails: Compiler) -> Problem | None:
    """The problem of a Tensor's whole detour through Python, given the first call on it."""
    tensor = interpreter.exported(code, call)
    if not tensor or is_part_of_limit(code, call):
        return None
    detour = interpreter.detour_of_tensor(code, call)
    if call is not detour.starts[0] or not interpreter.is_computed(code, tensor):
        return None
    message, warns = f"This target cannot hand {code.quote(tensor)} to {destination}.", Compiler.V2_0
    if interpreter.loses_gradient(code, call):
        message = f"{code.quote(tensor)} leaves the graph for {destination}, which fails, or silently zeroes gradients."
        warns = Compiler.ALL
    is_certain = code.likely(tensor).is_surely_tensor or not interpreter.host_function(code, call)
    return Problem(call, message, partial(translate, detour), fails=fails, warns=warns, certain=is_certain)
