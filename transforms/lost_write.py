"""A change in place that the graph makes to a copy."""

import ast
from collections.abc import Iterator

from msfix.analysis import operations
from msfix.analysis.aliases import access_path
from msfix.analysis.code import Code
from msfix.analysis.values import Kind
from msfix.graph.calls import arguments
from msfix.graph.scopes import last_name
from msfix.rule import Problem, Rule


def check(code: Code) -> Iterator[Problem]:
    for write, name in _writes(code):
        for binding in code.flow.reaching(name):
            source = access_path(binding.value)[0] if binding.value else None
            is_alias = isinstance(source, ast.Name) and source.id != name.id and _is_container(code, name)
            if source and is_alias and _is_read_later(code, write, reader := last_name(source)):
                advice = f"Write through `{reader}` itself."
            elif isinstance(binding.node, ast.arg) and (reader := _caller_that_reads(code, name.id)):
                advice = f"Return `{name.id}`, and assign the result in the caller."
            else:
                continue
            message = f"`{name.id}` is a copy in graph mode, so `{reader}` silently misses this change."
            yield Problem(write, message, advice=advice)


def _writes(code: Code) -> Iterator[tuple[ast.expr, ast.Name]]:
    for item in code.nodes(ast.Subscript):
        if isinstance(item.ctx, ast.Store) and isinstance(root := access_path(item)[0], ast.Name):
            yield item, root
    for method in code.nodes(ast.Attribute):
        owner = method.value
        if method.attr in operations.MUTATING_METHODS and isinstance(owner, ast.Name) and _is_container(code, owner):
            yield method, owner


def _is_container(code: Code, name: ast.Name) -> bool:
    return code.values(name).may_be(Kind.SEQUENCE, Kind.DICT)


def _is_read_later(code: Code, node: ast.AST, name: str) -> bool:
    """Whether a variable is read after a node, and the changed value is not stored back into it."""
    statement = code.scope.statement_of(node)
    if not statement or name not in code.scope.bindings:
        return False
    later = (target for each in code.nodes(ast.Assign) if each.lineno >= statement.lineno for target in each.targets)
    is_stored_back = any(getattr(access_path(target)[0], "id", "") == name for target in later)
    return not is_stored_back and code.flow.is_read_after(statement, name)


def _caller_that_reads(code: Code, parameter: str) -> str:
    """A graph function that passes a variable of its own for this parameter, and reads that variable afterwards."""
    for node, scope in code.graph.references[code.function]:
        caller = code.at(scope)
        call = caller.call_of(node) if isinstance(node, ast.expr) else None
        argument = (arguments(code.names, call, scope, code.function) or {}).get(parameter) if call else None
        if call and isinstance(argument, ast.Name) and (bindings := caller.flow.reaching(argument)):
            is_own = not any(isinstance(each.node, ast.arg) for each in bindings)
            if is_own and _is_read_later(caller, call, argument.id):
                return scope.qualified_name
    return ""


RULE = Rule(
    name="lost-write",
    summary="a change through an alias or a parameter, which the graph silently loses",
    explanation="The compiler treats lists, dicts and Tensors as values. A change through one name makes a new value "
    "for that name alone, and no other name sees it.",
    advice="Change the value through the name that is read later, or return the changed value.",
    symptom="Nothing. The result is silently wrong.",
    messages=(),
    check=check,
)
