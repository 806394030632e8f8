"""An update of a Parameter that the compiler removes together with the unused result of its call."""

import ast
import re
from collections.abc import Iterator

from msfix.analysis.code import Code
from msfix.analysis.control import end_position, position, within
from msfix.compilers import Compiler
from msfix.graph.scopes import Binding, Scope, assignments, last_name
from msfix.rule import Problem, Rule

MAX_FUNCTIONS = 50
_UPDATES = re.compile(r"assign(add|sub)?|scatter(nd)?(add|sub|update)")


def check(code: Code) -> Iterator[Problem]:
    for call in code.nodes(ast.Call):
        if not _holders(code, call) or not _updates(code, call, set()):
            continue
        branches = [each for each in code.nodes(ast.If) if position(each) > position(call)]
        if _may_go_unused(code, call, branches, set()):
            # New compilers do not even read a branch that a flag on `self` switches off.
            others = [each for each in branches if not _is_flag(code, each.test)]
            fails = Compiler.ALL if _may_go_unused(code, call, others, set()) else Compiler.OLD
            message = f"{code.quote(call)} updates a Parameter, and graph mode drops that where the result goes unused."
            yield Problem(call, message, fails=fails, certain=False)


def _is_flag(code: Code, test: ast.expr) -> bool:
    return bool(code.own_attribute(test.operand if isinstance(test, ast.UnaryOp) else test))


def _holders(code: Code, node: ast.expr) -> list[Binding]:
    """The bindings of the variables that a value flows into."""
    match statement := code.scope.statement_of(node):
        case ast.Assign() | ast.For():
            names = (last_name(target) for target, _ in assignments(statement))
            return [each for name in names for each in code.scope.bindings.get(name, ()) if each.statement is statement]
        case ast.Expr(ast.Call(ast.Attribute(ast.Name() as items, "append"))):
            return code.flow.reaching(items)
    return []


def _may_go_unused(code: Code, value: ast.expr, branches: list[ast.If], seen: set[ast.Name]) -> bool:
    """Whether the compiler may fold every read of a stored value away. It keeps one that is never read at all."""
    uses = {use for holder in _holders(code, value) for use in code.flow.uses(holder)}
    return bool(uses) and all(
        _reads_no_data(code, use)
        or any(_may_skip(code, branch, use, seen | uses) for branch in branches)
        or _may_go_unused(code, use, branches, seen | uses)
        for use in uses - seen
    )


def _reads_no_data(code: Code, use: ast.Name) -> bool:
    parent = code.parent(use)
    return getattr(parent, "attr", "") in ("shape", "ndim", "dtype", "append") or code.builtin(parent) == "len"


def _may_skip(code: Code, branch: ast.If, use: ast.Name, reads: set[ast.Name]) -> bool:
    """Whether an `if` before a read lets the compiler choose a path with none of the value's `reads`."""
    if position(use) < end_position(branch.test):
        return False
    unread = [side for side in (branch.body, branch.orelse) if reads.isdisjoint(within(side, ast.Name))]
    is_inside = code.scope.contains(branch, use)
    skips = any(is_inside or within(side, ast.Break, ast.Continue, ast.Return) for side in unread)
    return skips and not code.is_tensor_test(branch.test)


def _updates(code: Code, call: ast.Call, seen: set[Scope]) -> bool:
    if not (function := code.callee(call)):
        return bool(_UPDATES.fullmatch(code.names.operation(call, code.scope)))
    if function in seen or len(seen) > MAX_FUNCTIONS:
        return False
    seen.add(function)
    return any(_updates(code.at(function), inner, seen) for inner in function.nodes(ast.Call))


RULE = Rule(
    name="dropped-update",
    summary="a Parameter update in a call whose result may go unused",
    explanation="A call whose result is stored and read later runs only for the sake of those reads. If the compiler "
    "folds them all away, such as a look at the shape or a branch that it knows is not taken, it removes the call and "
    "the update inside it.",
    advice="Tie the result to a value that is always used, as in `out = ops.depend(out, result)`.",
    symptom="Nothing. The Parameter silently keeps its old value.",
    messages=(),
    check=check,
)
