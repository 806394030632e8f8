"""Computing part of an expression in statements that stand before its own."""

import ast
from collections.abc import Iterator, Set

from ..analysis.code import Code
from ..analysis.control import end_position, may_follow, names_bound, names_read, position, within
from ..analysis.proof import Proof
from ..analysis.values import Kind
from ..errors import Refusal
from ..graph.scopes import COMPREHENSIONS, DEFINITIONS, Comprehension
from .editor import Rewrite
from .pieces import Block, Changes, Expression

_LOOP_WITH_TEST_INSIDE = """
    while True:
        $preparation
        if $is_over:
            break
        $body
"""


def result_name(rewrite: Rewrite, node: ast.expr, *hints: str) -> str:
    """The name in which to build an expression's value: the one that it is assigned to, if that is free to use."""
    code = rewrite.code
    match code.parent(node):
        case ast.Assign([ast.Name(name)]) if name not in names_read(node) | code.flow.captured | code.scope.outer_names:
            # After an exception the variable must still have its old value.
            if not any(isinstance(each, ast.Try | ast.With) for each in code.scope.ancestors(node)):
                return name
    return rewrite.fresh(*hints)


def loop_names(rewrite: Rewrite, node: Comprehension) -> dict[ast.AST, str]:
    """New names for those variables of a comprehension that would clash as variables of the whole function."""
    code = rewrite.code
    if within(node, ast.Lambda, ast.NamedExpr):
        raise Refusal("it holds a lambda or a `:=`")
    if any(inner is not node for inner in code.flow.kept_for_later(node)):
        raise Refusal("it holds a generator expression, which may read the loop's variable later")
    targets = [name for clause in node.generators for name in within(clause.target, ast.Name)]
    targets = [name for name in targets if isinstance(name.ctx, ast.Store)]
    own = [*targets, *(name for name in within(node, ast.Name) if code.scope.clause_binding(name) in node.generators)]
    others = {name.id for name in code.nodes(ast.Name) if not code.scope.clause_binding(name) and name not in own}
    inner_scopes = [*code.scope.definitions, *code.nodes(ast.Lambda)]
    taken = others | code.scope.bindings.keys() | names_read(inner_scopes)
    renamed = {
        name: rewrite.fresh(f"each_{name}")
        for name in dict.fromkeys(each.id for each in targets)
        if name in taken and (name != "_" or name in code.flow.reads)
    }
    return {name: renamed[name.id] for name in own if name.id in renamed}


def clause_loops(rewrite: Rewrite, clauses: list[ast.comprehension], body: Block, changes: Changes) -> Block:
    """The `for` and `if` clauses of a comprehension as statements around `body`."""
    for clause in reversed(clauses):
        if clause.ifs:
            test = rewrite.joined(ast.And(), [rewrite.copy(each, changes) for each in clause.ifs])
            body = rewrite.statements("if $test:\n    $body", test=test, body=body)
        target, items = rewrite.copy(clause.target, changes), rewrite.copy(clause.iter, changes)
        body = rewrite.statements("for $target in $items:\n    $body", target=target, items=items, body=body)
    return body


def store_item(rewrite: Rewrite, mapping: str, key: ast.expr, value: ast.expr, changes: Changes | None = None) -> Block:
    """`mapping[key] = value`. Unlike a display that evaluates the value first, so the key waits where that shows."""
    code, index, item = rewrite.code, rewrite.copy(key, changes), rewrite.copy(value, changes)
    if code.is_pure(key, value) or code.is_stable(key):
        return rewrite.statements("$mapping[$index] = $item", mapping=mapping, index=index, item=item)
    held = rewrite.fresh("key", "own_key")
    store = rewrite.statements("$mapping[$held] = $item", mapping=mapping, held=held, item=item)
    return rewrite.assignment([held], index) + store


def hoist(
    rewrite: Rewrite,
    node: ast.expr,
    preparation: Block,
    result: str | Expression | None,
    *,
    pure: bool | None = None,
    rebinds: Set[str] = frozenset(),
    is_private: bool = False,
) -> None:
    """Run `preparation` just where `node` was evaluated, and put `result`, a name or an expression, in its place.

    `pure` says whether the preparation has no effect, where `node` does not show that. `rebinds` names the
    variables of the author's that it assigns. `is_private` says that it touches nothing else, and that no other
    name reaches their values.
    """
    code = rewrite.code
    statement = statement_for(code, node)
    pure = code.is_pure(node) if pure is None else pure
    check_order(code, node, statement, pure, rebinds, is_private)
    if guards := list(_guards(rewrite, node, statement, is_harmless=pure or is_private)):
        preparation = rewrite.statements(
            "$placeholder\nif $test:\n    $preparation",
            placeholder=_placeholder(rewrite, statement, result) if isinstance(result, str) else [],
            test=rewrite.joined(ast.And(), guards[::-1]),
            preparation=preparation,
        )
    match statement:
        case ast.While(test, body, orelse):
            if orelse:
                raise Refusal("it stands in the test of a loop that has an `else`")
            is_over = rewrite.negation(test, {node: result})
            rewrite.replace(statement, _LOOP_WITH_TEST_INSIDE, preparation=preparation, is_over=is_over, body=body)
        case ast.Assign([ast.Name(name)], value) if value is node and name == result:
            rewrite.replace(statement, preparation)
        case ast.Expr(value) if value is node and not isinstance(result, Expression):
            rewrite.replace(statement, preparation)
        case _:
            rewrite.insert_before(statement, preparation)
            rewrite.replace(node, rewrite.copy(result))


def can_hoist(code: Code, node: ast.AST) -> bool:
    """Whether a node has a statement, which evaluates it no more than once and before any block of its own."""
    for around in code.scope.ancestors(node):
        if isinstance(around, ast.match_case | ast.ExceptHandler | ast.withitem):
            return False
        if isinstance(around, COMPREHENSIONS) and not code.scope.contains(around.generators[0].iter, node):
            return False
        if isinstance(around, ast.stmt):
            # The compiler takes no variable for the default of an inner function.
            return not isinstance(around, DEFINITIONS)
    return False


def statement_for(code: Proof, node: ast.AST) -> ast.stmt:
    """The statement before which a node can be computed."""
    statement = code.scope.statement_of(node)
    if not statement or not can_hoist(code, node):
        raise Refusal("it stands inside a lambda, a comprehension or a clause, where no statement can go")
    return statement


def check_order(
    code: Proof,
    node: ast.expr,
    statement: ast.AST,
    pure: bool,
    rebinds: Set[str] = frozenset(),
    is_private: bool = False,
) -> None:
    """Refuse unless `node` may change places with all that its statement evaluates before it."""
    rebound = rebinds | names_bound(walrus.target for walrus in within(node, ast.NamedExpr))
    for earlier in evaluated_before(code, node, statement):
        commutes = is_private or (code.is_pure(earlier) if pure else code.is_stable(earlier))
        mentioned = {name.id for name in within(earlier, ast.Name)}
        if within(earlier, ast.Call):
            mentioned |= code.flow.captured  # It may run a closure.
        if not commutes or mentioned & rebound or names_bound(within(earlier, ast.NamedExpr)) & names_read(node):
            raise Refusal(f"{code.quote(earlier)} must be evaluated first")


def evaluated_before(code: Proof, node: ast.AST, statement: ast.AST) -> Iterator[ast.expr]:
    while node is not statement:
        match parent := code.parent(node):
            case ast.Assign(value=value) | ast.AnnAssign(value=value) | ast.For(iter=value) if node is not value:
                raise Refusal("it stands in the target of an assignment")
            case ast.IfExp(test) if node is not test:
                yield test
            case ast.Assign() | ast.AnnAssign() | ast.For() | ast.IfExp() | ast.NamedExpr() | ast.comprehension():
                pass
            case _ if not isinstance(parent, COMPREHENSIONS):
                for child in ast.iter_child_nodes(parent):
                    operand = child.value if isinstance(child, ast.keyword) else child
                    if isinstance(operand, ast.expr) and end_position(operand) <= position(node):
                        yield operand
        node = parent


def _guards(rewrite: Rewrite, node: ast.AST, statement: ast.stmt, is_harmless: bool) -> Iterator[Expression]:
    """The tests, innermost first, that must hold for a short circuit to reach `node`. They are evaluated twice."""
    code = rewrite.code
    while node is not statement:
        tests: list[tuple[ast.expr, bool]] = []
        match parent := code.parent(node):
            case ast.BoolOp(connective, operands):
                earlier = operands[: next(index for index, operand in enumerate(operands) if operand is node)]
                tests = [(operand, isinstance(connective, ast.And)) for operand in reversed(earlier)]
            case ast.IfExp(test, body) if node is not test:
                tests = [(test, node is body)]
            case ast.Compare(comparators=[_, *later]) if node in later:
                raise Refusal("it is not always evaluated")
            case ast.Assert(msg=message) if node is message:
                raise Refusal("it is not always evaluated")
        for test, holds in tests:
            if code.is_tensor_test(test) or not code.is_pure(test) or names_bound(test):
                raise Refusal(f"whether it is evaluated depends on {code.quote(test)}")
            code.rely_on_cheap(test)
            if not is_harmless:
                _require_fixed_truth(code, test)
            yield rewrite.copy(test) if holds else rewrite.negation(test)
        node = parent


def _require_fixed_truth(code: Proof, test: ast.expr) -> None:
    """In `stack and (top := stack.pop())` the variable keeps its list, and yet turns false."""
    if code.likely(test).may_be(Kind.SEQUENCE, Kind.DICT) and not code.proved(test).is_a("tuple"):
        raise Refusal(f"it may empty or fill {code.quote(test)}, which decides whether it is evaluated")
    if not code.proved(test).is_known:
        code.assume(f"This assumes that {code.quote(test)} is no container that the call after it empties or fills.")


def _placeholder(rewrite: Rewrite, statement: ast.stmt, name: str) -> Block:
    """The compiler wants a name bound on every path. One that may have a value already is left to unbound-name."""
    code = rewrite.code
    bindings = code.scope.bindings.get(name, [])
    if name in code.scope.outer_names or any(may_follow(code.scope, each.node, statement) for each in bindings):
        return []
    return rewrite.statements("$name = None", name=name)
