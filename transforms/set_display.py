"""A set that is only searched becomes a tuple or a list."""

import ast
import re
from collections.abc import Iterator
from functools import partial

from msfix.analysis.proof import Proof
from msfix.analysis.survey import Survey
from msfix.analysis.values import NUMBERS, Kind
from msfix.errors import Refusal
from msfix.graph.framework import DTYPES
from msfix.rewrite.editor import Rewrite
from msfix.rule import Pattern, Problem, Rule

_PLAIN = (*NUMBERS, Kind.BOOL, Kind.STRING, Kind.NONE)
_NUMPY_DTYPE = re.compile(r"(u?int|float|complex|bool)[\d_]*|half|single|double|u?(byte|short|long)|[<>=]?[a-z]\d*")


def check(node: ast.Set | ast.SetComp, code: Survey) -> Iterator[Problem]:
    yield Problem(node, "Graph mode does not support sets.", partial(fix, node))


def fix(node: ast.Set | ast.SetComp, rewrite: Rewrite) -> None:
    code = rewrite.code
    sought = [_sought(code, use) for use in _uses(code, node)]
    items = node.elts if isinstance(node, ast.Set) else [node.elt]
    # A set finds a Tensor by identity, and a tuple by value. But no Tensor equals a word or a dtype.
    if not all(_is_label(code, item) for item in items):
        for each in (*items, *sought):
            code.require(each, *_PLAIN)
    elif any(_may_equal_a_dtype(code, item) for item in items):
        for each in sought:
            if code.proved(each).may_be(Kind.OBJECT):
                code.assume(f"This assumes that {code.quote(each)} is no NumPy dtype, which only a tuple would find.")
    rewrite.replace(node, rewrite.as_sequence(node))


def _uses(code: Proof, node: ast.expr) -> list[ast.expr]:
    """The set itself, or the reads of the variable that holds it."""
    match code.parent(node):
        case ast.Assign([ast.Name(name)]) if name not in code.flow.captured | code.scope.outer_names:
            return [use for each in code.scope.bindings[name] if each.value is node for use in code.flow.uses(each)]
    return [node]


def _sought(code: Proof, use: ast.expr) -> ast.expr:
    match code.parent(use):
        case ast.Compare(item, [ast.In() | ast.NotIn()], [container]) if container is use:
            return item
    raise Refusal("it is used for more than `in`, where order and duplicates would show")


def _is_label(code: Proof, item: ast.expr) -> bool:
    """NumPy's types are none: `np.float32` equals an array's dtype, and yet a set does not find it there."""
    name = code.external(item)
    is_dtype = name.startswith("mindspore.") and name.rpartition(".")[2] in DTYPES
    return is_dtype or code.proved(item).are(Kind.STRING, Kind.NONE)


def _may_equal_a_dtype(code: Proof, label: ast.expr) -> bool:
    """A NumPy dtype equals its name, and float64 equals None."""
    plain = (each for each in code.proved(label) if each.kind in (Kind.STRING, Kind.NONE))
    return any(each.constant is None or _NUMPY_DTYPE.fullmatch(str(each.constant)) for each in plain)


PATTERN = Pattern(
    triggers=(ast.Set, ast.SetComp),
    check=check,
    advice="Use a tuple, or compute the set in `__init__` and keep `tuple(sorted(...))` of it.",
    messages=("Unsupported expression 'Set(Comp)?'",),
)
RULE = Rule(
    name="set-display",
    summary="a set display or comprehension",
    explanation="The compiler has no sets. For a test with `in`, a tuple gives the same answer.",
    symptom="Unsupported expression 'Set'.",
    patterns=(PATTERN,),
)
