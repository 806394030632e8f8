"""Telling a call of one of Cell's own methods from a call of its namesake."""

import ast
from collections.abc import Container

from msfix.analysis.code import Code
from msfix.graph.names import Expression


def cell_method(code: Code, call: ast.Call, methods: Container[str]) -> str:
    """The one of `methods` that a call runs, or "". An unknown object is a Cell unless the project has a namesake."""
    match call.func:
        case ast.Attribute(owner, method) if method in methods and not code.names.callees(call, code.scope):
            is_unknown = any(isinstance(each, Expression) for each in code.resolve(owner))
            if code.is_cell(owner) or (is_unknown and not code.names.methods_named(method)):
                return method
    return ""
