"""`any(test for item in items)` becomes a loop that stops at the first hit."""

import ast
from collections.abc import Iterator
from functools import partial

from msfix.analysis.control import names_bound, names_read
from msfix.analysis.handlers import ANY_ERROR
from msfix.analysis.survey import Survey
from msfix.compilers import Compiler
from msfix.rewrite.editor import Rewrite
from msfix.rewrite.hoisting import clause_loops, hoist, loop_names, result_name
from msfix.rule import Pattern, Problem

_DECIDE = """
    if $test:
        $answer = $decided
        break
"""


def check(node: ast.ListComp | ast.GeneratorExp, code: Survey) -> Iterator[Problem]:
    call = code.parent(node)
    if isinstance(call, ast.Call) and (builtin := code.builtin(call)) in ("any", "all"):
        # New versions hand the call to the Python interpreter, which does not see the module's names there.
        outer = names_read(node) - names_bound(node) - (code.scope.bindings.keys() - {code.function.receiver})
        always = any(map(code.scope.lookup, outer)) or len(node.generators) > 1
        message = f"Graph mode rejects `{builtin}` over this comprehension, or silently gets it wrong."
        fails = Compiler.ALL if always else Compiler.NO_INTERPRETER
        yield Problem(node, message, partial(fix, node, call, builtin == "any"), fails=fails)


def fix(node: ast.ListComp | ast.GeneratorExp, call: ast.Call, is_any: bool, rewrite: Rewrite) -> None:
    if isinstance(node, ast.ListComp):
        rewrite.code.require_pure(node)  # The loop stops early, and the list did not.
        rewrite.code.require_uncaught("the error of a later item", *ANY_ERROR)
    changes = loop_names(rewrite, node)
    answer = result_name(rewrite, call, *(("found", "any_holds") if is_any else ("all_hold",)))
    test = rewrite.copy(node.elt, changes) if is_any else rewrite.negation(node.elt, changes)
    *outer, innermost = node.generators
    decide = rewrite.statements(_DECIDE, test=test, answer=answer, decided=is_any)
    loops = clause_loops(rewrite, [innermost], decide, changes)
    for clause in reversed(outer):
        leave = rewrite.statements("if $answer:\n    break" if is_any else "if not $answer:\n    break", answer=answer)
        loops = clause_loops(rewrite, [clause], loops + leave, changes)
    hoist(rewrite, call, rewrite.assignment([answer], not is_any) + loops, answer)


PATTERN = Pattern(
    triggers=(ast.ListComp, ast.GeneratorExp),
    check=check,
    advice="Write a loop that sets a flag and stops with `break`.",
    messages=(r"script '.*\b(any|all)\(", "NameError: name", "supports 1 'comprehension'"),
)
