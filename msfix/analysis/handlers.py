"""Where the error that a function raises may be caught."""

import ast
import builtins

from ..graph.calls import Call
from ..graph.scopes import Function
from .code import Code
from .control import within

Errors = tuple[type[Exception], ...]
ANY_ERROR = tuple(each for each in vars(builtins).values() if isinstance(each, type) and issubclass(each, Exception))


def guarded_call(code: Code, errors: Errors) -> Call | None:
    """A call, in graph code or not, that leads to this function and goes on after one of some errors."""
    functions = list(code.graph.upstream([code.function]))
    functions.sort(key=lambda each: (str(each.module.path), each.qualified_name))
    seen = set(functions)
    for function in functions:
        for call in code.graph.callers.of(function):
            if is_caught(code.at(call.scope), call.node, errors):
                return call
            if isinstance(call.scope, Function) and call.scope not in seen:
                seen.add(call.scope)
                functions.append(call.scope)
    return None


def is_caught(code: Code, node: ast.AST, errors: Errors) -> bool:
    """Whether a `try` or a `contextlib.suppress` around a node ends one of some errors."""
    return any(_covers(code, caught, errors) for each in code.scope.ancestors(node) for caught in _ended(code, each))


def _ended(code: Code, statement: ast.AST) -> list[ast.expr | None]:
    """The exception classes that get no further than a statement. None stands for all."""
    match statement:
        case ast.Try(_, handlers):
            return [handler.type for handler in handlers if not isinstance(handler.body[-1], ast.Raise)]
        case ast.With(items):
            calls = (call for call in within(items, ast.Call) if code.external(call.func) == "contextlib.suppress")
            return [argument for call in calls for argument in call.args]
    return []


def _covers(code: Code, caught: ast.expr | None, errors: Errors) -> bool:
    if isinstance(caught, ast.Tuple):
        return any(_covers(code, each, errors) for each in caught.elts)
    cls = getattr(builtins, code.external(caught).removeprefix("builtins."), None) if caught else None
    return not isinstance(cls, type) or any(issubclass(error, cls) for error in errors)
