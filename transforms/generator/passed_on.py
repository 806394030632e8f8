"""A generator is handed to code that takes its values in a way that no other pattern follows."""

import ast
from collections.abc import Iterator
from functools import partial

from msfix.analysis.survey import Survey
from msfix.errors import Refusal
from msfix.graph.scopes import Function
from msfix.rewrite.editor import Rewrite
from msfix.rule import Pattern, Problem

from .streams import MESSAGES, problem, references


def check(function: Function, code: Survey) -> Iterator[Problem]:
    for reference, generator in references(code):
        yield problem(code, reference, generator, partial(refuse, reference))


def refuse(reference: ast.expr, rewrite: Rewrite) -> None:
    if not rewrite.code.call_of(reference):
        raise Refusal("the generator is passed on, not called here")
    raise Refusal("its values are not taken by one loop, comprehension, unpacking or builtin such as `list`")


PATTERN = Pattern(
    triggers=(Function,),
    check=check,
    advice="Have the function return a list of its values, or write its loop where they are used.",
    messages=MESSAGES,
)
