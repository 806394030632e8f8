"""An assignment to a global, which graph mode skips. A global that no other code reads becomes a local variable."""

import ast
from collections.abc import Iterator
from functools import partial

from msfix.analysis.code import Code
from msfix.analysis.control import within
from msfix.analysis.survey import Survey
from msfix.errors import Refusal
from msfix.graph.index import Role
from msfix.graph.referents import may_be_anything
from msfix.graph.scopes import Scope
from msfix.rewrite.editor import Rewrite
from msfix.rule import Pattern, Problem

_BRANCHING = (ast.If, ast.IfExp, ast.BoolOp, ast.For, ast.While, ast.comprehension)


def check(declaration: ast.Global, code: Survey) -> Iterator[Problem]:
    for name in filter(code.scope.bindings.__contains__, declaration.names):
        stores, message = code.scope.bindings[name], f"Graph mode never assigns the global `{name}`."
        readers = set(_other_readers(code, name))
        if _carries_state(code, name) or any(code.scope not in each.enclosing() for each in readers):
            yield from (Problem(each.node, message) for each in stores)
        elif readers:
            # An inner function may be given the new value.
            yield Problem(stores[0].node, message, certain=False)
        else:
            # In a branch or a loop, and after one, the compiler does find the value that the function has assigned.
            is_certain = bool(_reads(code, name)) and not code.nodes(*_BRANCHING)
            advice = f"Take `{name}` out of the `global` statement."
            yield Problem(stores[0].node, message, partial(make_local, name), advice, certain=is_certain)


def _reads(code: Code, name: str) -> list[ast.Name]:
    updated = {each.target for each in code.nodes(ast.AugAssign)}
    names = (each for each in code.nodes(ast.Name) if each.id == name and not code.scope.clause_binding(each))
    return [each for each in names if each in updated or not isinstance(each.ctx, ast.Store)]


def _early_reads(code: Code, name: str) -> list[ast.stmt]:
    """The statements that may read a global before this call has assigned it."""
    statements = filter(None, map(code.scope.statement_of, _reads(code, name)))
    return [each for each in statements if not code.flow.is_bound_before(each, name)]


def _carries_state(code: Code, name: str) -> bool:
    """Whether a read is meant to find what the module or an earlier call has assigned."""
    early = _early_reads(code, name)
    if name in code.scope.module.bindings:
        return bool(early)
    return not all(code.flow.before(each, name) for each in early)


def _other_readers(code: Code, name: str) -> Iterator[Scope]:
    """The scopes that may read what this function assigns."""
    module = code.scope.module
    for scope in module.scopes_mentioning(name):
        if scope is not code.scope and scope.home_of(name) in (module, None) and _reads(code.at(scope), name):
            other = code.at(scope)
            if not _has_own_value(other, name) or code.scope in code.graph.downstream([other.function]):
                yield scope
    for node, scope in code.names.mentions(name):
        if not isinstance(node, ast.Attribute) or module in code.at(scope).resolve(node.value):
            yield scope


def _has_own_value(code: Code, name: str) -> bool:
    """Whether graph code assigns a global before each read."""
    return code.scope in code.graph and name in code.scope.bindings and not _early_reads(code, name)


def make_local(name: str, rewrite: Rewrite) -> None:
    code = rewrite.code
    callees = code.graph.downstream([code.function]) - {code.function}
    for store in code.names.global_stores(code.scope.module, name):
        if store.scope in callees:
            raise Refusal(f"`{store.scope.qualified_name}` assigns it too")
    if code.graph.is_recursive(code.function):
        raise Refusal("an inner call of this function assigns it too")
    module = code.scope.module
    is_quoted = any(each.value == name for each in within(module.node, ast.Constant))
    owners = (code.at(scope).resolve(getattr(node, "value", node)) for node, scope in code.names.project.reads(name))
    if any(may_be_anything(each) for found in owners for each in found):
        code.assume(f"This assumes that no `.{name}` elsewhere is read from this module.")
    if is_quoted or any(site.scope.module is module for site in code.names.project.reflections(Role.READ)):
        code.assume(f"This assumes that nothing looks `{name}` up by its name.")
    if not _reads(code, name):
        code.assume(f"`{name}` is no longer set, for code that looks at it after the call.")
    for early in _early_reads(code, name)[:1]:
        code.assume(f"This assumes that each call assigns `{name}` before line {early.lineno} reads it.")
    for declaration in code.nodes(ast.Global):
        if name in declaration.names:
            others = [each for each in declaration.names if each != name]
            if others:
                rewrite.replace(declaration, rewrite.declaration(others))
            else:
                rewrite.remove(declaration)


PATTERN = Pattern(
    triggers=(ast.Global,),
    check=check,
    advice="Keep the state in a Parameter with `requires_grad=False`, and change it with `ops.assign`.",
    messages=(r"The name '(?P<name>\w+)' is not defined, or not supported in graph mode",),
)
