"""An update of a Parameter that the compiler removes together with the unused result of its call."""

import ast
import re
from collections.abc import Iterator

from msfix.analysis.code import Code
from msfix.analysis.control import names_read, position, within
from msfix.graph.scopes import Binding, Scope
from msfix.rule import Problem, Rule

MAX_FUNCTIONS = 50
_UPDATES = re.compile(r"assign(add|sub)?|scatter(nd)?(add|sub|update)")


def check(code: Code) -> Iterator[Problem]:
    for call in code.nodes(ast.Call):
        holders = _holders(code, call)
        if holders and _may_go_unused(code, holders, call, set()) and _updates(code, call, set()):
            message = f"{code.quote(call)} updates a Parameter, and graph mode drops that where the result goes unused."
            yield Problem(call, message, certain=False)


def _holders(code: Code, node: ast.expr) -> list[Binding]:
    """The bindings of the variable that takes a value, as a whole or as an item."""
    match code.parent(node):
        case ast.Assign([ast.Name(name) as target]):
            return [each for each in code.scope.bindings.get(name, ()) if each.node is target]
        case ast.Call(ast.Attribute(ast.Name() as items, "append")):
            return code.flow.reaching(items)
    return []


def _may_go_unused(code: Code, holders: list[Binding], origin: ast.expr, seen: set[ast.Name]) -> bool:
    """Whether the compiler may fold every read away. It keeps a result that is never read at all."""
    uses = {use for holder in holders for use in code.flow.uses(holder)}
    return bool(uses) and all(_may_be_folded(code, use, origin, seen | uses) for use in uses - seen)


def _may_be_folded(code: Code, use: ast.Name, origin: ast.expr, seen: set[ast.Name]) -> bool:
    parent = code.parent(use)
    if getattr(parent, "attr", "") in ("shape", "ndim", "dtype", "append") or code.builtin(parent) == "len":
        return True
    return any(_may_skip(code, branch, use, origin) for branch in code.nodes(ast.If)) or _may_go_unused(
        code, _holders(code, use), origin, seen
    )


def _may_skip(code: Code, branch: ast.If, use: ast.Name, origin: ast.expr) -> bool:
    """Whether an `if` between a call and a read of its result lets the compiler choose a path without a read."""
    if not position(origin) < position(branch) < position(use):
        return False
    unread = [side for side in (branch.body, branch.orelse) if use.id not in names_read(side)]
    is_inside = code.scope.contains(branch, use) and not code.scope.contains(branch.test, use)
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
