"""Builtins that the compiler rejects or gets wrong, and what stands in for each."""

import ast
from collections.abc import Callable, Iterator
from functools import partial

from msfix.analysis.code import Code
from msfix.analysis.control import names_read, within
from msfix.analysis.effects import is_pure
from msfix.analysis.values import Kind
from msfix.compilers import Compiler
from msfix.errors import Refusal
from msfix.graph.scopes import Function
from msfix.rewrite.legacy.editor import Rewrite
from msfix.rewrite.legacy.precedence import Level
from msfix.rule import Problem, Rule


def check(code: Code) -> Iterator[Problem]:
    for call in code.nodes(ast.Call):
        if isinstance(call.func, ast.Name) and call.func.id in _CHECKS and call.args and code.builtin(call):
            yield from filter(None, [_CHECKS[call.func.id](code, call)])


def _map(code: Code, call: ast.Call) -> Problem | None:
    inner = [
        each for each in code.resolve(call.args[0]) if isinstance(each, Function) and isinstance(each.parent, Function)
    ]
    variables = code.scope.bindings.keys() - {code.function.receiver}
    if any((names_read(each.node) - each.bindings.keys()) & variables for each in inner):
        return Problem(
            call, "`map` does not take a function that reads the variables around it.", partial(_as_comprehension, call)
        )
    return None


def _as_comprehension(call: ast.Call, rewrite: Rewrite) -> None:
    code, (function, *sources) = rewrite.code, call.args
    user = code.parent(call)
    takes_all = (
        code.builtin(user) in ("list", "tuple", "sum")
        or isinstance(user, ast.Starred)
        or isinstance(getattr(user, "targets", [None])[0], ast.Tuple)
    )
    if not takes_all or any(isinstance(each, ast.Starred) for each in call.args):
        raise Refusal("its values are not all taken at once")
    if isinstance(function, ast.Lambda) and len(function.args.args) == len(sources) and not function.args.defaults:
        names = [parameter.arg for parameter in function.args.args]
        item = rewrite.at(code.scope.child(function)).text(function.body)
    else:
        names = [rewrite.fresh("item") for _ in sources]
        item = f"{rewrite.atom(function)}({', '.join(names)})"
    items = (
        rewrite.text(sources[0], level=Level.OR)
        if len(sources) == 1
        else f"{rewrite.spell('builtins.zip')}({', '.join(map(rewrite.text, sources))})"
    )
    rewrite.replace(user if code.builtin(user) == "list" else call, f"[{item} for {', '.join(names)} in {items}]")


def _reversed(code: Code, call: ast.Call) -> Problem:
    counts_shape = code.builtin(call.args[0]) == "range" and any(
        each.attr == "shape" for each in within(call, ast.Attribute)
    )
    fails = Compiler.ALL if counts_shape else Compiler.OLD
    return Problem(call, "This target does not support `reversed` here.", partial(_backwards, call), fails=fails)


def _backwards(call: ast.Call, rewrite: Rewrite) -> None:
    code, items = rewrite.code, call.args[0]
    user = code.parent(call)
    is_consumed = code.builtin(user) in ("list", "tuple", "zip", "enumerate")
    if not is_consumed and not isinstance(user, ast.For | ast.comprehension | ast.Starred):
        raise Refusal("it is kept as an iterator")
    if isinstance(items, ast.Call) and code.builtin(items) == "range":
        if len(items.args) not in (1, 2) or not is_pure(code, items):
            raise Refusal("the range has a step or a side effect")
        *starts, stops = (code.values(each).constants for each in items.args)
        if stops and min(stops) <= max(starts[0] if starts else [], default=0):
            raise Refusal("the range may be empty, and 1.9 rejects an empty range that counts down")
        ends = [rewrite.predecessor(each) for each in reversed(items.args)]
        rewrite.replace(call, f"{rewrite.text(items.func)}({', '.join([*ends, '-1'][:2])}, -1)")
    elif code.values(items).may_be(Kind.DICT) or (
        isinstance(items, ast.Call) and not code.values(items).are(Kind.SEQUENCE)
    ):
        raise Refusal("its operand may not be a sequence")
    else:
        rewrite.replace(call, f"{rewrite.atom(items)}[::-1]")


def _divmod(code: Code, call: ast.Call) -> Problem | None:
    def fix(rewrite: Rewrite) -> None:
        if len(call.args) != 2 or not is_pure(code, call):
            raise Refusal("its operands would be evaluated twice")
        left, right = rewrite.text(call.args[0], level=Level.PRODUCT), rewrite.text(call.args[1], level=Level.SIGN)
        rewrite.replace(call, f"{left} // {right}, {left} % {right}")

    fails = Compiler.NO_INTERPRETER
    return (
        Problem(call, "This target does not support `divmod`.", fix, fails=fails)
        if within(call.args, ast.Name)
        else None
    )


def _next(code: Code, call: ast.Call) -> Problem | None:
    inner = call.args[0]
    if not isinstance(inner, ast.Call) or code.builtin(inner) != "iter" or not inner.args:
        return None

    def fix(rewrite: Rewrite) -> None:
        if len(call.args) > 1 or not code.values(inner.args[0]).are(Kind.SEQUENCE, Kind.TENSOR):
            raise Refusal("its operand may be empty or not be a sequence")
        rewrite.replace(call, f"{rewrite.atom(inner.args[0])}[0]")

    return Problem(
        call, "`next(iter(...))` silently gives a pair in graph mode.", fix, advice="Take the first item by its index."
    )


def _extreme(code: Code, call: ast.Call) -> Problem | None:
    found = [code.values(each) for each in call.args]
    is_mixed = any(each.is_number for each in found) and any(each.is_surely_tensor for each in found)
    if len(found) != 2 or call.keywords or not is_mixed:
        return None
    name = code.builtin(call)
    return Problem(
        call,
        f"This target does not support `{name}` of a Tensor and a number.",
        lambda rewrite: rewrite.replace(call.func, rewrite.spell(f"mindspore.ops.{name}imum")),
        "the result is a Tensor even where the number wins.",
        fails=Compiler.NO_INTERPRETER,
    )


def _conversion(code: Code, call: ast.Call) -> Problem | None:
    found = code.values(call.args[0])
    message = f"1.9 does not support `{code.builtin(call)}` of a Tensor."
    advice = "Keep the value a Tensor, and change its dtype with `astype`."
    return Problem(call, message, advice=advice, fails=Compiler.V1_9) if found.is_surely_tensor else None


def _constants_only(code: Code, call: ast.Call) -> Problem:
    return Problem(call, f"1.9 does not support `{code.builtin(call)}`.", fails=Compiler.V1_9)


def _callable(code: Code, call: ast.Call) -> Problem | None:
    is_local = isinstance(call.args[0], ast.Name) and code.flow.is_local(call.args[0])
    advice = "Decide in `__init__` what is callable, or test for None."
    return Problem(call, "Graph mode does not support `callable` of a variable.", advice=advice) if is_local else None


_CHECKS: dict[str, Callable[[Code, ast.Call], Problem | None]] = {
    "map": _map,
    "reversed": _reversed,
    "divmod": _divmod,
    "next": _next,
    "min": _extreme,
    "max": _extreme,
    "int": _conversion,
    "float": _conversion,
    "sorted": _constants_only,
    "slice": _constants_only,
    "callable": _callable,
}

RULE = Rule(
    name="builtin-call",
    summary="a Python builtin that the target does not compile",
    explanation="`map` over a closure, `next(iter(...))` and `callable` fail on every version. Old versions also lack "
    "`reversed`, `divmod`, and `min` or `max` of a Tensor and a number; 1.9 lacks `sorted`, `slice`, and `int` or "
    "`float` of a Tensor.",
    advice="Compute the value in `__init__` or in an `@ops.constexpr` function, or write the loop out.",
    symptom="The Map operator don't support Closure with free variable yet.",
    messages=(
        "Map operator don't support Closure",
        r"\b(reversed|divmod|sorted|slice|callable|min|max|int|float)(\(|')",
    ),
    check=check,
)
