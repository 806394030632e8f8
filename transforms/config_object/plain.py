"""Which objects are neither Cells nor marked for the compiler."""

import ast

from msfix.analysis.survey import Survey
from msfix.graph.framework import COMPILED_CLASSES, NAMESPACES
from msfix.graph.referents import Instance, Referent, made_by
from msfix.graph.scopes import Class


def is_from_outside(code: Survey, holder: ast.expr) -> bool:
    """Whether an expression is a global or an attribute of `self`."""
    if isinstance(holder, ast.Name):
        return holder.id not in code.scope.bindings
    return isinstance(holder, ast.Attribute) and code.scope.is_self(holder.value)


def is_plain_object(code: Survey, referent: Referent) -> bool:
    if isinstance(referent, Class):
        return any(base.startswith("enum.") for base in code.names.framework_bases(referent))
    if not isinstance(referent, Instance) or not isinstance(cls := referent.maker, Class):
        return made_by(referent) in NAMESPACES
    is_plain = set(code.names.framework_bases(cls)) <= {"builtins.object"}
    return is_plain and COMPILED_CLASSES.isdisjoint(code.names.decorators(cls)) and bool(referent.call)
