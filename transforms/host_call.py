"""NumPy, `math` and `get_context` in graph code become MindSpore's operations, or run at compile time."""

import ast
from collections.abc import Iterator
from functools import partial

from msfix.analysis.code import Code
from msfix.analysis.control import names_read, within
from msfix.analysis.values import NUMBERS, Kind
from msfix.compilers import Compiler
from msfix.errors import Refusal
from msfix.graph.framework import DTYPES, words
from msfix.graph.scopes import last_name
from msfix.rewrite.legacy.editor import Rewrite
from msfix.rule import Problem, Rule

_FUNCTIONS = words("abs exp log sqrt tanh sin cos floor ceil square maximum minimum matmul zeros_like ones_like")
_RENAMED = {"fabs": "abs", "absolute": "abs", "power": "pow", "pow": "pow"}
_METHODS = words("sum mean max min reshape transpose clip")


def check(code: Code) -> Iterator[Problem]:
    # The expressions that are reported as a whole, with the calls inside them.
    covered: set[ast.AST] = set()
    for call in code.nodes(ast.Call):
        name = code.external(call.func)
        if isinstance(call.func, ast.Attribute) and call.func.attr == "item" and _is_tensor(code, call.func.value):
            advice = "Keep the value a Tensor."
            yield Problem(call, "This version does not support `item`.", advice=advice, fails=Compiler.OLD)
        is_host = _is_export(call) or name.startswith(("numpy.", "math.")) or name == "mindspore.get_context"
        if not is_host or covered.intersection([call, *code.scope.ancestors(call)]):
            continue
        if name == "mindspore.get_context":
            yield Problem(call, "Graph mode does not support `get_context`.", partial(at_compile_time, call, name))
        elif name in ("numpy.finfo", "numpy.iinfo"):
            covered.add(call)
            if not _is_constant_limit(code, call):
                message = f"This target cannot ask `{name}` inside the graph."
                yield Problem(call, message, partial(limit_of_dtype, call), fails=Compiler.NO_INTERPRETER)
        elif any(map(_is_export, within(call, ast.Call))) or any(_is_tensor(code, each) for each in call.args):
            covered.add(root := _extent(code, call))
            yield _round_trip(code, call, root, name)
        elif problem := _on_constants(code, call, name):
            covered.add(call)
            yield problem


def _is_constant_limit(code: Code, call: ast.Call) -> bool:
    """Whether this is `float(np.finfo(...).eps)` without a variable, which every version folds."""
    is_converted = code.builtin(code.parent(code.parent(call))) in ("float", "int")
    return is_converted and not names_read(call) & code.scope.bindings.keys()


def _makes_tensor(code: Code, node: ast.AST) -> bool:
    return isinstance(node, ast.Call) and code.external(node.func) == "mindspore.Tensor"


def _is_export(call: ast.Call) -> bool:
    return isinstance(call.func, ast.Attribute) and call.func.attr in ("asnumpy", "numpy") and not call.args


def _is_tensor(code: Code, node: ast.expr) -> bool:
    return code.values(node).is_tensor


def _round_trip(code: Code, call: ast.Call, root: ast.expr, name: str) -> Problem:
    unsafe = "the value is now computed in the Tensor's dtype. As before, no gradient flows through it."
    if name.startswith("math."):
        return Problem(
            call,
            f"This target cannot apply `{name}` to a Tensor.",
            partial(translate, root),
            unsafe,
            fails=Compiler.V1_9 | Compiler.STRICT,
            certain=not code.values(call.args[0]).assumed,
        )
    is_differentiated = bool(code.graph.upstream([code.function]) & code.graph.entries.differentiated)
    comes_back = _makes_tensor(code, root) or isinstance(code.parent(root), ast.Assign)
    message = "This value leaves the graph for NumPy, which fails, or silently gives a zero gradient."
    fails = Compiler.V1_9 | Compiler.STRICT
    if comes_back:
        fails = Compiler.ALL if is_differentiated else Compiler.NO_INTERPRETER
    return Problem(
        call, message, partial(translate, root), unsafe, fails=fails, warns=Compiler.ALL if comes_back else Compiler(0)
    )


def _extent(code: Code, node: ast.expr) -> ast.expr:
    """The whole expression that works on a host value, up to where it becomes a Tensor again."""
    while True:
        parent = code.parent(node)
        if isinstance(parent, ast.Call) and _makes_tensor(code, parent):
            return parent
        is_host_call = isinstance(parent, ast.Call) and (
            parent.func is node or code.external(parent.func).startswith(("numpy.", "math."))
        )
        stays = isinstance(parent, ast.UnaryOp | ast.Attribute) or (
            isinstance(parent, ast.BinOp)
            and not any(_is_tensor(code, side) for side in (parent.left, parent.right) if side is not node)
        )
        if not isinstance(parent, ast.expr) or not (is_host_call or stays):
            return node
        node = parent


def translate(root: ast.expr, rewrite: Rewrite) -> None:
    code = rewrite.code
    if not _makes_tensor(code, root) and not isinstance(code.parent(root), ast.BinOp):
        raise Refusal("the value is used as a NumPy array or a Python number afterwards")
    changes: dict[ast.AST, str] = {}
    for call in reversed(within(root, ast.Call)):
        method = call.func if isinstance(call.func, ast.Attribute) else None
        takes_tensor = any(_is_tensor(code, each) or changes.keys() & set(ast.walk(each)) for each in call.args)
        if method and _is_export(call):
            changes[call] = rewrite.text(method.value, changes)
        elif call is root and _makes_tensor(code, call):
            data, *dtype = [*call.args, *(each.value for each in call.keywords)]
            cast = f"{rewrite.atom(data, changes)}.astype({rewrite.text(dtype[0])})" if dtype else ""
            changes[call] = cast or rewrite.text(data, changes)
        elif takes_tensor and code.external(call.func).startswith(("numpy.", "math.")):
            changes[call] = _counterpart(rewrite, call, changes)
        elif method and method.attr not in _METHODS and changes.keys() & set(ast.walk(method)):
            raise Refusal(f"`{method.attr}` may mean something else on a Tensor")
    # No gradient flowed through the host code in PyNative mode.
    rewrite.replace(root, f"{rewrite.spell('mindspore.ops.stop_gradient')}({rewrite.text(root, changes)})")


def _counterpart(rewrite: Rewrite, call: ast.Call, changes: dict[ast.AST, str]) -> str:
    """A call of NumPy or `math`, as MindSpore's function or as a Tensor's method."""
    package, _, name = rewrite.code.external(call.func).partition(".")
    texts = [rewrite.text(each, changes) for each in call.args]
    function = _RENAMED.get(name, name)
    if function in _FUNCTIONS | {"pow"} and not call.keywords and (name != "log" or len(texts) == 1):
        return f"{rewrite.spell(f'mindspore.ops.{function}')}({', '.join(texts)})"
    if name in _METHODS and all(each.arg == "axis" for each in call.keywords):
        texts += [f"axis={rewrite.text(each.value, changes)}" for each in call.keywords]
        return f"{rewrite.atom(call.args[0], changes)}.{name}({', '.join(texts[1:])})"
    raise Refusal(f"msfix knows no MindSpore operation for `{package}.{name}`")


def _on_constants(code: Code, call: ast.Call, name: str) -> Problem | None:
    """Old versions keep a host value only where it goes straight into a constant Tensor."""
    user = code.parent(call)
    if _makes_tensor(code, user) and not names_read(user) & code.scope.bindings.keys() - {code.function.receiver}:
        return None
    on_numbers = name.removeprefix("numpy.") in _FUNCTIONS and all(code.values(a).are(*NUMBERS) for a in call.args)
    is_scalar = name.startswith("math.") or on_numbers
    fix = partial(at_compile_time, call, name) if is_scalar else None
    message = f"This version cannot run `{name}` beside values of the graph."
    return Problem(call, message, fix, fails=Compiler.V1_9, warns=Compiler(0) if is_scalar else Compiler.V2_0)


def at_compile_time(call: ast.Call, name: str, rewrite: Rewrite) -> None:
    if call.keywords or any(rewrite.code.values(each).may_be(Kind.TENSOR) for each in call.args):
        raise Refusal("its arguments may not be constants")
    top = rewrite.at(rewrite.code.scope.module)
    result = f"{top.spell(name)}(*args)"
    helper = rewrite.constexpr(
        f"const_{name.rpartition('.')[2].removeprefix('get_')}",
        "*args",
        f"{result}.item()" if name.startswith("numpy.") else result,
    )
    rewrite.replace(call.func, helper)


def limit_of_dtype(call: ast.Call, rewrite: Rewrite) -> None:
    code, field = rewrite.code, rewrite.code.parent(call)
    if not isinstance(field, ast.Attribute) or field.attr not in ("eps", "tiny", "min", "max") or len(call.args) != 1:
        raise Refusal("it is not asked for `eps`, `tiny`, `min` or `max` right away")
    top, info = rewrite.at(code.scope.module), last_name(call.func)
    match call.args[0]:
        case ast.Attribute(ast.Call(ast.Attribute(tensor)) as export, "dtype") if _is_export(export):
            dtype = f"{rewrite.atom(tensor)}.dtype"
        case ast.Call(function, [inner]) if code.external(function) == "mindspore.dtype_to_nptype":
            dtype = rewrite.text(inner)
        case other if (known := code.external(other).removeprefix("numpy.")) in DTYPES:
            dtype = rewrite.spell(f"mindspore.{known}")
        case _:
            raise Refusal("msfix cannot tell which dtype is meant")
    kind = "int" if info == "iinfo" else "float"
    result = (
        f"{kind}({top.spell(code.external(call.func))}({top.spell('mindspore.dtype_to_nptype')}(dtype)).{field.attr})"
    )
    user = code.parent(field)
    rewrite.replace(
        user if code.builtin(user) == kind else field,
        f"{rewrite.constexpr(f'{kind}_{field.attr}', 'dtype', result)}({dtype})",
    )


RULE = Rule(
    name="host-call",
    summary="NumPy, `math`, `.asnumpy()` or `get_context` in graph code",
    explanation="Host code runs outside the graph. Old versions and the strict level reject it, and where it is "
    "accepted no gradient flows through it. Work on Tensors becomes MindSpore's own operation. Work on constants "
    "moves to an `@ops.constexpr` function, which the compiler runs as ordinary Python.",
    advice="Use the operation from mindspore.ops or mindspore.numpy, or compute the value in `__init__` or in an "
    "`@ops.constexpr` function.",
    symptom="When using JIT Fallback to handle script '...', the inputs should be constant",
    messages=("the inputs should be constant", "asnumpy", "get_context' is not supported", r"\bnumpy\b|\bmath\."),
    check=check,
)
