"""`items[i]`, where `i` is a Tensor, becomes `ops.stack(items)[i]`."""

import ast
from collections.abc import Iterator
from functools import partial

from msfix.analysis.interpreter import is_computed, loses_gradient
from msfix.analysis.survey import Survey
from msfix.analysis.values import NUMBERS, Kind
from msfix.compilers import Compiler
from msfix.errors import Refusal
from msfix.graph.referents import Expression
from msfix.rewrite.editor import Rewrite
from msfix.rule import Pattern, Problem

_DISPLAYS = (ast.List, ast.Tuple, ast.ListComp)


def check(item: ast.Subscript, code: Survey) -> Iterator[Problem]:
    if not isinstance(item.ctx, ast.Load) or isinstance(item.slice, ast.Constant | ast.Slice | ast.Tuple):
        return
    # Most subscripts are a Tensor's, and the facts of each would be slow.
    if not any(isinstance(each, Expression) and isinstance(each.node, _DISPLAYS) for each in code.resolve(item.value)):
        return
    items = code.likely(item.value)
    # The compiler can choose between functions or Cells.
    if not (items.are(Kind.SEQUENCE) and items.items.are(Kind.TENSOR, *NUMBERS)):
        return
    if code.likely(item.slice).is_surely_tensor and is_computed(code, item.slice):
        message = f"Python indexes {code.quote(item.value)} with a Tensor, which fails, or silently zeroes gradients."
        warns = Compiler.ALL if loses_gradient(code, item) else Compiler(0)
        yield Problem(item, message, partial(fix, item), fails=PATTERN.fails, warns=warns, certain=False)


def fix(item: ast.Subscript, rewrite: Rewrite) -> None:
    code = rewrite.code
    if not code.require(item.value, Kind.SEQUENCE).items.is_tensor:
        raise Refusal("its items are Python numbers")
    if any(each.dtype == "bool_" for each in code.likely(item.slice)):
        raise Refusal("a Tensor would take its boolean index for a mask")
    code.assume(f"This assumes that the items have one shape and dtype, and that {code.quote(item.slice)} is one int.")
    rewrite.replace(item.value, "mindspore.ops.stack($items)", items=item.value)


PATTERN = Pattern(
    triggers=(ast.Subscript,),
    check=check,
    advice="Make one Tensor of the items, and index that.",
    fails=Compiler.NO_INTERPRETER,
    warns=Compiler.ALL,
    messages=(r"(?s)'getitem'.*\bList", "switch_layer", "__py_exec_index", "using Tensor index to get value"),
)
