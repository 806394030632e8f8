"""`dict.update` becomes assignments of the items."""

import ast
from collections.abc import Iterator
from functools import partial

from msfix.analysis.aliases import shared_at
from msfix.analysis.control import names_read
from msfix.analysis.survey import Survey
from msfix.analysis.values import Kind
from msfix.compilers import Compiler
from msfix.errors import Refusal
from msfix.rewrite.editor import Rewrite
from msfix.rewrite.pieces import Block, Hole
from msfix.rule import Pattern, Problem

_COPY_ITEMS = """
    for $key, $value in $other.items():
        $mapping[$key] = $value
"""


def check(call: ast.Call, code: Survey) -> Iterator[Problem]:
    match call.func:
        case ast.Attribute(ast.Name() as mapping, "update") if code.likely(mapping).are(Kind.DICT):
            if call.keywords:
                yield Problem(call, "Graph mode takes no keywords for `dict.update`.", partial(fix, call, mapping))
            else:
                message = "1.9 does not support `dict.update`."
                yield Problem(call, message, partial(fix, call, mapping), fails=Compiler.V1_9)


def fix(call: ast.Call, mapping: ast.Name, rewrite: Rewrite) -> None:
    code, statement = rewrite.code, rewrite.code.parent(call)
    if not isinstance(statement, ast.Expr):
        raise Refusal("it stands inside an expression")
    code.require(mapping, Kind.DICT)
    code.rely_on_plain_dict(mapping)
    if any(isinstance(each.node, ast.arg) and each.node.annotation for each in code.flow.reaching(mapping)):
        code.assume(f"This assumes that `{mapping.id}` is no Counter, or other dict with an `update` of its own.")
    pairs = [pair for argument in call.args for pair in _pairs(argument)]
    pairs += [(keyword.arg and rewrite.string(keyword.arg), keyword.value) for keyword in call.keywords]
    later = [value for _, value in pairs[1:]]
    if mapping.id in names_read(later) or (shared_at(code, mapping) and not all(map(code.is_stable, later))):
        raise Refusal(f"a later value may read `{mapping.id}`, and would find the earlier items in it")
    if any(key is None for key, _ in pairs[:-1]):
        code.require_pure(*later)  # They could change a dict whose items are then copied already.
    steps = [step for key, value in pairs for step in _stored(rewrite, mapping, key, value)]
    rewrite.replace(statement, steps or "pass")


def _pairs(argument: ast.expr) -> list[tuple[Hole, ast.expr]]:
    """The keys and values of a display. The key None stands for all items of the value."""
    if isinstance(argument, ast.Dict) and all(isinstance(key, ast.Constant | None) for key in argument.keys):
        return list(zip(argument.keys, argument.values, strict=True))
    return [(None, argument)]


def _stored(rewrite: Rewrite, mapping: ast.Name, key: Hole, value: ast.expr) -> Block:
    if key is not None:
        return rewrite.statements("$mapping[$key] = $value", mapping=mapping, key=key, value=value)
    rewrite.code.require(value, Kind.DICT)
    names = {name: rewrite.fresh(name) for name in ("key", "value")}
    return rewrite.statements(_COPY_ITEMS, mapping=mapping, other=value, **names)


PATTERN = Pattern(
    triggers=(ast.Call,),
    check=check,
    advice="Assign the items one by one.",
    messages=("attribute:? '?update",),
)
