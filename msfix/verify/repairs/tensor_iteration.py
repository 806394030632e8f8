"""A loop or a `zip` over a Tensor takes the tuple of its rows instead."""

import ast
from collections.abc import Iterator
from functools import partial

from ...analysis.survey import Survey
from ...analysis.values import Kind
from ...rewrite.editor import Rewrite
from ...rule import Pattern, Problem

_MESSAGE = "Graph mode cannot go through the rows of a Tensor here."
_ADAPTERS = ("zip", "enumerate", "reversed", "list", "tuple")


def check(node: ast.For | ast.comprehension | ast.Call, code: Survey) -> Iterator[Problem]:
    if isinstance(node, ast.Call):
        adapter = code.builtin(node)
        sources = node.args if adapter == "zip" else node.args[:1] if adapter in _ADAPTERS else []
    else:
        sources = [] if code.builtin(node.iter) else [node.iter]
    certain = [each for each in sources if code.likely(each).is_tensor]
    possible = [each for each in sources if each not in certain and code.likely(each).may_be(Kind.TENSOR, Kind.UNKNOWN)]
    choices = [certain + possible, *([*certain, each] for each in possible if len(possible) > 1)]
    for tensors in filter(None, choices + [certain] * bool(possible)):
        yield Problem(tensors[0], _MESSAGE, partial(fix, tensors))


def fix(tensors: list[ast.expr], rewrite: Rewrite) -> None:
    for tensor in tensors:
        rewrite.replace(tensor, "mindspore.ops.unstack($tensor)", tensor=tensor)


PATTERN = Pattern((ast.For, ast.comprehension, ast.Call), check, "Loop over `ops.unstack(x)`.")
