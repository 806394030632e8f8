"""`x.index_add(0, rows, updates)` becomes `ops.tensor_scatter_add(x, rows.reshape(-1, 1), updates)`.

With the axis first, as in PyTorch, graph mode picks an operator that has no kernel for the CPU.
"""

import ast
from collections.abc import Iterator
from functools import partial

from msfix.analysis.control import number
from msfix.analysis.methods import MethodCall, method_call, require_tensor
from msfix.analysis.survey import Survey
from msfix.analysis.values import Kind
from msfix.compilers import Compiler, since
from msfix.errors import Refusal
from msfix.rewrite.editor import Rewrite
from msfix.rule import Pattern, Problem


def check(node: ast.Call, code: Survey) -> Iterator[Problem]:
    match node:
        case ast.Call(ast.Attribute(_, "index_add"), [axis, _, _]) if code.likely(axis).are(Kind.INT):
            if call := method_call(code, node):
                yield Problem(node, "In graph mode this form of `index_add` cannot run on the CPU.", partial(fix, call))


def fix(call: MethodCall, rewrite: Rewrite) -> None:
    axis, rows, updates = call.node.args
    if number(axis) != 0 or call.keywords:
        raise Refusal("it does more than add along the first axis")
    require_tensor(rewrite.code, call.tensor)
    rewrite.code.assume(
        f"This assumes that {rewrite.code.quote(call.tensor)} has two axes or more, and need not change in place."
    )
    template = "mindspore.ops.tensor_scatter_add($tensor, $rows.reshape(-1, 1), $updates)"
    rewrite.replace(call.node, template, tensor=call.tensor, rows=_unflattened(rows), updates=updates)


def _unflattened(rows: ast.expr) -> ast.expr:
    match rows:
        case ast.Call(ast.Attribute(inner, "reshape" | "view"), [size], []) if number(size) == -1:
            return inner
    return rows


PATTERN = Pattern(
    triggers=(ast.Call,),
    check=check,
    advice="Add with ops.tensor_scatter_add, after moving the axis to the front.",
    fails=Compiler(0),
    warns=since("2.7") | Compiler.STRICT,
    messages=(r"Unsupported op \[IndexAddExt\]",),
)
