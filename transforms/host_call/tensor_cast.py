"""`Tensor(t, dtype)` becomes `t.astype(dtype)`."""

import ast
from collections.abc import Iterator
from functools import partial

from msfix.analysis import interpreter
from msfix.analysis.evidence import PROVED
from msfix.analysis.proof import Proof
from msfix.analysis.survey import Survey
from msfix.analysis.values import Kind
from msfix.compilers import Compiler, until
from msfix.errors import Refusal
from msfix.rewrite.editor import Rewrite
from msfix.rewrite.pieces import Expression, Hole
from msfix.rule import Pattern, Problem

from .copies import require_no_shared_write


def check(call: ast.Call, code: Survey) -> Iterator[Problem]:
    if not call.args or not interpreter.makes_tensor(code, call) or not _is_of_graph_tensor(code, call):
        return
    message = f"Python makes this Tensor of {code.quote(call.args[0])}, which fails, or silently zeroes gradients."
    # In PyNative mode no gradient comes through it on 1.9, nor on 2.0 where it changes the dtype.
    detaches = until("2.4") if len(call.args + call.keywords) > 1 else Compiler.V1_9
    repair = partial(_fix_where_it_detaches if code.target & detaches else fix, call)
    warns = Compiler.ALL if interpreter.loses_gradient(code, call) else Compiler.V2_0
    is_certain = code.likely(call.args[0]).basis == PROVED
    yield Problem(call, message, repair, fails=PATTERN.fails, warns=warns, certain=is_certain)


def _is_of_graph_tensor(code: Survey, call: ast.Call) -> bool:
    """Who writes `Tensor(x)` for an argument, without a dtype, expects something other than a Tensor."""
    data = call.args[0]
    found = code.likely(data)
    if not found.is_tensor or (found.assumed and isinstance(data, ast.Name) and len(call.args + call.keywords) == 1):
        return False
    return interpreter.is_computed(code, data) and not interpreter.is_on_detour(code, data)


def _is_whole(code: Proof, tensor: ast.expr) -> bool:
    """Whether a Tensor is of a dtype that has no gradient."""
    return code.proved(tensor).dtype.startswith(("bool", "int", "uint"))


def _fix_where_it_detaches(call: ast.Call, rewrite: Rewrite) -> None:
    if not _is_whole(rewrite.code, call.args[0]):
        rewrite.code.assume("A gradient now flows through the cast, as it does from 2.5 on.")
    fix(call, rewrite)


def fix(call: ast.Call, rewrite: Rewrite) -> None:
    code = rewrite.code
    data, dtype = data_and_dtype(call)
    is_guess = code.require(data, Kind.TENSOR).assumed
    require_no_shared_write(code, call, data)
    if not _is_whole(code, data):
        code.rely_on_no_parameter(data, "which `Tensor(...)` cuts off from its gradient")
    if dtype and is_guess:
        # This form serves a Python number too.
        _require_dtype(code, dtype)
        rewrite.replace(call, "mindspore.ops.cast($data, $dtype)", data=data, dtype=dtype)
    else:
        rewrite.replace(call, cast(rewrite, data, dtype))


def cast(rewrite: Rewrite, tensor: Hole, dtype: ast.expr | None) -> Expression:
    """A Tensor in the dtype that was given to `Tensor(...)`."""
    if not dtype:
        return rewrite.copy(tensor)
    _require_dtype(rewrite.code, dtype)
    return rewrite.expression("$tensor.astype($dtype)", tensor=tensor, dtype=dtype)


def _require_dtype(code: Proof, dtype: ast.expr) -> None:
    """Unlike `Tensor(...)`, a cast does not take None."""
    if code.likely(dtype).may_be(Kind.NONE):
        raise Refusal(f"{code.quote(dtype)} may be None")
    if not code.proved(dtype).is_a("dtype"):
        code.assume(f"This assumes that {code.quote(dtype)} is a dtype, and not None.")


def data_and_dtype(call: ast.Call) -> tuple[ast.expr, ast.expr | None]:
    """The arguments of `Tensor(...)` or `np.array(...)`."""
    match call:
        case ast.Call(_, [data], []):
            return data, None
        case ast.Call(_, [data, dtype], []) | ast.Call(_, [data], [ast.keyword("dtype", dtype)]):
            return data, dtype
    raise Refusal("it is given more than a value and a dtype")


PATTERN = Pattern(
    triggers=(ast.Call,),
    check=check,
    advice="Cast a Tensor with `astype`, or use it as it is.",
    fails=Compiler.V1_9 | Compiler.STRICT,
    warns=Compiler.ALL,
    messages=("the inputs should be constant", "When handling script", "should have only one element"),
)
