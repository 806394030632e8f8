"""The calls that a function makes to itself, and the tests that end them."""

import ast

from msfix.analysis.code import Code
from msfix.analysis.control import always_leaves, conditions_around, names_read, within
from msfix.analysis.survey import Survey
from msfix.graph.scopes import COMPREHENSIONS, Function

ADVICE = "Keep the state in variables of a fixed shape, and update them in a `while` loop."
MESSAGES = ("Exceed function call depth limit",)


def own_calls(code: Code) -> list[ast.Call]:
    """The calls of this function, unless it recurses over a structure, whose depth the compiler knows."""
    own = all_own_calls(code)
    return [] if any(_walks_a_structure(code, call, deciding_tests(code, own)) for call in own) else own


def all_own_calls(code: Code) -> list[ast.Call]:
    """The calls of this function on the same object."""
    function = code.function
    calls = [code.call_of(node) for node, callee in code.graph.uses[function] if callee is function]
    if function.name == "construct" and function.receiver:
        calls += [call for call in code.nodes(ast.Call) if function.is_receiver(call.func)]
    same = (call for call in dict.fromkeys(calls) if call and _is_on_same_object(code, call.func))
    return [call for call in same if code.callee(call) in (function, None)]


def deciding_tests(code: Code, calls: list[ast.Call]) -> list[ast.expr]:
    return [test for each in (*calls, *code.nodes(ast.Return)) for test in conditions_around(code.scope, each)]


def tensor_test(code: Survey, calls: list[ast.Call]) -> ast.expr | None:
    """The test on a Tensor that decides how deep the calls go."""
    moved = names_read(within([each for call in calls for each in (*call.args, *call.keywords)], ast.BinOp))
    tests = deciding_tests(code, calls)
    return next((test for test in tests if code.is_tensor_test(test) or code.is_tensor_count(test, moved)), None)


def is_only_for_effects(code: Code, calls: list[ast.Call]) -> bool:
    """Whether a function always gives one constant. A compiler may then drop its call, effects and all."""
    results = [each.value for each in code.nodes(ast.Return) if each.value and each.value not in calls]
    return all(isinstance(each, ast.Constant) for each in results) and len(set(map(ast.dump, results))) < 2


def statements_after(function: Function, call: ast.Call) -> list[ast.stmt]:
    """The statements that may run after the one that holds a call."""
    found: list[ast.stmt] = []
    for statement in function.ancestors(call):
        if isinstance(statement, ast.stmt) and statement is not function.node:
            block = function.block_of(statement)
            rest = block[block.index(statement) :]
            found += [] if always_leaves([statement]) else rest[1:]
            if always_leaves(rest):
                break
    return found


def _is_on_same_object(code: Code, callee: ast.expr) -> bool:
    if attribute := code.own_attribute(callee):
        return attribute == code.function.name
    return code.function.is_receiver(callee) or not code.function.receiver


def _walks_a_structure(code: Code, call: ast.Call, tests: list[ast.expr]) -> bool:
    """Whether a call takes a part of a value whose type or length is tested. The compiler knows how deep that goes."""
    questions = (each for each in within(tests, ast.Call) if code.builtin(each) in ("isinstance", "len", "hasattr"))
    loops = [each for each in code.scope.ancestors(call) if isinstance(each, (ast.For, *COMPREHENSIONS))]
    iterated = [clause.iter for loop in loops for clause in getattr(loop, "generators", [loop])]
    indexed = [each.value for each in call.args if isinstance(each, ast.Subscript)]
    return bool(names_read(questions) & names_read([*iterated, *indexed]))
