"""A write to a Tensor or to a view of it, which the other of the two misses."""

import ast
from collections.abc import Iterator

from msfix.analysis.code import Code
from msfix.analysis.flow import name_of
from msfix.analysis.parts import axes, overlap
from msfix.analysis.survey import Survey
from msfix.analysis.values import Kind
from msfix.analysis.writes import reader_after
from msfix.compilers import Compiler
from msfix.graph.framework import words
from msfix.graph.scopes import Binding
from msfix.rule import Pattern, Problem

_VIEWS = words("reshape view flatten transpose permute swapaxes squeeze unsqueeze expanddims")


def check(write: ast.Subscript, code: Survey) -> Iterator[Problem]:
    name = write.value
    if not (isinstance(write.ctx, ast.Store) and isinstance(name, ast.Name) and code.likely(name).may_be(Kind.TENSOR)):
        return
    statement = code.scope.statement_of(write)
    if statement and (reader := reader_after(code, name, statement, _sharing(code, write, name, statement))):
        message = f"`{name.id}` and `{reader}` share memory in PyNative mode alone, so `{reader}` misses this write."
        yield Problem(write, message)


def _sharing(code: Survey, write: ast.Subscript, name: ast.Name, statement: ast.stmt) -> Iterator[Binding]:
    """The variables that `name` is a view of, and its own views that the write is seen to reach."""
    own = code.flow.reaching(name)
    for view, base in code.once(_views):
        # Old versions share only a slice with its Tensor, and only in one direction.
        if code.target & Compiler.OLD and not (view in own and isinstance(view.value, ast.Subscript)):
            continue
        if view in own:
            yield from (each for each in code.flow.reaching(base) if each in code.flow.before(statement, base.id))
        elif view in code.flow.before(statement, name_of(view)):
            is_own_view = any(each in own for each in code.flow.reaching(base))
            if is_own_view and overlap(view.value, write):
                yield view


def _views(code: Code) -> list[tuple[Binding, ast.Name]]:
    bindings = (each for found in code.scope.bindings.values() for each in found)
    return [(each, base) for each in bindings if each.value and isinstance(base := _base(code, each.value), ast.Name)]


def _base(code: Code, value: ast.expr) -> ast.expr | None:
    """The Tensor that an expression is a view of."""
    match value:
        case ast.Attribute(whole, "T"):
            return whole
        case ast.Subscript(whole) if code.likely(whole).is_tensor:
            parts = axes(value)
            is_basic = (isinstance(each, ast.Slice | ast.Constant) or code.likely(each).are(Kind.INT) for each in parts)
            return whole if all(is_basic) else None
        case ast.Call(ast.Attribute(owner) as function, operands) if code.operation(value) in _VIEWS:
            return next(iter(operands), None) if code.external(function) else owner
    return None


PATTERN = Pattern(
    triggers=(ast.Subscript,),
    check=check,
    advice="Write to the Tensor itself, and take the view afterwards. Where a copy is meant, call `copy`.",
    fails=Compiler(0),
    warns=Compiler.ALL,
)
