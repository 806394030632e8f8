"""`dict(zip(keys, values))` and `dict.fromkeys(keys, value)` become comprehensions.

Only the Python interpreter can make these calls, and no Tensor in the dict has a gradient.
"""

import ast
from collections.abc import Iterator
from functools import partial

from msfix.analysis.control import within
from msfix.analysis.interpreter import is_computed, loses_gradient
from msfix.analysis.proof import Proof
from msfix.analysis.survey import Survey
from msfix.analysis.values import Kind
from msfix.compilers import Compiler
from msfix.errors import Refusal
from msfix.rewrite.editor import Rewrite
from msfix.rule import Pattern, Problem


def check(call: ast.Call, code: Survey) -> Iterator[Problem]:
    match call:
        case ast.Call(ast.Name("dict"), [source], []) if code.builtin(call) and _are_pairs(code, source):
            fix = partial(from_pairs, call, source)
        case ast.Call(ast.Attribute(ast.Name("dict") as cls, "fromkeys"), [keys, source]) if code.external(cls):
            fix = partial(from_keys, call, keys, source)
        case _:
            return
    message = "Python builds this dict, which fails, or silently zeroes the gradient of its values."
    has_tensor = is_computed(code, source)
    if has_tensor or any(is_computed(code, each) for each in _measured(source)):
        warns = Compiler.ALL if loses_gradient(code, call) else Compiler.V2_0
        yield Problem(call, message, fix, fails=PATTERN.fails, warns=warns, certain=has_tensor)
    else:  # Old versions fail only where an item of the constant dict meets a Tensor.
        yield Problem(call, message, fix, fails=Compiler.OLD, certain=False)


def _measured(source: ast.expr) -> list[ast.expr]:
    return [each.value for each in within(source, ast.Attribute) if each.attr == "shape"]


def _are_pairs(code: Survey, source: ast.expr) -> bool:
    is_made_here = isinstance(source, ast.GeneratorExp) or code.builtin(source) in ("zip", "enumerate")
    return is_made_here or code.likely(source).are(Kind.SEQUENCE)


def from_pairs(call: ast.Call, pairs: ast.expr, rewrite: Rewrite) -> None:
    code = rewrite.code
    _require_movable(pairs)
    _rely_on_compiler(code, pairs.args[:1] if isinstance(pairs, ast.Call) and code.builtin(pairs) == "zip" else [])
    match pairs:
        case ast.GeneratorExp(ast.Tuple([key, value]), [ast.comprehension(target, source, [], 0)]):
            _require_movable(key, value)
            template = "{$key: $value for $target in $source}"
            return rewrite.replace(call, template, key=key, value=value, target=target, source=source)
    if not isinstance(pairs, ast.GeneratorExp) and code.builtin(pairs) not in ("zip", "enumerate"):
        code.require(pairs, Kind.SEQUENCE)
    names = {name: rewrite.fresh(name) for name in ("key", "value")}
    rewrite.replace(call, "{$key: $value for $key, $value in $pairs}", pairs=pairs, **names)


def from_keys(call: ast.Call, keys: ast.expr, value: ast.expr, rewrite: Rewrite) -> None:
    _require_movable(keys, value)
    _rely_on_compiler(rewrite.code, [keys])
    if not (isinstance(value, ast.Name) and rewrite.code.is_stable(value)):
        raise Refusal(f"{rewrite.code.quote(value)} would be worked out once for each key")
    rewrite.replace(call, "{$key: $value for $key in $keys}", key=rewrite.fresh("key"), keys=keys, value=value)


def _rely_on_compiler(code: Proof, keys: list[ast.expr]) -> None:
    """Python took any keys, and kept a `+=` from reaching the Tensors that were put in."""
    if any(code.likely(each).may_be(Kind.DICT, Kind.STRING) for each in keys):
        raise Refusal("the compiler takes the keys only from a list, a tuple or `keys()`")
    code.assume("This assumes that the keys are constant strings, and that no `+=` changes an item later.")


def _require_movable(*parts: ast.expr) -> None:
    if within(parts, ast.NamedExpr) or any(isinstance(each, ast.Starred) for each in parts):
        raise Refusal("it has a `*` or a `:=` among its arguments")


PATTERN = Pattern(
    triggers=(ast.Call,),
    check=check,
    advice="Build the dict with a comprehension, or item by item.",
    fails=Compiler.V1_9 | Compiler.STRICT,
    warns=Compiler.ALL,
    messages=(r"script '.*\bdict[(.]", "When handling script '__call_func_str__", "zeros_like_leaf"),
)
