"""A Primitive takes its inputs by position."""

import ast
from collections.abc import Iterator
from functools import partial

from msfix.analysis.code import Code
from msfix.analysis.effects import is_pure
from msfix.compilers import Compiler
from msfix.errors import Refusal
from msfix.graph.names import made_by
from msfix.rewrite.legacy.editor import Rewrite
from msfix.rule import Problem, Rule

# The position of each input whose name says where it goes. Gather's axis comes third.
_POSITIONS = {
    **dict.fromkeys(("x", "input", "input_x", "input_params", "params"), 0),
    **dict.fromkeys(("y", "other", "axis", "shape", "input_shape", "input_perm", "perm", "multiples", "dims"), 1),
    **dict.fromkeys(("dtype", "type", "indices", "input_indices", "k"), 1),
}
_NOT_PRIMITIVES = {"GradOperation", "HyperMap", "Map", "MultitypeFuncGraph", "Partial"}


def check(code: Code) -> Iterator[Problem]:
    for call in code.nodes(ast.Call):
        if any(keyword.arg for keyword in call.keywords):
            package, _, name = made_by(code.resolve(call.func)[0]).rpartition(".")
            if package == "mindspore.ops" and name[:1].isupper() and name not in _NOT_PRIMITIVES:
                message = f"This version does not pass a keyword argument to a Primitive such as {name}."
                yield Problem(call, message, partial(fix, call, name))


def fix(call: ast.Call, primitive: str, rewrite: Rewrite) -> None:
    positions = _POSITIONS | ({"axis": 2} if primitive == "Gather" else {})
    placed = {positions.get(keyword.arg or "", -1): keyword for keyword in call.keywords}
    wanted = range(len(call.args), len(call.args) + len(call.keywords))
    if sorted(placed) != list(wanted) or any(isinstance(each, ast.Starred) for each in call.args):
        raise Refusal(f"msfix does not know the order of {primitive}'s inputs")
    if list(placed) != list(wanted) and not is_pure(rewrite.code, *call.keywords):
        raise Refusal("its arguments would be evaluated in another order")
    for keyword, position in zip(call.keywords, wanted, strict=True):
        rewrite.edit(*rewrite.source.span(keyword), rewrite.text(placed[position].value))


RULE = Rule(
    name="primitive-keyword",
    summary="a keyword argument to a Primitive",
    explanation="Old compilers pass a Primitive's inputs by position only. Keywords are fine when it is built.",
    advice="Pass the inputs by position, in the order of the operator's documentation.",
    symptom="Only supported positional parameter type for python primitive, but got keyword parameter type.",
    messages=("parameter type for python primitive",),
    check=check,
    fails=Compiler.OLD,
)
