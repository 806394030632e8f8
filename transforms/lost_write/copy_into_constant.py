"""`buffer.copy_(x)`, where the buffer is a constant of the graph, which the compiler may go on using as it was."""

import ast
from collections.abc import Iterator

from msfix.analysis.aliases import access_path
from msfix.analysis.interpreter import is_computed
from msfix.analysis.survey import Survey
from msfix.compilers import Compiler, since
from msfix.rule import Pattern, Problem


def check(call: ast.Call, code: Survey) -> Iterator[Problem]:
    match call.func:
        case ast.Attribute(target, "copy_") if isinstance(name := access_path(target)[0], ast.Name):
            if code.flow.is_local(name) and code.likely(name).is_tensor and not is_computed(code, name):
                yield Problem(call, f"`{name.id}` is a constant of the graph, and may silently stay as it was.")


PATTERN = Pattern(
    triggers=(ast.Call,),
    check=check,
    advice="Assign with an index, as in `buffer[...] = x`.",
    fails=Compiler(0),
    warns=since("2.6"),
)
