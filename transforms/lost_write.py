"""A change in place that the graph makes to a copy."""

import ast
from collections.abc import Iterator

from msfix.analysis import operations
from msfix.analysis.aliases import access_path
from msfix.analysis.code import Code
from msfix.analysis.values import Kind
from msfix.graph.calls import arguments
from msfix.rule import Problem, Rule


def check(code: Code) -> Iterator[Problem]:
    for write, name in _writes(code):
        for binding in code.flow.reaching(name):
            source = access_path(binding.value)[0] if binding.value else None
            if (
                isinstance(source, ast.Name)
                and source.id != name.id
                and _is_container(code, name)
                and _is_read_later(code, write, source.id)
            ):
                yield Problem(
                    write,
                    f"`{name.id}` is a copy in graph mode, so `{source.id}` silently misses this change.",
                    advice=f"Write through `{source.id}` itself.",
                )
            elif isinstance(binding.node, ast.arg) and (caller := _caller_that_reads(code, name.id)):
                yield Problem(
                    write,
                    f"`{name.id}` is a copy in graph mode, so `{caller}` silently misses this change.",
                    advice=f"Return `{name.id}`, and assign the result in the caller.",
                )


def _writes(code: Code) -> Iterator[tuple[ast.expr, ast.Name]]:
    for item in code.nodes(ast.Subscript):
        if isinstance(item.ctx, ast.Store) and isinstance(root := access_path(item)[0], ast.Name):
            yield item, root
    for method in code.nodes(ast.Attribute):
        if (
            method.attr in operations.MUTATING_METHODS
            and isinstance(method.value, ast.Name)
            and _is_container(code, method.value)
        ):
            yield method, method.value


def _is_container(code: Code, name: ast.Name) -> bool:
    return code.values(name).may_be(Kind.SEQUENCE, Kind.DICT)


def _is_read_later(code: Code, node: ast.AST, name: str) -> bool:
    statement = code.scope.statement_of(node)
    if not statement or any(
        isinstance(each, ast.Assign)
        and each.lineno >= statement.lineno
        and any(getattr(access_path(t)[0], "id", "") == name for t in each.targets)
        for each in code.scope.statements
    ):
        return False
    return name in code.scope.bindings and code.flow.is_read_after(statement, name)


def _caller_that_reads(code: Code, parameter: str) -> str:
    """A graph function that passes a variable for this parameter and reads that variable afterwards."""
    for node, scope in code.graph.references[code.function]:
        caller = code.at(scope)
        call = caller.call_of(node) if isinstance(node, ast.expr) else None
        argument = (arguments(code.names, call, scope, code.function) or {}).get(parameter) if call else None
        if (
            call
            and isinstance(argument, ast.Name)
            and caller.flow.reaching(argument)
            and not any(isinstance(b.node, ast.arg) for b in caller.flow.reaching(argument))
            and _is_read_later(caller, call, argument.id)
        ):
            return scope.qualified_name
    return ""


RULE = Rule(
    name="lost-write",
    summary="a change through an alias or a parameter, which the graph silently loses",
    explanation="The compiler treats lists, dicts and Tensors as values. A change through one name makes a new value for "
    "that name alone, and no other name sees it.",
    advice="Change the value through the name that is read later, or return the changed value.",
    symptom="Nothing. The result is silently wrong.",
    messages=(),
    check=check,
)
