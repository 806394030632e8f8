"""Whether a gradient may flow back through a value."""

import ast

from msfix.analysis.callees import Hook
from msfix.analysis.code import Code
from msfix.graph import framework
from msfix.graph.scopes import Class, Function


def is_dropped(code: Code, value: ast.expr) -> bool:
    """Whether a value is ignored, or used only in ways that stop its gradient."""
    match parent := code.parent(value):
        case ast.Expr():
            return True
        case ast.Call(_, [first, *_]):
            operation = code.operation(parent)
            return operation == "stopgradient" or (operation == "depend" and value is not first)
        case ast.Assign([ast.Name(name) as target]) if name not in code.flow.captured | code.scope.outer_names:
            binding = next(each for each in code.scope.bindings[name] if each.node is target)
            uses = code.flow.uses(binding)
            return all(not isinstance(code.parent(use), ast.Assign) and is_dropped(code, use) for use in uses)
    return False


def is_exempt(code: Code) -> bool:
    """Whether a function runs only in an optimizer, a training step or a `bprop`."""
    return all(_is_part_of_training(code, entry) for entry in _entries(code))


def _is_part_of_training(code: Code, entry: Function) -> bool:
    bases = code.names.framework_bases(entry.parent) if isinstance(entry.parent, Class) else []
    return entry.name == "bprop" or any(framework.is_optimizer(base) or "TrainOneStep" in base for base in bases)


def _entries(code: Code) -> list[Function]:
    return [each for each in code.graph.upstream([code.function]) if each in code.graph.entries.functions]


def is_differentiated(code: Code) -> bool:
    return not code.graph.entries.differentiated.isdisjoint(code.graph.upstream([code.function]))


def is_only_run_forward(code: Code) -> bool:
    """Whether the given files run a function, all the calls that lead to it are in sight, and none takes a gradient."""
    callers, pending = code.graph.callers, _entries(code)
    if not all(map(code.facts.callees.is_called, pending)):
        return False
    for function in pending:
        if callers.escapes(function) or function.module.mentions("backward"):
            return False
        for call, scope in callers.of(function):
            # What `grad` makes of a function is among the callees as something unreadable.
            if not all(isinstance(each, Function | Hook) for each in code.at(scope).callees(call)):
                return False
            if isinstance(scope, Function) and scope not in pending:
                pending.append(scope)
    return True
