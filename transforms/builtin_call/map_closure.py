"""`map` over a function that reads the variables around it becomes a list comprehension."""

import ast
from collections.abc import Iterator
from functools import partial

from msfix.analysis.control import names_read, within
from msfix.analysis.proof import Proof
from msfix.analysis.survey import Survey
from msfix.compilers import Compiler, since
from msfix.errors import Refusal
from msfix.graph.scopes import Binding, Function
from msfix.rewrite.editor import Rewrite
from msfix.rewrite.pieces import Hole
from msfix.rule import Pattern, Problem

from .measured import calls


def check(call: ast.Call, code: Survey) -> Iterator[Problem]:
    if not calls(code, call, "map"):
        return
    inner = [each for each in code.resolve(call.args[0]) if isinstance(each, Function) and each.parent is code.scope]
    captured = {name for each in inner for name in names_read(each.node) - each.bindings.keys()}
    variables = captured & code.scope.bindings.keys() - {code.function.receiver}
    bindings = [code.scope.bindings[name] for name in sorted(variables)]
    held = [code.likely_held(each) for each in bindings if not _is_fixed(each)]
    message = "`map` does not take a function that reads the variables around it."
    if held:
        is_certain = any(each.is_tensor or each.items.is_tensor for each in held)
        yield Problem(call, message, partial(fix, call), certain=is_certain)
    elif code.function.receiver in captured:
        yield Problem(call, message, partial(fix, call), fails=since("2.5") | Compiler.STRICT, certain=False)


def _is_fixed(bindings: list[Binding]) -> bool:
    """The compiler writes a literal, or another function, straight into the closure."""
    match [each.statement for each in bindings]:
        case [ast.Assign([ast.Name()], ast.Constant()) | ast.FunctionDef()]:
            return not isinstance(bindings[0].node, ast.arg)
    return False


def fix(call: ast.Call, rewrite: Rewrite) -> None:
    code, (function, *sources) = rewrite.code, call.args
    if any(isinstance(each, ast.Starred) for each in sources):
        raise Refusal("it has a `*` argument")
    _require_taken_at_once(code, call)
    item: Hole
    if isinstance(function, ast.Lambda):
        names = [parameter.arg for parameter in function.args.args]
        if len(names) != len(sources) or len(within(function.args, ast.arg)) != len(names):
            raise Refusal("the lambda has other parameters than one for each sequence")
        if within(function.body, ast.Lambda, ast.GeneratorExp, ast.NamedExpr):
            raise Refusal("the lambda holds code that needs a scope of its own for each item")
        item = function.body
    else:
        code.require_pure(function)
        names = [rewrite.fresh("item") for _ in sources]
        item = rewrite.expression("$function($names)", function=function, names=names)
    items = sources[0] if len(sources) == 1 else rewrite.expression("zip($sources)", sources=sources)
    whole = user if code.builtin(user := code.parent(call)) == "list" else call
    rewrite.replace(whole, "[$item for $names in $items]", item=item, names=names, items=items)


def _require_taken_at_once(code: Proof, call: ast.Call) -> None:
    """`map` makes each value when it is asked for, and the list makes all at the start."""
    match user := code.parent(call):
        case ast.Starred() | ast.Assign([ast.Tuple() | ast.List()]):
            return
        case ast.Call(_, [first, *_]) if first is call and code.builtin(user) in ("list", "tuple"):
            return
        case ast.Call(_, [first, *_]) if first is call and code.builtin(user) == "sum":
            if not code.is_pure(call):
                code.assume("This assumes that no call changes a value that an earlier one gave.")
            return
    raise Refusal("its values are not all taken at once")


PATTERN = Pattern(
    triggers=(ast.Call,),
    check=check,
    advice="Write a list comprehension.",
    messages=("Map operator don't support Closure",),
)
