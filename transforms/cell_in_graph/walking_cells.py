"""Graph code asks a Cell for its children."""

import ast
from collections.abc import Iterator

from msfix.analysis.survey import Survey
from msfix.compilers import Compiler
from msfix.rule import Pattern, Problem

from .methods import cell_method

_FAILS = {"cells_and_names": Compiler.ALL, "name_cells": Compiler.OLD, "cells": Compiler.OLD}


def check(call: ast.Call, code: Survey) -> Iterator[Problem]:
    if method := cell_method(code, call, _FAILS):
        yield Problem(call, f"Graph mode does not support `{method}`.", fails=_FAILS[method])


PATTERN = Pattern(
    triggers=(ast.Call,),
    check=check,
    advice="Walk the children in `__init__`, and keep those that the graph calls in a plain tuple on `self`.",
    messages=("Unsupported expression 'Yield'", "it can't be a operator", r"call class 'collections\.OrderedDict'"),
)
