"""`x.max(axis)[0]` becomes `x.max(dim=axis)[0]`, which gives the values and their indices in graph mode too."""

import ast
from collections.abc import Iterator
from functools import partial

from msfix.analysis.control import number
from msfix.analysis.methods import MethodCall, require_tensor, suspect_call
from msfix.analysis.survey import Survey
from msfix.analysis.values import Kind
from msfix.compilers import Compiler, since
from msfix.rewrite.editor import Rewrite
from msfix.rule import Pattern, Problem

_NAME_EITHER = "Write `dim=` to get the pair in both modes, or `axis=` to get only the values."


def check(node: ast.Call, code: Survey) -> Iterator[Problem]:
    call = suspect_call(code, node)
    if not call or not call.outcome.first or not node.args:
        return
    axis = code.likely(node.args[0])
    # Code that takes the result for one Tensor was written for graph mode, where it is one.
    message = f"In graph mode {code.quote(node)} gives only the values, and no pair of values and indices."
    if axis.are(Kind.INT, Kind.UNKNOWN) and _is_taken_for_pair(code, node):
        yield Problem(node, message, partial(fix, call), fails=call.outcome.first, certain=call.is_sure)
    elif axis.are(Kind.INT) and _is_handed_on(code, node):
        yield Problem(node, message, advice=_NAME_EITHER, fails=call.outcome.first, certain=False)


def _is_handed_on(code: Survey, value: ast.Call) -> bool:
    """Whether other code gets the result, and so may take it for either."""
    user = code.parent(value)
    is_argument = isinstance(user, ast.Call) and bool(code.names.callees(user, code.scope))
    return is_argument or isinstance(user, ast.Return)


def _is_taken_for_pair(code: Survey, value: ast.expr) -> bool:
    match code.parent(value):
        case ast.Subscript(whole, index) if whole is value:
            return number(index) in (0, 1, -1)
        case ast.Assign([ast.Tuple([_, _]) | ast.List([_, _])]):
            return True
        case ast.Assign([ast.Name(name) as target]):
            bindings = (each for each in code.scope.bindings.get(name, ()) if each.node is target)
            reads = [code.parent(use) for binding in bindings for use in code.flow.uses(binding)]
            return bool(reads) and all(
                isinstance(each, ast.Subscript) and number(each.slice) in (0, 1) for each in reads
            )
    return False


def fix(call: MethodCall, rewrite: Rewrite) -> None:
    code, axis = rewrite.code, call.node.args[0]
    require_tensor(code, call.tensor)
    if code.likely(axis).is_known:
        code.require(axis, Kind.INT)
    else:
        code.assume(f"This assumes that {code.quote(axis)} is an int.")
    named = dict(zip(("dim", "keepdim"), call.node.args, strict=False))
    rewrite.replace(call.node, "$method($named)", method=call.node.func, named=named)


PATTERN = Pattern(
    triggers=(ast.Call,),
    check=check,
    advice="Name the axis, as in `x.max(dim=1)`.",
    fails=since("2.5") | Compiler.STRICT,
)
