"""How deeply the compiler lets calls nest. A program may raise that limit."""

import ast
from collections.abc import Iterator

from .survey import Survey

DEFAULT_CALL_DEPTH = 1000


def call_depth_limit(code: Survey) -> float:
    """The highest limit that the given files set. One that cannot be read may be as high as is needed."""
    limits = [max(view.likely(value).constants, default=float("inf")) for view, value in _settings(code)]
    return max(limits, default=DEFAULT_CALL_DEPTH)


def _settings(code: Survey) -> Iterator[tuple[Survey, ast.expr]]:
    project = code.names.project
    for scope in [*project.scopes_mentioning("set_recursion_limit"), *project.scopes_mentioning("max_call_depth")]:
        view = code.at(scope)
        for call in scope.nodes(ast.Call):
            package, _, name = view.external(call.func).partition(".")
            if package == "mindspore" and name.endswith("set_recursion_limit"):
                yield from ((view, value) for value in [*call.args, *(keyword.value for keyword in call.keywords)])
            elif package == "mindspore" and name.endswith("set_context"):
                yield from ((view, keyword.value) for keyword in call.keywords if keyword.arg == "max_call_depth")
