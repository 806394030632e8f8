"""Graph code sets an attribute of a Cell that it has built."""

import ast
from collections.abc import Iterator

from msfix.analysis.survey import Survey
from msfix.compilers import Compiler
from msfix.rule import Pattern, Problem


def check(store: ast.Attribute, code: Survey) -> Iterator[Problem]:
    match store:
        case ast.Attribute(ast.Name(name) as owner, _, ast.Store()):
            if code.is_cell(owner) and not code.own_attribute(store):
                # The interpreter can reach a Cell that was built outside.
                fails = Compiler.ALL if code.flow.is_local(owner) else Compiler.NO_INTERPRETER
                yield Problem(store, f"Graph code cannot set an attribute of the Cell `{name}`.", fails=fails)


PATTERN = Pattern(
    triggers=(ast.Attribute,),
    check=check,
    advice="Build and configure the Cell in `__init__`, or pass the value to its `construct`.",
    messages=(r"object has no attribute '(?P<name>\w+)'", "Only support assign to attribute of self"),
)
