"""`x.expand(2, -1)` becomes `x.broadcast_to((2, -1))`. In graph mode `expand` takes no Python sizes."""

import ast
from collections.abc import Iterator
from functools import partial

from msfix.analysis.methods import MethodCall, method_call, require_tensor
from msfix.analysis.survey import Survey
from msfix.analysis.values import Kind
from msfix.compilers import Compiler, since
from msfix.errors import Refusal
from msfix.rewrite.editor import Rewrite
from msfix.rule import Pattern, Problem


def check(node: ast.Call, code: Survey) -> Iterator[Problem]:
    match node:
        case ast.Call(ast.Attribute(_, "expand") as method, [first, *others], []) if call := method_call(code, node):
            if others or isinstance(first, ast.Starred) or code.likely(first).are(Kind.INT, Kind.SEQUENCE):
                repair = partial(fix, call, method)
                yield Problem(node, "Graph mode does not support `expand` of sizes.", repair, certain=call.is_sure)


def fix(call: MethodCall, method: ast.Attribute, rewrite: Rewrite) -> None:
    code, sizes = rewrite.code, call.node.args
    require_tensor(code, call.tensor)
    if code.names.replacements("mindspore.Tensor", "broadcast_to"):
        raise Refusal("the project replaces `broadcast_to`")
    match sizes:
        case [ast.Starred(shape)]:
            if not code.proved(shape).items.are(Kind.INT):
                code.assume(f"This assumes that {code.quote(shape)} holds the sizes, and not one tuple of them.")
            rewrite.replace(call.node, "$tensor.broadcast_to(tuple($shape))", tensor=call.tensor, shape=shape)
        case [shape] if code.require(shape, Kind.INT, Kind.SEQUENCE).are(Kind.SEQUENCE):
            rewrite.rename(method, "broadcast_to")
        case _:
            rewrite.replace(call.node, "$tensor.broadcast_to(($sizes,))", tensor=call.tensor, sizes=sizes)


PATTERN = Pattern(
    triggers=(ast.Call,),
    check=check,
    advice="Call `broadcast_to` with a tuple of the sizes.",
    fails=since("2.5") | Compiler.STRICT,
    messages=(r"The parameters number of the function is 2.*\bexpand", r"'GetShapeVector\(\)' doesn't implement"),
)
