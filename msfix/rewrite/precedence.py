"""Where an expression needs parentheses. libcst adds none by itself."""

import ast
from enum import IntEnum, auto


class Level(IntEnum):
    """How tightly an expression binds, from loose to tight."""

    YIELD = auto()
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


Operator = ast.operator | ast.cmpop | ast.boolop
OPERATORS: dict[type, tuple[str, Level]] = {
    ast.Or: ("or", Level.OR),
    ast.And: ("and", Level.AND),
    ast.Eq: ("==", Level.COMPARISON),
    ast.NotEq: ("!=", Level.COMPARISON),
    ast.Lt: ("<", Level.COMPARISON),
    ast.LtE: ("<=", Level.COMPARISON),
    ast.Gt: (">", Level.COMPARISON),
    ast.GtE: (">=", Level.COMPARISON),
    ast.Is: ("is", Level.COMPARISON),
    ast.IsNot: ("is not", Level.COMPARISON),
    ast.In: ("in", Level.COMPARISON),
    ast.NotIn: ("not in", Level.COMPARISON),
    ast.BitOr: ("|", Level.BIT_OR),
    ast.BitXor: ("^", Level.BIT_XOR),
    ast.BitAnd: ("&", Level.BIT_AND),
    ast.LShift: ("<<", Level.SHIFT),
    ast.RShift: (">>", Level.SHIFT),
    ast.Add: ("+", Level.SUM),
    ast.Sub: ("-", Level.SUM),
    ast.Mult: ("*", Level.PRODUCT),
    ast.MatMult: ("@", Level.PRODUCT),
    ast.Div: ("/", Level.PRODUCT),
    ast.FloorDiv: ("//", Level.PRODUCT),
    ast.Mod: ("%", Level.PRODUCT),
    ast.Pow: ("**", Level.POWER),
}


def level_of(node: ast.AST) -> Level:
    match node:
        case ast.BinOp(op=op) | ast.BoolOp(op=op) | ast.Compare(ops=[op, *_]):
            return OPERATORS[type(op)][1]
        case ast.UnaryOp(op):
            return Level.NOT if isinstance(op, ast.Not) else Level.SIGN
        case ast.IfExp() | ast.Lambda():
            return Level.ARGUMENT
        case ast.Tuple():
            return Level.TUPLE
        case ast.Yield() | ast.YieldFrom() | ast.NamedExpr():
            return Level.YIELD
        case ast.Constant(int()) | ast.Await():
            return Level.POWER
    return Level.ATOM


def needed(node: ast.AST, parent: ast.AST) -> Level:
    """How tightly an expression must bind to stand where `node` does."""
    match parent:
        case ast.BinOp(_, ast.Pow(), right):
            return Level.SIGN if node is right else Level.ATOM
        case ast.BinOp(_, _, right):
            return Level(level_of(parent) + 1) if node is right else level_of(parent)
        case ast.Compare() | ast.Starred():
            return Level.BIT_OR
        case ast.BoolOp() | ast.UnaryOp():
            return level_of(parent)
        case ast.Attribute(owner) | ast.Subscript(owner) | ast.Call(owner) | ast.Await(owner) if node is owner:
            return Level.ATOM
        case ast.For(target) | ast.comprehension(target) if node is target:
            return Level.TUPLE
        case ast.IfExp() | ast.comprehension():
            return Level.OR
        case ast.Assign() | ast.Return() | ast.Expr() | ast.Subscript():
            return Level.TUPLE
    return Level.ARGUMENT
