"""`with` on anything but an instance of a `jit_class`."""

import ast
from collections.abc import Iterator

from msfix.analysis.survey import Survey
from msfix.graph.names import Instance, Referent, made_by
from msfix.graph.scopes import Class
from msfix.rule import Pattern, Problem


def check(statement: ast.With, code: Survey) -> Iterator[Problem]:
    for item in statement.items:
        answers = {_is_jit_class(code, manager) for manager in code.resolve(item.context_expr)}
        if True not in answers:
            message = "Graph mode supports `with` only on a `jit_class` object."
            yield Problem(statement, message, certain=answers == {False})


def _is_jit_class(code: Survey, manager: Referent) -> bool | None:
    """None where that does not show. A decorator, or a base from outside, may stand for `jit_class`."""
    if isinstance(manager, Instance) and isinstance(manager.maker, Class):
        lineage = code.names.lineage(manager.maker)
        if any(isinstance(each, Class) and each.node.decorator_list for each in lineage):
            return True
        return False if all(isinstance(each, Class) for each in lineage) else None
    return False if made_by(manager).startswith(("builtins.", "contextlib.")) else None


PATTERN = Pattern(
    triggers=(ast.With,),
    check=check,
    advice="Put the `with` around the network's call. To stop a gradient, use ops.stop_gradient.",
    messages=("Unsupported statement 'With'", "Only support jit_class instance", r"pointer\[partial_abs\] is null"),
)
