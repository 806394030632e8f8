"""Syntax trees in three fifths of the memory. A project's trees all stay alive, and are half of what msfix holds."""

import ast
from functools import cache
from typing import Any

# CPython stops reserving room for further attributes once a class has had this many instances.
_SETTLING_INSTANCES = 30
# The fields that hold no node, or only one that the parser shares.
LEAF_FIELDS = {"ctx", "op", "ops", "id", "attr", "arg", "name", "kind", "type_comment", "conversion", "module"}


def compact(tree: ast.Module) -> ast.Module:
    """Let the nodes of a type share the keys of their dicts, and those of a line its number. No value changes."""
    shared = dict[int, int]().setdefault
    nodes: list[Any] = list(tree.body)
    for node in nodes:
        if not isinstance(node, ast.AST):
            continue
        kind: type = type(node)
        blank, children = _layout(kind)
        node.__dict__ = fields = blank | node.__dict__
        if "lineno" in fields:
            first, last = fields["lineno"], fields["end_lineno"]
            fields["lineno"], fields["end_lineno"] = shared(first, first), shared(last, last)
        for name in children:
            if type(child := fields[name]) is list:
                nodes += child
            else:
                nodes.append(child)
    return tree


@cache
def _layout(kind: type[ast.AST]) -> tuple[dict[str, Any], list[str]]:
    """An ordinary instance's dict, whose copies share its keys (PEP 412), and the fields that may hold children."""
    plain = type(kind.__name__, (), {})
    for _ in range(_SETTLING_INSTANCES):
        instance = plain()
        for name in (*kind._fields, *kind._attributes):
            setattr(instance, name, None)
    return vars(instance), [name for name in kind._fields if name not in LEAF_FIELDS]
