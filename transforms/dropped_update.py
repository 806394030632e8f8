"""An update of a Parameter that the compiler removes together with the unused result of its call."""

import ast
import re
from collections.abc import Iterator

from msfix.analysis.code import Code
from msfix.analysis.control import end_position, position, within
from msfix.analysis.survey import Survey
from msfix.compilers import Compiler
from msfix.graph.scopes import Binding, Function, assignments, last_name
from msfix.rule import Pattern, Problem, Rule

_UPDATES = re.compile(r"assign(add|sub)?|scatter(nd)?(add|sub|update)")


def check(call: ast.Call, code: Survey) -> Iterator[Problem]:
    if call not in code.once(_updating_calls):
        return
    branches = [each for each in code.nodes(ast.If) if position(each) > position(call)]
    if _may_go_unused(code, call, branches, set()):
        # New compilers do not even read a branch that a flag on `self` switches off.
        others = [each for each in branches if not _is_flag(code, each.test)]
        fails = Compiler.ALL if _may_go_unused(code, call, others, set()) else Compiler.OLD
        message = f"{code.quote(call)} updates a Parameter, and graph mode drops that where the result goes unused."
        yield Problem(call, message, fails=fails, certain=False)


def _updating_calls(code: Code) -> set[ast.Call]:
    """The calls that update a Parameter themselves, or lead to a function that does."""
    found = set(code.once(_own_updates))
    for node, function in code.graph.uses[code.scope]:
        call = code.call_of(node) if isinstance(node, ast.expr) else None
        if call and _leads_to_update(code, function):
            found.add(call)
    return found


def _leads_to_update(code: Code, function: Function) -> bool:
    harmless = code.facts.kept(_leads_to_update, function.module, set[Function])
    pending, seen = [function], {function}
    for each in pending:
        if each not in harmless:
            if code.at(each).once(_own_updates):
                return True
            new = {callee for _, callee in code.graph.uses[each]} - seen
            seen |= new
            pending += new
    harmless |= seen
    return False


def _own_updates(code: Code) -> list[ast.Call]:
    return [call for call in code.nodes(ast.Call) if _UPDATES.fullmatch(code.names.operation(call, code.scope))]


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


PATTERN = Pattern(
    triggers=(ast.Call,),
    check=check,
    advice="Tie the result to a value that is always used, as in `out = ops.depend(out, result)`.",
)
RULE = Rule(
    name="dropped-update",
    summary="a Parameter update in a call whose result may go unused",
    explanation="A call whose result is stored and read later runs only for the sake of those reads. If the compiler "
    "folds them all away, such as a look at the shape or a branch that it knows is not taken, it removes the call and "
    "the update inside it.",
    symptom="Nothing. The Parameter silently keeps its old value.",
    patterns=(PATTERN,),
)
