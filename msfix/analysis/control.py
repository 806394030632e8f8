"""Questions about the shape of statements that need no knowledge of values."""

import ast
from collections.abc import Iterable, Iterator, Sequence

from ..graph.scopes import DEFINITIONS, Binding, N, Scope, blocks, walk

Loop = ast.For | ast.While


def within(nodes: ast.AST | Iterable[ast.AST], *kinds: type[N]) -> list[N]:
    """The nodes of the given types at or below some nodes, inner scopes included."""
    roots = [nodes] if isinstance(nodes, ast.AST) else nodes
    return [node for root in roots for node in walk(root) if isinstance(node, kinds)]


def names_read(nodes: ast.AST | Iterable[ast.AST]) -> set[str]:
    found = within(nodes, ast.expr, ast.AugAssign)
    updated = {node.target for node in found if isinstance(node, ast.AugAssign)}
    return {n.id for n in found if isinstance(n, ast.Name) and (isinstance(n.ctx, ast.Load) or n in updated)}


def names_bound(nodes: ast.AST | Iterable[ast.AST]) -> set[str]:
    found = within(nodes, ast.AST)
    names = {node.id for node in found if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load)}
    return names | {node.name for node in found if isinstance(node, DEFINITIONS)}


def is_endless(loop: ast.stmt) -> bool:
    """Whether a statement is `while True`."""
    return isinstance(loop, ast.While) and isinstance(loop.test, ast.Constant) and bool(loop.test.value)


def always_leaves(body: Sequence[ast.stmt]) -> bool:
    """Whether control never runs off the end of some statements."""
    return any(
        isinstance(statement, ast.Return | ast.Raise | ast.Break | ast.Continue)
        or (isinstance(statement, ast.If) and always_leaves(statement.body) and always_leaves(statement.orelse))
        or (isinstance(statement, ast.While) and is_endless(statement) and not jumps(statement.body, ast.Break))
        for statement in body
    )


def jumps(body: Iterable[ast.stmt], *kinds: type[ast.stmt]) -> list[ast.stmt]:
    """The `break` or `continue` statements in a loop's body that belong to that loop."""
    found = []
    for statement in body:
        if isinstance(statement, kinds):
            found.append(statement)
        elif isinstance(statement, Loop):
            found += jumps(statement.orelse, *kinds)
        elif not isinstance(statement, DEFINITIONS):
            found += [jump for block in blocks(statement) for jump in jumps(block, *kinds)]
    return found


def loops_around(scope: Scope, node: ast.AST) -> list[Loop]:
    """The loops that run a node more than once, innermost first."""
    return [
        around
        for inner, around in _steps(scope, node)
        if isinstance(around, Loop) and (inner in around.body or inner is getattr(around, "test", None))
    ]


def is_in_loop_without(scope: Scope, node: ast.AST, bindings: Sequence[Binding]) -> bool:
    """Whether a loop repeats a node, and makes none of some bindings anew."""
    return any(not any(scope.contains(loop, each.node) for each in bindings) for loop in loops_around(scope, node))


def conditions_around(scope: Scope, node: ast.AST) -> Iterator[ast.expr]:
    """The tests that decide whether a node runs, innermost first."""
    for inner, around in _steps(scope, node):
        if isinstance(around, ast.If | ast.While | ast.IfExp) and inner is not around.test:
            yield around.test


def _steps(scope: Scope, node: ast.AST) -> Iterator[tuple[ast.AST, ast.AST]]:
    for around in scope.ancestors(node):
        yield node, around
        node = around


def position(node: ast.AST) -> tuple[int, int]:
    return vars(node)["lineno"], vars(node)["col_offset"]


def end_position(node: ast.AST) -> tuple[int, int]:
    return vars(node)["end_lineno"], vars(node)["end_col_offset"]


def may_follow(scope: Scope, first: ast.AST, second: ast.AST) -> bool:
    """Whether `second` may run after `first`: it stands later on some path, or a loop holds both."""
    return follows_in_round(scope, first, second) or any(
        scope.contains(loop, second) for loop in loops_around(scope, first)
    )


def follows_in_round(scope: Scope, first: ast.AST, second: ast.AST) -> bool:
    """Whether `second` may run after `first` without a loop going round."""
    if position(second) < end_position(first):
        return False
    holders = {second, *scope.ancestors(second)}
    if any(isinstance(each, ast.Try) for each in scope.ancestors(first)):
        return True
    for inner, around in _steps(scope, first):
        block = scope.block_of(inner) if isinstance(inner, ast.stmt) else []
        if block and (around not in holders or isinstance(around, ast.If)) and holders.isdisjoint(block):
            is_last = isinstance(block[-1], ast.Return | ast.Raise) and not jumps(block, ast.Break, ast.Continue)
            if is_last or around in holders:
                return False
        if around in holders:
            break
    return True


def is_conditional(scope: Scope, node: ast.AST) -> bool:
    """Whether the statement that holds an expression can start without evaluating it."""
    for inner, around in _steps(scope, node):
        match around:
            case ast.stmt():
                return isinstance(around, ast.Assert) and inner is around.msg
            case ast.IfExp(first) | ast.BoolOp(_, [first, *_]) if inner is not first:
                return True
            case ast.Compare(_, _, [_, *later]) if inner in later:
                return True
            case ast.ListComp() | ast.SetComp() | ast.DictComp() | ast.GeneratorExp():
                if not scope.contains(around.generators[0].iter, node):
                    return True
            case ast.match_case() | ast.ExceptHandler():
                return True
    return False


def always_runs_with(scope: Scope, start: ast.AST, node: ast.AST) -> bool:
    """Whether an expression is evaluated each time that a statement has run, or the scope has started."""
    statement = scope.statement_of(node)
    if not statement or is_conditional(scope, node):
        return False
    if start is scope.node:
        block, begin = scope.body, (0, 0)
    elif isinstance(start, ast.Assign | ast.AnnAssign | ast.AugAssign):
        block, begin = scope.block_of(start), end_position(start)
    else:
        return False
    exits = scope.nodes(ast.Return, ast.Break, ast.Continue, ast.Yield)
    return (
        scope.block_of(statement) is block
        and begin <= position(statement)
        and not any(begin <= position(each) < position(statement) for each in exits)
        and not any(isinstance(each, ast.Try) for each in scope.ancestors(statement))
    )


def without_docstring(body: list[ast.stmt]) -> list[ast.stmt]:
    match body:
        case [ast.Expr(ast.Constant(str())), *rest]:
            return rest
    return body


def choices(value: ast.expr) -> list[ast.expr]:
    """The values that a conditional expression chooses from, or else the value itself."""
    return choices(value.body) + choices(value.orelse) if isinstance(value, ast.IfExp) else [value]


def simple_tests(test: ast.expr) -> list[ast.expr]:
    """What `and`, `or` and `not` put together into a test."""
    match test:
        case ast.BoolOp(_, parts):
            return [each for part in parts for each in simple_tests(part)]
        case ast.UnaryOp(ast.Not(), operand):
            return simple_tests(operand)
    return [test]


def tests_in(scope: Scope) -> list[ast.expr]:
    """All simple tests that choose a way through a scope."""
    forks: list[ast.If | ast.IfExp | ast.While] = scope.nodes(ast.If, ast.IfExp, ast.While)
    tests = [each.test for each in forks]
    tests += (each for choice in scope.nodes(ast.BoolOp) for each in choice.values[:-1])
    tests += (each for clause in scope.nodes(ast.comprehension) for each in clause.ifs)
    return [each for whole in tests for each in simple_tests(whole)]


def only_decides(scope: Scope, node: ast.AST) -> bool:
    """Whether only the truth of a value matters."""
    parent = scope.parent_of(node)
    if isinstance(parent, ast.BoolOp) or (isinstance(parent, ast.UnaryOp) and isinstance(parent.op, ast.Not)):
        return only_decides(scope, parent)
    return isinstance(parent, ast.If | ast.While | ast.IfExp | ast.Assert) and node is parent.test


def ways_out(loop: Loop) -> list[ast.stmt]:
    """The `break` and `return` statements that leave a loop."""
    return [*jumps(loop.body, ast.Break), *within(loop.body, ast.Return)]


def same(first: ast.AST, second: ast.AST) -> bool:
    """Whether two nodes are the same code."""
    return ast.unparse(first) == ast.unparse(second)


def number(node: ast.AST | None) -> int | float | None:
    """The value of a number literal, with its sign."""
    match node:
        case ast.Constant(int() | float() as value) if not isinstance(value, bool):
            return value
        case ast.UnaryOp(ast.USub(), operand) if (inner := number(operand)) is not None:
            return -inner
    return None
