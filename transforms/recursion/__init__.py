"""A function that calls itself becomes a loop."""

import ast
from collections.abc import Iterator
from functools import partial

from msfix.analysis.code import Code
from msfix.analysis.control import conditions_around, names_read, within
from msfix.analysis.values import Kind
from msfix.errors import Refusal
from msfix.graph.scopes import COMPREHENSIONS, Function
from msfix.rewrite.legacy.editor import Rewrite
from msfix.rule import Problem, Rule

from . import pair, step, tail
from .cases import Recursion

# Each level takes two or three of the compiler's 1,000 frames.
DEEP = 300


def check(code: Code) -> Iterator[Problem]:
    function = code.function
    is_construct = function.name == "construct" and bool(function.receiver)
    calls = _own_calls(code, is_construct)
    if not calls:
        yield from _mutual(code) if is_construct else ()
        return
    tests = [test for each in (*calls, *code.nodes(ast.Return)) for test in conditions_around(code.scope, each)]
    if any(_walks_a_structure(code, call, tests) for call in calls):
        return
    moved = names_read(within([each for call in calls for each in (*call.args, *call.keywords)], ast.BinOp))
    tensor_tests = (test for test in tests if code.is_tensor_test(test) or code.is_tensor_count(test, moved))
    if tensor_test := next(tensor_tests, None):
        why = "exceeds the call depth limit" if is_construct else "some versions reject or compute wrongly"
        message = f"`{function.name}` calls itself until a Tensor says stop, which {why}.{code.assumption(tensor_test)}"
        yield Problem(calls[0], message, partial(fix, calls), certain=is_construct)
    elif _is_deep(code, calls, tests):
        message = f"`{function.name}` calls itself more deeply than the call depth limit allows."
        yield Problem(calls[0], message, partial(fix, calls))


def _own_calls(code: Code, is_construct: bool) -> list[ast.Call]:
    function = code.function
    calls = [code.call_of(node) for node, callee in code.graph.uses[function] if callee is function]
    calls += [call for call in code.nodes(ast.Call) if function.is_receiver(call.func)] if is_construct else []
    own = (
        call
        for call in calls
        if call and (isinstance(call.func, ast.Name) or code.own_attribute(call.func) or not function.receiver)
    )
    return [call for call in own if code.own_attribute(call.func) in ("", function.name)]


def _is_deep(code: Code, calls: list[ast.Call], tests: list[ast.expr]) -> bool:
    """Whether an int argument moves by a fixed step, and the tests compare a large number."""
    moved = (each for call in calls for each in within([*call.args, *call.keywords], ast.BinOp))
    counts = any(isinstance(each.op, ast.Add | ast.Sub) and code.values(each).may_be(Kind.INT) for each in moved)
    return counts and any(abs(size) >= DEEP for each in within(tests, ast.expr) for size in code.values(each).constants)


def _walks_a_structure(code: Code, call: ast.Call, tests: list[ast.expr]) -> bool:
    """Whether a call takes a part of a value whose type or length is tested. The compiler knows how deep that goes."""
    asked = names_read(
        each for each in within(tests, ast.Call) if code.builtin(each) in ("isinstance", "len", "hasattr")
    )
    loops = [each for each in code.scope.ancestors(call) if isinstance(each, (ast.For, *COMPREHENSIONS))]
    iterated = [clause.iter for loop in loops for clause in getattr(loop, "generators", [loop])]
    indexed = [each.value for each in call.args if isinstance(each, ast.Subscript)]
    return bool(asked & names_read([*iterated, *indexed]))


def _mutual(code: Code) -> Iterator[Problem]:
    function = code.function
    for node, caller in code.graph.references[function]:
        is_own = isinstance(caller, Function) and code.at(caller).own_attribute(node) == "construct"
        if is_own and any(callee is caller for _, callee in code.graph.uses[function]):
            views = (code, code.at(caller))
            if any(any(view.tensor_tests_around(each)) for view in views for each in view.nodes(ast.Return, ast.Call)):
                message = f"`construct` and `{caller.name}` call each other, which exceeds the call depth limit."
                yield Problem(node, message, scope=caller)


def fix(calls: list[ast.Call], rewrite: Rewrite) -> None:
    recursion = Recursion(rewrite, calls)
    if all(map(recursion.is_tail, calls)):
        tail.rewrite(recursion)
    elif recursion.calls_per_path == {1}:
        step.rewrite(recursion)
    elif recursion.calls_per_path == {2} and len(calls) == 2:
        pair.rewrite(recursion)
    else:
        raise Refusal("it does not call itself the same number of times, once or twice, on every path")


RULE = Rule(
    name="recursion",
    summary="a function that calls itself",
    explanation="`construct` that calls itself on a Tensor exceeds the call depth limit of 1,000 even for small "
    "inputs, and so does any deep recursion on a Python int. A tail call becomes one `while`. With a step around the "
    "call, one loop walks down to the base case and a second applies the steps upwards, in their original order. "
    "Shallow recursion on Python ints, and recursion over a nested structure, compile as they are.",
    advice="Keep the state in variables of a fixed shape, and update them in a `while` loop.",
    symptom="Exceed function call depth limit 1000",
    messages=("Exceed function call depth limit",),
    check=check,
    every_target=True,
    order=30,
    one_at_a_time=True,
)
