"""How deeply the compiler lets calls nest. A program may raise that limit."""

import ast
from collections.abc import Iterator

from .code import Code

DEFAULT_CALL_DEPTH = 1000


def call_depth_limit(code: Code) -> float:
    """The highest limit that the given files set. One that cannot be read may be as high as is needed."""
    limits = [max(view.likely(value).constants, default=float("inf")) for view, value in _settings(code)]
    return max(limits, default=DEFAULT_CALL_DEPTH)


def _settings(code: Code) -> Iterator[tuple[Code, ast.expr]]:
    for word in ("set_recursion_limit", "set_context"):
        for node, scope in code.names.mentions(word):
            view = code.at(scope)
            if (call := view.call_of(node)) and view.external(node).startswith("mindspore."):
                values = [each.value for each in call.keywords if each.arg in ("recursion_limit", "max_call_depth")]
                yield from ((view, value) for value in [*call.args, *values])
