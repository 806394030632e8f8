"""What a type annotation says of a value."""

import ast

from ..graph.names import Names
from ..graph.scopes import Scope, last_name
from .values import NONE, TENSOR, UNKNOWN, Kind, Values, display, join, mapping, of_kind, sequence

_SIMPLE = {
    "builtins.int": of_kind(Kind.INT),
    "builtins.float": of_kind(Kind.FLOAT),
    "builtins.bool": of_kind(Kind.BOOL),
    "builtins.str": of_kind(Kind.STRING),
    "mindspore.Tensor": TENSOR,
    "mindspore.Parameter": of_kind(Kind.TENSOR, type="Parameter"),
    "numpy.ndarray": of_kind(Kind.OBJECT, type="ndarray"),
}
_SPELLINGS = {
    Kind.TENSOR: "Tensor",
    Kind.INT: "int",
    Kind.FLOAT: "float",
    Kind.BOOL: "bool",
    Kind.STRING: "str",
    Kind.NONE: "None",
    Kind.SEQUENCE: "list",
    Kind.DICT: "dict",
}


def declared(names: Names, annotation: ast.expr | None, scope: Scope) -> Values:
    """The values that an annotation allows. Unknown is among them where a part of it says nothing."""
    match annotation:
        case ast.Constant(None):
            return NONE
        case ast.Constant("Tensor" | "ms.Tensor" | "mindspore.Tensor"):
            return TENSOR
        case ast.BinOp(left, ast.BitOr(), right):
            return join([declared(names, left, scope), declared(names, right, scope)])
        case ast.Subscript(generic, ast.Tuple(parts)):
            return _generic(names, generic, parts, scope)
        case ast.Subscript(generic, part):
            return _generic(names, generic, [part], scope)
        case ast.Name() | ast.Attribute():
            return _SIMPLE.get(names.external(annotation, scope)) or _generic(names, annotation, [], scope)
    return UNKNOWN


def _generic(names: Names, generic: ast.expr, parts: list[ast.expr], scope: Scope) -> Values:
    if not names.external(generic, scope).startswith(("builtins.", "typing.", "collections.")):
        return UNKNOWN
    given = [declared(names, part, scope) for part in parts] or [UNKNOWN]
    match last_name(generic).lower(), parts:
        case "optional", _:
            return join([*given, NONE])
        case "union", _:
            return join(given)
        case "tuple", [_, ast.expr() as second, *_] if not _is_ellipsis(second):
            return display(given)
        case ((("tuple" | "list") as container), _):
            return sequence(given[0], container)
        case "dict" | "ordereddict", _:
            return mapping(given[-1])
    return UNKNOWN


def _is_ellipsis(node: ast.expr) -> bool:
    return isinstance(node, ast.Constant) and node.value is Ellipsis


def spelled(values: Values) -> str:
    """The annotation that allows some values, or ""."""
    kinds = {value.kind for value in values}
    return " | ".join(word for kind, word in _SPELLINGS.items() if kind in kinds) if kinds <= set(_SPELLINGS) else ""
