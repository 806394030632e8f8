"""`np.finfo(dtype_to_nptype(x.dtype)).min` moves into a function that the compiler runs as ordinary Python."""

import ast
from collections.abc import Iterator
from functools import partial

from msfix.analysis.code import Code
from msfix.analysis.control import names_read, within
from msfix.analysis.interpreter import LIMITS, host_function, makes_tensor
from msfix.analysis.survey import Survey
from msfix.compilers import Compiler, between, since
from msfix.errors import Refusal
from msfix.graph.framework import DTYPES, words
from msfix.rewrite.editor import Rewrite
from msfix.rewrite.pieces import Expression, Hole
from msfix.rule import Pattern, Problem

_FIELDS = words("min max eps epsneg tiny smallest_normal resolution bits")
_CONVERSION = "mindspore.dtype_to_nptype"
_HELPER = """
    @mindspore.ops.constexpr
    def $name(dtype):
        return $result
"""
# The Tensor is made inside, because in the graph a NumPy number loses its dtype.
_TENSOR_HELPER = """
    @mindspore.ops.constexpr
    def $name(dtype, result_dtype=None):
        return mindspore.Tensor($limit, result_dtype)
"""


def check(call: ast.Call, code: Survey) -> Iterator[Problem]:
    name = host_function(code, call)
    if name not in LIMITS or len(call.args) != 1:
        return
    [given], user = call.args, _user(code, code.parent(call))
    is_variable = bool(names_read(given) & code.scope.bindings.keys() - {code.function.receiver})
    fails = Compiler.OLD if is_variable else Compiler(0) if user else Compiler.V1_9
    if _converted(code, given):
        # From 2.7 the conversion logs that it is deprecated, and the compiler refuses to follow that.
        fails |= since("2.7")
    elif _exported(given):
        fails |= Compiler.STRICT
    if user and isinstance(user.func, ast.Attribute) and user.func.attr == "item":
        fails |= Compiler.NEW  # The limit is a Python number there already.
    loses_dtype = user and makes_tensor(code, user) and not _dtype_of(user) and _named_dtype(code, given) != "float32"
    message = f"Graph mode cannot ask `{name}` here, or silently gets another number or dtype."
    warns = between("2.1", "2.10") if loses_dtype else Compiler(0)
    yield Problem(call, message, partial(fix, call, given), fails=fails, warns=warns)


def fix(call: ast.Call, given: ast.expr, rewrite: Rewrite) -> None:
    code = rewrite.code
    info = code.require_external(call)
    dtype, numpy_type = _dtypes(given, rewrite)
    for field in _fields(call, rewrite):
        limit = rewrite.expression("$info($type).$field", info=rewrite.spell(info), type=numpy_type, field=field.attr)
        hint, user = f"{info.removeprefix('numpy.')}_{field.attr}", _user(code, field)
        if not user:
            _require_no_later_tensor(field, rewrite)
            rewrite.replace(field, "$ask($dtype)", ask=rewrite.function(hint, _HELPER, result=limit), dtype=dtype)
        elif not makes_tensor(code, user):
            kind = code.builtin(user) or "item"
            result = rewrite.expression("$limit.item()" if kind == "item" else "$kind($limit)", kind=kind, limit=limit)
            ask = rewrite.function(f"{hint}_{kind}", _HELPER, result=result)
            rewrite.replace(user, "$ask($dtype)", ask=ask, dtype=dtype)
        else:
            ask = rewrite.function(f"{hint}_tensor", _TENSOR_HELPER, limit=limit)
            rewrite.replace(user, "$ask($dtypes)", ask=ask, dtypes=[dtype, *_dtype_of(user)])


def _dtypes(given: ast.expr, rewrite: Rewrite) -> tuple[Hole, Expression]:
    """MindSpore's dtype, for the call of the helper, and how the helper gets back from that to NumPy's."""
    if converted := _converted(rewrite.code, given):
        return converted, rewrite.expression("mindspore.dtype_to_nptype(dtype)")
    numpy_type = rewrite.expression("mindspore.Tensor(0, dtype).asnumpy().dtype")
    if tensor := _exported(given):
        return rewrite.expression("$tensor.dtype", tensor=tensor), numpy_type
    if named := _named_dtype(rewrite.code, given):
        return rewrite.spell(f"mindspore.{named}"), numpy_type
    raise Refusal("msfix cannot tell which dtype is meant")


def _fields(call: ast.Call, rewrite: Rewrite) -> list[ast.Attribute]:
    """The limits that are asked for: right away, or through a variable, which then goes."""
    code = rewrite.code
    uses: list[ast.AST] = [call]
    match statement := code.parent(call):
        case ast.Assign([ast.Name(name)]) if name not in code.flow.captured | code.scope.outer_names:
            if any(len(code.scope.bindings.get(each, ())) > 1 for each in {name, *names_read(call)}):
                raise Refusal("the dtype may have changed by the time that a limit is read")
            code.require_pure(*call.args[0].args if isinstance(call.args[0], ast.Call) else ())
            uses = list(code.flow.uses(code.scope.bindings[name][0]))
            rewrite.remove(statement)
    fields = [each for each in map(code.parent, uses) if isinstance(each, ast.Attribute) and each.attr in _FIELDS]
    is_numpy_number = any(isinstance(code.parent(each), ast.Attribute) and not _user(code, each) for each in fields)
    if len(fields) != len(uses) or is_numpy_number:
        raise Refusal("it is used for more than a limit such as `min` or `eps`")
    return fields


def _require_no_later_tensor(field: ast.Attribute, rewrite: Rewrite) -> None:
    code = rewrite.code
    statement = code.scope.statement_of(field)
    holders = [each for bindings in code.scope.bindings.values() for each in bindings if each.value is field]
    reads = {field, *(use for holder in holders if holder.statement is statement for use in code.flow.uses(holder))}
    for call in code.nodes(ast.Call):
        if makes_tensor(code, call) and not _dtype_of(call) and reads.intersection(within(call, ast.expr)):
            code.assume(f"In graph mode {code.quote(call)} is float32, whatever the dtype of the limit.")


def _user(code: Code, field: ast.AST) -> ast.Call | None:
    """The `float(...)`, `int(...)` or `Tensor(...)` right round a limit, or the `.item()` after it."""
    match user := code.parent(field) if isinstance(field, ast.Attribute) else None:
        case ast.Attribute(_, "item"):
            return code.call_of(user)
        case ast.Call(_, [first, *others], keywords) if first is field:
            if makes_tensor(code, user):
                return user if len(others) + len(keywords) == len(_dtype_of(user)) else None
            return user if code.builtin(user) in ("float", "int") else None
    return None


def _dtype_of(maker: ast.Call) -> list[ast.expr]:
    return [*maker.args[1:2], *(each.value for each in maker.keywords if each.arg == "dtype")]


def _converted(code: Code, node: ast.expr) -> ast.expr | None:
    match node:
        case ast.Call(function, [dtype]) if code.external(function) == _CONVERSION:
            return dtype
    return None


def _exported(node: ast.expr) -> ast.expr | None:
    match node:
        case ast.Attribute(ast.Call(ast.Attribute(tensor, "asnumpy"), []), "dtype"):
            return tensor
    return None


def _named_dtype(code: Code, node: ast.expr) -> str:
    name = code.external(_converted(code, node) or node).rpartition(".")[2]
    return name if name in DTYPES else ""


PATTERN = Pattern(
    triggers=(ast.Call,),
    check=check,
    advice="Ask NumPy in an `@ops.constexpr` function that takes the dtype, or in `__init__`.",
    messages=(r"\b[fi]info\(", r"'mindspore\.log\.warning' is not supported"),
)
