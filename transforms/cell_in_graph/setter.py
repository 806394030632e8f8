"""`set_train` or another setter of a Cell is called inside the graph."""

import ast
from collections.abc import Iterator

from msfix.analysis.survey import Survey
from msfix.compilers import Compiler
from msfix.rule import Pattern, Problem

from .methods import cell_method

_SETTERS = {"set_train", "set_grad", "to_float", "add_flags", "add_flags_recursive"}


def check(call: ast.Call, code: Survey) -> Iterator[Problem]:
    if method := cell_method(code, call, _SETTERS):
        yield Problem(call, f"Inside the graph, `{method}` fails or silently has no effect.")


PATTERN = Pattern(
    triggers=(ast.Call,),
    check=check,
    advice="Call it before the network runs.",
    fails=Compiler.NO_INTERPRETER,
    warns=Compiler.ALL,
    messages=(
        r"self\.(_phase|requires_grad|to_float_fp16|_func_graph_flags|_cell_init_args)\b",
        "'_func_graph_flags'|'_set_mixed_precision_type_recursive'",
        r"'mindspore\.context\._get_mode' is not supported",
    ),
)
