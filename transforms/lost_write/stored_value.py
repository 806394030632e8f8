"""A change to a global's or an attribute's value through a variable, which the next call misses."""

import ast
from collections.abc import Iterator

from msfix.analysis.survey import Survey
from msfix.analysis.values import Kind
from msfix.analysis.writes import changed_variable, is_done_by_python, is_in_place, lasting_source
from msfix.compilers import Compiler
from msfix.rule import Pattern, Problem


def check(write: ast.AST, code: Survey) -> Iterator[Problem]:
    name = changed_variable(code, write)
    if not name or not (source := lasting_source(code, name)) or not is_in_place(code, write):
        return
    found = code.likely(name)
    message = f"Graph mode changes only a copy of {code.quote(source)}, so the next call misses this change."
    if found.is_a("Parameter"):
        if source is not name:
            yield Problem(write, message, advice=f"Write through {code.quote(source)} itself.", fails=Compiler.V1_9)
    elif found.may_be(Kind.TENSOR, Kind.SEQUENCE, Kind.DICT):
        is_plain = found.is_known and not any(each.type == "Parameter" for each in found.items | found)
        fails = Compiler.OLD if found.are(Kind.SEQUENCE) and is_done_by_python(write) else Compiler.ALL
        is_certain = is_plain and len(code.flow.reaching(name)) < 2
        yield Problem(write, message, fails=fails, certain=is_certain, warns=Compiler.ALL)


PATTERN = Pattern(
    triggers=(ast.Subscript, ast.Call, ast.AugAssign),
    check=check,
    advice="Keep the state in a Parameter with `requires_grad=False`, or return it and pass it to the next call.",
)
