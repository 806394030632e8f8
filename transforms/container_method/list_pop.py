"""`list.pop` works only as the whole value of an assignment, so it gets one."""

import ast
from collections.abc import Iterator
from functools import partial

from msfix.analysis.aliases import access_path, shared_at
from msfix.analysis.control import is_conditional
from msfix.analysis.survey import Survey
from msfix.analysis.values import Kind
from msfix.compilers import Compiler
from msfix.rewrite import containers
from msfix.rewrite.editor import Rewrite
from msfix.rewrite.hoisting import evaluated_before, hoist, statement_for
from msfix.rule import Pattern, Problem

from .dict_pop import is_on_dict


def check(call: ast.Call, code: Survey) -> Iterator[Problem]:
    match call.func, code.parent(call):
        case _, ast.Assign([_], value) | ast.AnnAssign(value=value) if value is call:
            pass
        case ast.Attribute(items, "pop"), user if isinstance(name := access_path(items)[0], ast.Name):
            found = code.likely(items)
            if is_on_dict(code, call, items) or not found.may_be(Kind.SEQUENCE, Kind.UNKNOWN, Kind.TENSOR):
                return
            if isinstance(user, ast.Expr):
                message = "On 1.9 a `pop` whose result is dropped silently does nothing."
                yield Problem(call, message, partial(assign, call, user), fails=Compiler.V1_9)
            else:
                message = "Unless it is assigned at once, `pop` gives a pair in graph mode."
                is_certain = found.are(Kind.SEQUENCE) and not isinstance(user, ast.AugAssign)
                yield Problem(call, message, partial(take_out, call, items, name), certain=is_certain)


def assign(call: ast.Call, statement: ast.Expr, rewrite: Rewrite) -> None:
    rewrite.replace(statement, rewrite.assignment([rewrite.fresh("_", "dropped")], call))


def take_out(call: ast.Call, items: ast.expr, name: ast.Name, rewrite: Rewrite) -> None:
    code = rewrite.code
    containers.require_fixed_length(code, call)
    is_plain = code.is_pure(items) and all(map(code.is_stable, call.args))
    if is_plain and shared_at(code, items):
        for earlier in evaluated_before(code, call, statement_for(code, call)):
            # A condition that guards the `pop` is evaluated again after it.
            if is_conditional(code.scope, call) or not code.is_stable(earlier):
                code.assume(f"This assumes that {code.quote(earlier)} does not use `{name.id}` under another name.")
    item = rewrite.fresh(*_names_for_item(name.id))
    hoist(rewrite, call, rewrite.assignment([item], call), item, pure=False, rebinds={name.id}, is_private=is_plain)


def _names_for_item(items: str) -> list[str]:
    """`skip` for an item of `skips`."""
    is_plural = len(items) > 3 and items.endswith("s") and not items.endswith(("ss", "ies", "xes", "hes", "us"))
    return [items[:-1], "popped"] if is_plural else ["popped"]


PATTERN = Pattern(
    triggers=(ast.Call,),
    check=check,
    advice="Assign the result of `pop` to a name in a statement of its own.",
    messages=(r"\.pop\(", r"does not support the type \[Tuple\[List", r"Tuple\[List\[Tensor"),
)
