"""Scatter's result is the table itself, and sees later updates. A copy does not, and it splits the gradient."""

import ast
from collections.abc import Iterator

from msfix.analysis.control import loops_around, may_follow, position, same
from msfix.analysis.flow import has_sole_target
from msfix.analysis.proof import Proof
from msfix.analysis.routes import Route
from msfix.analysis.writes import written_tensor
from msfix.errors import Refusal
from msfix.graph.calls import arguments
from msfix.graph.scopes import COMPREHENSIONS, Function

from .gradients import is_dropped

_MAKERS = ("zeros", "ones", "zeroslike", "oneslike")


def require_sole_use(code: Proof, call: ast.Call, table: ast.expr) -> None:
    """Refuse unless the table is left alone from the call to the end of the graph."""
    callers, name = code.graph.upstream([code.function]), code.quote(table)
    runs_again = _is_repeated(code, call) or any(_is_called_again(code, function) for function in callers)
    if runs_again and not is_scratch(code, table):
        raise Refusal(f"it may run again, and no gradient would pass from one update of {name} to the next")
    if other := _other_use(code, call, table, set()):
        raise Refusal(f"{name} is used again on line {position(other)[0]}, and the result is that very Tensor")
    route = _route_of(code, call)
    for view, target in _later_writes(code, call, route):
        if route.states(target):
            raise Refusal(f"line {target.lineno} changes the result in place, and with it {name}")
        if _may_be_one(code, table, view, target):
            code.assume(f"This assumes that {view.quote(target)}, which line {target.lineno} changes, is not {name}.")
    if _is_kept_across_calls(code, route):
        code.assume(f"This assumes that no caller keeps the result in order to see later updates of {name}.")


def is_scratch(code: Proof, table: ast.expr) -> bool:
    """Whether the table is a Tensor that was made for this call alone, so that nobody sees it change."""
    match code.flow.reaching(table):
        case [binding] if loops_around(code.scope, binding.node) == loops_around(code.scope, table):
            is_new = isinstance(binding.value, ast.Call) and code.operation(binding.value) in _MAKERS
            return is_new and code.flow.uses(binding) == [table] and has_sole_target(binding)
    return False


def _is_repeated(code: Proof, node: ast.AST) -> bool:
    in_comprehension = any(isinstance(each, COMPREHENSIONS) for each in code.scope.ancestors(node))
    return in_comprehension or bool(loops_around(code.scope, node))


def _is_called_again(code: Proof, function: Function) -> bool:
    sites = [site for site in code.graph.references[function] if isinstance(site.node, ast.expr)]
    is_twice = len(sites) > len({(site.scope, ast.unparse(site.node)) for site in sites})
    return is_twice or any(scope is function or _is_repeated(code.at(scope), node) for node, scope in sites)


def _other_use(code: Proof, call: ast.Call, table: ast.expr, seen: set[ast.AST]) -> ast.AST | None:
    """Another mention of the table, by any name that it has here or in the callers, that may meet the result."""
    if table in seen:
        return None
    seen.add(table)
    for other in code.nodes(type(table)):
        is_use = other not in seen and same(other, table) and _is_read(code, other)
        if is_use and (may_follow(code.scope, call, other) or _is_pending(code, other, call)):
            return other
    if isinstance(table, ast.Attribute):
        callers = code.graph.upstream([code.function])
        for function in code.graph.downstream(callers) - {code.function}:
            for node in function.nodes(ast.Attribute):
                if node.attr == table.attr and node not in seen and _is_read(code.at(function), node):
                    return node
    return next(filter(None, (_other_use(*origin, seen) for origin in _origins(code, call, table))), None)


def _origins(code: Proof, call: ast.Call, table: ast.expr) -> list[tuple[Proof, ast.Call, ast.expr]]:
    """What a variable was assigned from, or what the callers in the graph pass for it."""
    found = []
    for binding in code.flow.reaching(table):
        if isinstance(binding.node, ast.arg):
            for outer, scope in code.graph.callers.of(code.function):
                given = arguments(code.names, outer, scope, code.function) or {}
                if scope in code.graph and binding.node.arg in given:
                    found.append((code.at(scope), outer, given[binding.node.arg]))
        elif binding.value:
            found.append((code, call, binding.value))
    return found


def _is_read(code: Proof, use: ast.AST) -> bool:
    """Whether a mention takes the values, and not only the shape or the dtype."""
    parent = code.parent(use)
    is_layout = isinstance(parent, ast.Attribute) and parent.attr in ("shape", "dtype", "ndim", "size")
    return not is_layout and (isinstance(getattr(use, "ctx", None), ast.Load) or isinstance(parent, ast.AugAssign))


def _is_pending(code: Proof, use: ast.AST, call: ast.Call) -> bool:
    """Whether an earlier mention keeps hold of the table itself until after the call."""
    parent = code.parent(use)
    if isinstance(parent, ast.Call) and code.operation(parent).startswith(("scatter", "assign")):
        return not is_dropped(code, parent)
    return isinstance(parent, ast.Assign | ast.Tuple | ast.List) or code.scope.contains(parent, call)


def _route_of(code: Proof, call: ast.Call) -> Route[None]:
    """All places that the result, or a view of it, gets to."""
    route = Route[None]()
    route.add(code, call, None)
    for stop, _ in route:
        if isinstance(stop.parent, ast.Subscript) and stop.node is stop.parent.value:
            route.add_result(stop, None)
    return route


def _later_writes(code: Proof, call: ast.Call, route: Route[None]) -> Iterator[tuple[Proof, ast.expr]]:
    """The Tensors that the graph, or a caller that keeps the result, may change in place after a call."""
    keepers = (binding.scope for binding in route.bindings)
    for scope in dict.fromkeys([*code.graph.downstream(code.graph.upstream([code.function])), *keepers]):
        view = code.at(scope)
        for write in view.nodes(ast.Call, ast.Subscript):
            is_later = scope is not code.scope or may_follow(scope, call, write)
            if is_later and (target := written_tensor(view, write)):
                yield view, target


def _may_be_one(code: Proof, table: ast.expr, view: Proof, other: ast.expr) -> bool:
    """Whether another name may stand for the table. What a call or an operator has just given does not."""
    referents = code.facts.callees.referents
    tables, others = referents(table, code.scope), referents(other, view.scope)
    is_unseen = any(isinstance(getattr(each, "node", None), ast.arg) for each in others)
    return not is_scratch(code, table) and (is_unseen or not set(tables).isdisjoint(others))


def _is_kept_across_calls(code: Proof, route: Route[None]) -> bool:
    """Whether the result leaves the graph as it is, through calls in sight that run more than once."""
    for function in route.results:
        outer = [each for each in code.graph.callers.of(function) if each.scope not in code.graph]
        kept = [each for each in outer if route.states(each.node) and not is_dropped(code.at(each.scope), each.node)]
        direct = [each for each in kept if code.at(each.scope).callee(each.node) is function]
        if direct and (len(outer) > 1 or _is_repeated(code.at(direct[0].scope), direct[0].node)):
            return True
    return False
