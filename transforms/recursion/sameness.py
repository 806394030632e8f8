"""The compiler gives all levels of a recursive function one type. Where they differ, it silently computes wrongly."""

import ast
from collections.abc import Mapping

from msfix.analysis.layouts import Layout, Source, Terms
from msfix.analysis.proof import Proof
from msfix.analysis.shapes import shapes
from msfix.analysis.values import NUMBERS, Kind
from msfix.errors import Refusal
from msfix.rewrite.tail_calls import Moves


def require_same_on_each_level(code: Proof, passed: Mapping[ast.Call, Moves]) -> None:
    """Refuse unless the results and the changing arguments are Tensors, and assume what is not seen of them."""
    results = [leaf for each in code.nodes(ast.Return) if each.value for leaf in _choices(code, each.value)]
    moved = [(name, value) for moves in passed.values() for name, value in moves.items()]
    for value in (*results, *(value for _, value in moved)):
        if code.likely(value).are(*NUMBERS):
            raise Refusal(f"no loop can replace it, and an inner function needs a Tensor for {code.quote(value)}")
    if any(code.likely(call).may_be(Kind.SEQUENCE) and code.likely(call).length is None for call in passed):
        raise Refusal("no loop can replace it, and a result whose length a Tensor decides does not compile")
    found = shapes(code)
    for name, value in moved:
        if found.of(value).unpromoted != found.of(code.function.bindings[name][0]).unpromoted:
            code.assume(f"This assumes that `{name}` has the same shape and dtype on every level.")
    own = frozenset(term for call in passed for term in found.of(call).terms if isinstance(term, Source))
    layouts = [found.expected(found.of(value)).unpromoted for value in results]
    lowest = next((each for each in layouts if not each.terms & own), None)
    if not lowest or any(_given(each, own, lowest) != lowest for each in layouts):
        code.assume("This assumes that the result has the same shape and dtype on every level.")


def _choices(code: Proof, value: ast.expr) -> list[ast.expr]:
    """The sides of a conditional expression, or what each branch has assigned to a variable."""
    if isinstance(value, ast.IfExp):
        return _choices(code, value.body) + _choices(code, value.orelse)
    assigned = [each.value for each in code.flow.reaching(value)] if isinstance(value, ast.Name) else []
    return list(filter(None, assigned)) if len(assigned) > 1 and all(assigned) else [value]


def _given(layout: Layout, own: Terms, lowest: Layout) -> Layout:
    """A result's layout, if the calls that it is made from give that of the lowest level."""
    shape = layout.shape | lowest.shape if layout.shape & own else layout.shape
    dtype = layout.dtype | lowest.dtype if layout.dtype & own else layout.dtype
    return Layout(shape - own, dtype - own) | Layout()
