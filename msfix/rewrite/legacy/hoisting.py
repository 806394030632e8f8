"""Computing part of an expression in statements that stand before its own."""

import ast
from collections.abc import Iterator, Set

from ...analysis.code import Code
from ...analysis.control import end_position, names_bound, names_read, position, within
from ...analysis.effects import is_pure, is_stable
from ...errors import Refusal
from ...graph.scopes import COMPREHENSIONS, Comprehension
from . import layout
from .editor import Rewrite
from .outline import Branch, Leave, Part, Repeat, header_remark, outline, render
from .precedence import Level, fit


def result_name(rewrite: Rewrite, node: ast.expr, *hints: str) -> str:
    """The name in which to build an expression's value: the one that it is assigned to, if that is free to use."""
    match rewrite.code.parent(node):
        case ast.Assign([ast.Name(name)]) if name not in names_read(node) | rewrite.code.flow.captured:
            return name
    return rewrite.fresh(*hints)


def loop_names(rewrite: Rewrite, node: Comprehension) -> dict[ast.AST, str]:
    """New names for those variables of a comprehension that would clash as variables of the whole function."""
    code = rewrite.code
    if within(node, ast.Lambda, ast.NamedExpr):
        raise Refusal("it holds a lambda or a `:=`")
    targets = [name for clause in node.generators for name in within(clause.target, ast.Name)]
    own = [*targets, *(name for name in within(node, ast.Name) if code.scope.clause_binding(name) in node.generators)]
    others = {name.id for name in code.nodes(ast.Name) if name not in own and not code.scope.clause_binding(name)}
    taken = others | code.scope.bindings.keys() | code.flow.captured
    renamed = {
        name: rewrite.fresh(f"each_{name}")
        for name in dict.fromkeys(each.id for each in targets)
        if name in taken and (name != "_" or name in code.flow.reads)
    }
    return {name: renamed[name.id] for name in own if name.id in renamed}


def hoist(
    rewrite: Rewrite,
    node: ast.expr,
    parts: list[Part],
    result: str,
    *,
    pure: bool | None = None,
    rebinds: Set[str] = frozenset(),
) -> None:
    """Run `parts` just where `node` was evaluated, and put `result` in its place."""
    code = rewrite.code
    statement = code.scope.statement_of(node)
    if not statement or is_in_comprehension(code, node):
        raise Refusal("it stands inside a lambda or a comprehension, where no statement can go")
    check_order(code, node, statement, is_pure(code, node) if pure is None else pure, rebinds)
    guards = list(_guards(rewrite, node, statement))
    changes: dict[ast.AST, str] = {node: result}
    if guards:
        unset = [f"{result} = None"] if result.isidentifier() and not _is_bound(code, statement, result) else []
        parts = [*unset, Branch(" and ".join(reversed(guards)), parts)]
    match statement:
        case ast.While(test, body, orelse):
            if orelse:
                raise Refusal("it stands in the test of a loop that has an `else`")
            stop = Branch(rewrite.negation(test, changes), [Leave("break")])
            loop = Repeat("while True", [*parts, stop, *outline(rewrite, body)], header_remark(rewrite, statement))
            rewrite.replace_block([statement], render(rewrite, [loop]))
        case ast.If(test, body, orelse) if code.is_elif(statement):
            branch = Branch(rewrite.text(test, changes), outline(rewrite, body), outline(rewrite, orelse))
            replace_elif(rewrite, statement, [*parts, branch])
        case ast.Assign([ast.Name(name)], value) if value is node and name == result:
            rewrite.replace(statement, render(rewrite, parts))
        case ast.Expr(value) if value is node:
            rewrite.replace(statement, render(rewrite, parts))
        case _:
            rewrite.insert_before(statement, render(rewrite, parts))
            rewrite.replace(node, result)


def is_in_comprehension(code: Code, node: ast.AST) -> bool:
    """Whether a comprehension evaluates a node for each item."""
    around = (each for each in code.scope.ancestors(node) if isinstance(each, COMPREHENSIONS))
    return any(not code.scope.contains(each.generators[0].iter, node) for each in around)


def replace_elif(rewrite: Rewrite, statement: ast.If, parts: list[Part]) -> None:
    """Put `else:` and these parts in place of an `elif` and the clauses after it."""
    margin = rewrite.source.indentation(statement.lineno)
    body = layout.indent(render(rewrite, parts), margin + rewrite.unit)
    rewrite.edit(rewrite.source.span(statement)[0], rewrite.end_of(statement), f"else:\n{body}")


def _is_bound(code: Code, statement: ast.stmt, name: str) -> bool:
    return name in code.scope.bindings and code.flow.is_bound_before(statement, name)


def check_order(code: Code, node: ast.expr, statement: ast.AST, pure: bool, rebinds: Set[str] = frozenset()) -> None:
    """Refuse unless `node` may change places with all that its statement evaluates before it."""
    rebound = rebinds | {walrus.target.id for walrus in ast.walk(node) if isinstance(walrus, ast.NamedExpr)}
    for earlier in _evaluated_before(code, node, statement):
        commutes = is_pure(code, earlier) if pure else is_stable(code, earlier)
        walruses = [each for each in ast.walk(earlier) if isinstance(each, ast.NamedExpr)]
        if not commutes or names_read(earlier) & rebound or names_bound(walruses) & names_read(node):
            raise Refusal(f"{code.quote(earlier)} must be evaluated first")


def _evaluated_before(code: Code, node: ast.AST, statement: ast.AST) -> Iterator[ast.expr]:
    while node is not statement:
        parent = code.parent(node)
        if isinstance(parent, ast.Assign | ast.AnnAssign):
            yield from [parent.value] if parent.value and node is not parent.value else []
        elif isinstance(parent, ast.IfExp):
            yield from [parent.test] if node is not parent.test else []
        elif not isinstance(parent, (ast.For, ast.NamedExpr, ast.comprehension, *COMPREHENSIONS)):
            for child in ast.iter_child_nodes(parent):
                operand = child.value if isinstance(child, ast.keyword) else child
                if (
                    isinstance(operand, ast.expr)
                    and hasattr(node, "lineno")
                    and end_position(operand) <= position(node)
                ):
                    yield operand
        node = parent


def _guards(rewrite: Rewrite, node: ast.AST, statement: ast.stmt) -> Iterator[str]:
    """The tests, innermost first, that must hold for a short circuit to reach `node`."""
    code = rewrite.code
    while node is not statement:
        parent = code.parent(node)
        tests: list[tuple[ast.expr, bool]] = []
        if isinstance(parent, ast.BoolOp):
            earlier = parent.values[: next(index for index, value in enumerate(parent.values) if value is node)]
            tests = [(value, isinstance(parent.op, ast.And)) for value in reversed(earlier)]
        elif isinstance(parent, ast.IfExp) and node is not parent.test:
            tests = [(parent.test, node is parent.body)]
        elif (isinstance(parent, ast.Compare) and node in parent.comparators[1:]) or node is getattr(
            parent, "msg", None
        ):
            raise Refusal("it is not always evaluated")
        for test, holds in tests:
            if code.is_tensor_test(test) or not is_pure(code, test) or names_bound(test):
                raise Refusal(f"whether it is evaluated depends on {code.quote(test)}")
            yield fit(rewrite.text(test) if holds else rewrite.negation(test), Level.AND)
        node = parent
