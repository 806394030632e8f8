"""Whether code could raise, or never end, when it runs although its consumer would not have asked for it."""

import ast
from collections.abc import Sequence

from msfix.analysis.code import Code
from msfix.analysis.control import number, within
from msfix.analysis.evidence import Evidence
from msfix.analysis.shapes import always_exists, shapes
from msfix.analysis.values import NUMBERS, Fact, Kind, fact

_PLAIN = (*NUMBERS, Kind.BOOL, Kind.STRING, Kind.NONE, Kind.SEQUENCE, Kind.DICT)
_HARMLESS = (ast.Constant, ast.Expr, ast.Yield, ast.Assign, ast.Return, ast.Pass, ast.Break, ast.Continue)


def may_fail(code: Code, nodes: Sequence[ast.AST]) -> bool:
    """Only what is known to succeed does."""
    return not all(_succeeds(code, each) for each in (*within(nodes, ast.stmt), *within(nodes, ast.expr)))


def _succeeds(code: Code, node: ast.AST) -> bool:
    """Whether a node's own operation succeeds, once its parts have."""
    match node:
        case ast.Name(_, context):
            return isinstance(context, ast.Store) or not code.flow.may_be_unbound(node)
        case ast.BinOp(left, operator, right) | ast.AugAssign(left, operator, right):
            return _computes(code, left, operator, right)
        case ast.UnaryOp(ast.USub(), operand):
            return _known(code, operand).are(*NUMBERS, Kind.TENSOR)
        case ast.If(test) | ast.IfExp(test) | ast.UnaryOp(ast.Not(), test):
            return _known(code, test).are(*_PLAIN)
        case ast.BoolOp(_, operands):
            return all(_known(code, each).are(*_PLAIN) for each in operands)
        case ast.Compare(left, operators, others):
            is_identity = all(isinstance(each, ast.Is | ast.IsNot) for each in operators)
            return is_identity or all(_known(code, each).is_number for each in (left, *others))
        case ast.Call(_, [argument], []) if code.builtin(node) in ("range", "len"):
            return _known(code, argument).are(Kind.INT if code.builtin(node) == "range" else Kind.SEQUENCE)
        case ast.For(_, source):
            return code.builtin(source) == "range" or _known(code, source).are(Kind.SEQUENCE)
        case ast.Attribute():
            return bool(code.external(node)) or (bool(code.own_attribute(node)) and always_exists(code, node))
        case ast.Tuple(_, ast.Store()) | ast.List(_, ast.Store()):
            match code.parent(node):
                case ast.Assign(_, ast.Tuple(values)):
                    return len(values) == len(node.elts)
            return False
    return isinstance(node, (*_HARMLESS, ast.Tuple, ast.List))


def _computes(code: Code, left: ast.expr, operator: ast.operator, right: ast.expr) -> bool:
    """Whether both sides are numbers or Tensors that broadcast, with no divisor that may be zero."""
    divides = isinstance(operator, ast.Div | ast.FloorDiv | ast.Mod) and number(right)
    squares = isinstance(operator, ast.Pow) and number(right) == 2 and not _known(code, left).may_be(Kind.FLOAT)
    sides = [_known(code, left), _known(code, right)]
    if not (isinstance(operator, ast.Add | ast.Sub | ast.Mult) or divides or squares):
        return False
    if not all(each.are(*NUMBERS, Kind.TENSOR) for each in sides):
        return False
    if any(each.is_number for each in sides):
        return True
    first, second = (shapes(code).of(each).of_shape for each in (left, right))
    return first <= second or second <= first


def _known(code: Code, node: ast.expr) -> Fact:
    return fact(code.likely(node), Evidence.PROVED)
