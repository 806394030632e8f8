"""An inner function changes a list, dict or Tensor of the function around it, which misses that."""

import ast
from collections.abc import Iterator

from msfix.analysis.control import loops_around, position
from msfix.analysis.survey import Survey
from msfix.analysis.values import Kind
from msfix.analysis.writes import (
    calls_of,
    changed_variable,
    is_in_place,
    reaches_all_holders,
    reads_after_call,
    sees_items,
)
from msfix.compilers import Compiler
from msfix.graph.scopes import Function
from msfix.rule import Pattern, Problem


def check(write: ast.AST, code: Survey) -> Iterator[Problem]:
    name = changed_variable(code, write)
    home = name and not code.scope.clause_binding(name) and code.scope.home_of(name.id)
    if not name or not isinstance(home, Function) or home is code.scope or not is_in_place(code, write):
        return
    found = code.likely(name)
    if not found.may_be(Kind.TENSOR, Kind.SEQUENCE, Kind.DICT) or reaches_all_holders(code, write):
        return
    if _is_read_after_a_call(code, name.id, home) or _may_be_read_later(code, name.id, home):
        message = f"`{name.id}` is a copy here in graph mode, so `{home.qualified_name}` may miss this change."
        yield Problem(write, message, warns=Compiler.V1_9 if found.is_a("Parameter") else Compiler.ALL)


def _is_read_after_a_call(code: Survey, name: str, home: Function) -> bool:
    return any(
        sees_items(caller, use)
        for caller, call, statement in calls_of(code, code.function)
        if caller.scope is home
        for use in reads_after_call(caller, name, caller.flow.before(statement, name), call, statement)
    )


def _may_be_read_later(code: Survey, name: str, home: Function) -> bool:
    """By another call of this function, by another inner function, or after a call that is out of sight."""
    sites = [each for each in code.graph.references.get(code.function, []) if isinstance(each.node, ast.expr)]
    if home not in code.graph or len(sites) > 1 or any(loops_around(scope, node) for node, scope in sites):
        return True
    others = (each for each in home.scopes_mentioning(name) if each not in (home, code.scope))
    if any(each.home_of(name) is home for each in others):
        return True
    is_called_directly = any(caller.scope is home for caller, _, _ in calls_of(code, code.function))
    later = (use for use in code.at(home).flow.reads.get(name, ()) if position(use) > position(code.function.node))
    return not is_called_directly and any(later)


PATTERN = Pattern(
    triggers=(ast.Subscript, ast.Call, ast.AugAssign),
    check=check,
    advice="Pass the value to the inner function, return it from there, and assign the result.",
    fails=Compiler(0),
    warns=Compiler.ALL,
)
