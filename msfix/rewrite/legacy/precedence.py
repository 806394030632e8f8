"""Where an expression needs parentheses."""

import ast
from enum import IntEnum, auto


class Level(IntEnum):
    """How tightly an expression binds, from loose to tight."""

    TUPLE = auto()
    ARGUMENT = auto()
    OR = auto()
    AND = auto()
    NOT = auto()
    COMPARISON = auto()
    BIT_OR = auto()
    BIT_XOR = auto()
    BIT_AND = auto()
    SHIFT = auto()
    SUM = auto()
    PRODUCT = auto()
    SIGN = auto()
    POWER = auto()
    ATOM = auto()


OPERATORS: dict[type, tuple[str, Level]] = {
    ast.Add: ("+", Level.SUM),
    ast.Sub: ("-", Level.SUM),
    ast.Mult: ("*", Level.PRODUCT),
    ast.MatMult: ("@", Level.PRODUCT),
    ast.Div: ("/", Level.PRODUCT),
    ast.FloorDiv: ("//", Level.PRODUCT),
    ast.Mod: ("%", Level.PRODUCT),
    ast.Pow: ("**", Level.POWER),
    ast.BitOr: ("|", Level.BIT_OR),
    ast.BitXor: ("^", Level.BIT_XOR),
    ast.BitAnd: ("&", Level.BIT_AND),
    ast.LShift: ("<<", Level.SHIFT),
    ast.RShift: (">>", Level.SHIFT),
}
COMPARATORS: dict[type, str] = {
    ast.Eq: "==",
    ast.NotEq: "!=",
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
    ast.Is: "is",
    ast.IsNot: "is not",
    ast.In: "in",
    ast.NotIn: "not in",
}


def _level_of(node: ast.AST) -> Level:
    match node:
        case ast.BinOp(_, op):
            return OPERATORS[type(op)][1]
        case ast.BoolOp(op):
            return Level.AND if isinstance(op, ast.And) else Level.OR
        case ast.UnaryOp(op):
            return Level.NOT if isinstance(op, ast.Not) else Level.SIGN
        case ast.Compare():
            return Level.COMPARISON
        case ast.IfExp() | ast.Lambda():
            return Level.ARGUMENT
        case ast.Constant(int()):
            return Level.POWER
    return Level.ATOM


def needed(node: ast.AST, parent: ast.AST) -> Level:
    """How tightly an expression must bind to stand where `node` does."""
    match parent:
        case ast.BinOp(left, op):
            return Level(_level_of(parent) + ((node is left) == isinstance(op, ast.Pow)))
        case ast.Compare():
            return Level.BIT_OR
        case ast.BoolOp() | ast.UnaryOp():
            return _level_of(parent)
        case ast.Attribute(owner) | ast.Subscript(owner) | ast.Call(owner) if node is owner:
            return Level.ATOM
        case ast.Starred():
            return Level.BIT_OR
        case ast.IfExp() | ast.comprehension():
            return Level.OR
        case ast.Assign() | ast.Return() | ast.Expr():
            return Level.TUPLE
    return Level.ARGUMENT


def fit(text: str, level: Level) -> str:
    """An expression, in parentheses if it binds less tightly than `level` or would break across lines."""
    if text.isidentifier() or text.startswith("*"):
        return text
    try:
        node = ast.parse(text, mode="eval").body
    except SyntaxError:
        return f"({text})"
    if isinstance(node, ast.Tuple):
        # Only parentheses around the whole tuple let a subscript apply to all of it.
        is_enclosed = text.endswith(")") and isinstance(ast.parse(f"{text}[0]", mode="eval").body, ast.Subscript)
        return text if is_enclosed or level == Level.TUPLE else f"({text})"
    return text if _level_of(node) >= level or node.col_offset > 0 else f"({text})"
