"""A Primitive takes its inputs by position."""

import ast
from collections.abc import Iterator
from functools import partial

from msfix import catalog
from msfix.analysis.survey import Survey
from msfix.compilers import until
from msfix.errors import Refusal
from msfix.graph.names import made_by
from msfix.rewrite.editor import Rewrite
from msfix.rewrite.keywords import pass_by_position
from msfix.rule import Pattern, Problem, Rule

# It hands its keywords on to a function.
_PARTIAL = "mindspore.ops.Partial"


def check(call: ast.Call, code: Survey) -> Iterator[Problem]:
    if any(keyword.arg for keyword in call.keywords):
        package, _, name = (made := made_by(code.resolve(call.func)[0])).rpartition(".")
        if package == "mindspore.ops" and name[:1].isupper() and made != _PARTIAL and (api := catalog.find(made)):
            message = f"This version does not pass a keyword argument to a Primitive such as {name}."
            yield Problem(call, message, partial(fix, call, api))


def fix(call: ast.Call, primitive: catalog.Api, rewrite: Rewrite) -> None:
    if rewrite.code.require_external(call) != primitive.name:
        raise Refusal(f"{rewrite.code.quote(call.func)} may be another function")
    # The keywords are those of a newer version, since the old ones take none in PyNative mode either.
    pass_by_position(rewrite, call, [each.split() for overloads in primitive.signatures.values() for each in overloads])


PATTERN = Pattern(
    triggers=(ast.Call,),
    check=check,
    advice="Pass the inputs by position, in the order of the operator's documentation.",
    fails=until("2.1"),
    messages=("parameter type for python primitive",),
)
RULE = Rule(
    name="primitive-keyword",
    summary="a keyword argument to a Primitive",
    explanation="Old compilers pass a Primitive's inputs by position only. Keywords are fine when it is built.",
    symptom="Only supported positional parameter type for python primitive, but got keyword parameter type.",
    patterns=(PATTERN,),
)
