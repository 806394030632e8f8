"""Tensors that stand for Python numbers, written from what is at hand and without computing anything twice."""

import ast
from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import zip_longest
from operator import or_
from typing import NamedTuple

from ..analysis.control import loops_around, names_read, number, position, within
from ..analysis.evidence import Evidence
from ..analysis.flow import name_of
from ..analysis.layouts import Layout, Merge, known
from ..analysis.loops import carried
from ..analysis.proof import Proof
from ..analysis.shapes import always_exists, is_fixed_name, shapes
from ..analysis.stand_ins import Doubts, StandIn
from ..analysis.values import NUMBERS, Kind, Values, fact
from ..errors import Refusal
from ..graph.scopes import Binding
from .editor import Rewrite
from .pieces import Expression, Hole

Partner = ast.expr | Binding
# A finding names no more assumptions than this.
MAX_CLAUSES = 3
_WHOLE = "$handle"


class Handle(NamedTuple):
    """A variable or an attribute whose shape and dtype can be read at some statement."""

    node: ast.expr
    layout: Layout
    values: Values


class Part(NamedTuple):
    """A shape, a dtype or both, as a template that reads them from a handle."""

    template: str
    layout: Layout
    handle: Handle | None = None


def constant(rewrite: Rewrite, value: Hole, dtype: str, origin: ast.expr | None = None) -> Expression:
    """A number as a Tensor of a fixed dtype. `origin` is the author's code in it, if `value` is not that itself."""
    written = origin or value
    # 1.9 takes no variable in `Tensor(...)` that is not a constant itself.
    is_fixed = not isinstance(written, ast.expr) or _is_constant(rewrite.code, written)
    template = "mindspore.Tensor($value, $dtype)" if is_fixed else "mindspore.ops.cast($value, $dtype)"
    return rewrite.expression(template, value=value, dtype=rewrite.spell(f"mindspore.{dtype}"))


def _is_constant(code: Proof, node: ast.expr) -> bool:
    """Whether an expression reads no variable but `self`, or is a variable that one literal gives its value."""
    match code.flow.reaching(node):
        case [binding]:
            return number(binding.value) is not None
    return names_read(node) & code.scope.bindings.keys() <= {code.function.receiver}


def zeros_for(rewrite: Rewrite, partners: Sequence[Partner], at: ast.stmt) -> Expression:
    """Zeros with the shape and dtype of some values, to be evaluated just before a statement."""
    seed = Seed(rewrite, partners, at)
    return when_tensors(rewrite, seed.unproved, seed.filled(0), 0)


def handles(code: Proof, partners: Sequence[Partner], at: ast.stmt) -> list[Handle]:
    """What the partners are made from and is at hand before a statement, the nearest first."""
    state, found = shapes(code).before(at), {}
    for node in _ingredients(code, partners, at):
        if is_fixed_name(code, node) and code.proved(node).is_tensor and always_exists(code, node):
            found[ast.unparse(node)] = Handle(node, shapes(code).of(node), code.likely(node))
        elif isinstance(node, ast.Name) and node.id in state and node.id not in found:
            values = code.likely_held(code.flow.before(at, node.id))
            if code.flow.is_local(node) and code.flow.is_bound_before(at, node.id) and values.may_be(Kind.TENSOR):
                found[node.id] = Handle(node, state[node.id], values)
    return list(found.values())


def _ingredients(code: Proof, partners: Sequence[Partner], at: ast.stmt) -> Iterator[ast.expr]:
    pending, seen = list(partners), set(partners)
    for partner in pending:
        whole = (partner.value or partner.statement) if isinstance(partner, Binding) else partner
        if not isinstance(whole, ast.expr | ast.Assign | ast.AugAssign):
            continue
        for node in sorted(within(whole, ast.expr), key=position):
            if isinstance(node, ast.Name | ast.Attribute):
                yield node
            bindings = (each for each in code.flow.reaching(node) if each not in seen)
            later = [each for each in bindings if position(each.node) >= position(at)]
            seen.update(later)
            pending += later


def when_tensors(rewrite: Rewrite, names: Sequence[Hole], tensor: Expression, value: Hole) -> Expression:
    """A Tensor only where some values are Tensors too. Callers that pass numbers then keep the number."""
    tests = [rewrite.expression("isinstance($name, mindspore.Tensor)", name=name) for name in names]
    if not tests:
        return tensor
    test = rewrite.joined(ast.And(), tests)
    return rewrite.expression("$tensor if $test else $value", tensor=tensor, test=test, value=value)


class Seed:
    """A way to write a Tensor with the layout of some partners."""

    def __init__(self, rewrite: Rewrite, partners: Sequence[Partner], at: ast.stmt) -> None:
        self.rewrite, self.code, self.at = rewrite, rewrite.code, at
        # Each `a += b` that would change the new Tensor in place. `standing_for` finds them.
        self.updates: list[ast.AugAssign] = []
        at_hand = [each for each in handles(self.code, partners, at) if not _is_seeded_itself(each)]
        self.wanted = _common_layout(self.code, partners, at_hand)
        self.parts = _covering(list(self._parts(at_hand)), self.wanted.unpromoted)
        if not self.parts:
            first = partners[0]
            shown = self.code.quote((first.value or first.statement) if isinstance(first, Binding) else first)
            raise Refusal(f"the shape and dtype of {shown} are not known without computing it")
        self.layout: Layout = reduce(or_, (part.layout for part in self.parts))
        # What integers sum to depends on the version, so only a sum has that dtype on all of them.
        self.is_sum = bool(self.layout.known_dtype) and self.layout.promoted(None).dtype == self.wanted.dtype
        self.is_sum &= not self.layout.shape and self.layout.dtype != self.wanted.dtype
        used = dict.fromkeys(part.handle for part in self.parts if part.handle)
        self.unproved = [each.node for each in used if not self._is_tensor(each)]
        for basis in sorted(shapes(self.code).observed):
            self.code.rely_on(basis)

    def _is_tensor(self, handle: Handle) -> bool:
        found = fact(handle.values, Evidence.OBSERVED)
        self.code.rely_on(found.basis)
        return found.is_tensor

    def _parts(self, at_hand: list[Handle]) -> Iterator[Part]:
        """All that could serve, the neatest first."""
        fitting = [each for each in at_hand if each.layout.unpromoted.dtype <= self.wanted.dtype]
        yield from (Part(_WHOLE, each.layout, each) for each in fitting)
        yield from (Part("$handle.dtype", each.layout.of_dtype, each) for each in fitting)
        if dtype := self.wanted.unpromoted.known_dtype:
            yield Part(f"mindspore.{dtype}", known(dtype=dtype))
        yield from (Part("$handle.shape", each.layout.of_shape, each) for each in at_hand)
        yield from (Part("$handle.shape[1:]", each.layout.row.of_shape, each) for each in at_hand if each.layout.shape)

    def standing_for(self, value: ast.expr | str, held: Values, uses: Sequence[ast.expr]) -> Expression:
        """A number as a Tensor. The fix is safe only if none of its uses can tell.

        It is zeros or ones where no use minds that they have only the partner's dtype, and else a multiple of ones.
        """
        kind, size = Kind.FLOAT if held.may_be(Kind.FLOAT) else Kind.INT, held.constant
        layout = self.wanted if self.is_sum else self.layout
        scaled = layout.promoted(kind)
        is_plain = isinstance(value, ast.expr) and number(value) in (0, 1)
        if self.wanted.known_dtype and scaled.dtype != self.wanted.dtype:
            if not is_plain:
                raise Refusal(f"{self.wanted.known_dtype} cannot hold {kind.noun}")
            scaled = layout
        doubts = Doubts(self.code, uses, StandIn(kind, size, layout if is_plain else scaled))
        if is_plain and doubts.clauses:
            other = Doubts(self.code, uses, StandIn(kind, size, scaled))
            if not other.clauses:
                doubts, is_plain = other, False
        self.updates = [each for each in self.code.nodes(ast.AugAssign) if doubts.route.states(each.target)]
        if self._outlives_its_layout(doubts, uses):
            doubts.clauses.append("its partner has the same shape and dtype every time")
        for clause in doubts.clauses[:MAX_CLAUSES]:
            self.code.assume(f"This assumes that {clause}.")
        return when_tensors(self.rewrite, self.unproved, self.filled(int(size or 0) if is_plain else value), value)

    def _outlives_its_layout(self, doubts: Doubts, uses: Sequence[ast.expr]) -> bool:
        """Whether the Tensor gets into a later round or call, where the same code may stand for another layout."""
        scope, origins = self.code.scope, self.layout.origins
        holders = [binding for binding in doubts.route.bindings if binding.scope is scope]
        if origins and any(isinstance(binding.node, ast.arg) for binding in holders):
            return True
        names = names_read(uses) | set(map(name_of, holders))
        return any(
            any(scope.contains(loop, origin) for origin in origins) and names & carried(self.code, loop).keys()
            for loop in loops_around(scope, self.at)
        )

    def filled(self, value: ast.expr | str | int) -> Expression:
        match self.parts:
            case [Part(_, layout, None)] if not self.is_sum:
                written = ast.Name(value, ast.Load()) if isinstance(value, str) else value
                return constant(self.rewrite, written, layout.known_dtype)
        first = self._terms("zeros" if value == 0 else "ones")[0]
        if not isinstance(value, int):
            first = self.rewrite.operation(value, ast.Mult(), first)
        total = self.rewrite.joined(ast.Add(), [first, *self._terms("zeros")[1:]])
        return self.rewrite.expression("$total.sum()", total=total) if self.is_sum else total

    def _terms(self, filling: str) -> list[Expression]:
        """One Tensor for each whole handle, and one for each other shape with a dtype."""
        build = self.rewrite.expression
        wholes = [part.handle.node for part in self.parts if part.handle and part.template == _WHOLE]
        terms = [build(f"mindspore.ops.{filling}_like($handle)", handle=each) for each in wholes]
        sizes, dtypes = list[Expression](), list[Expression]()
        for template, layout, handle in self.parts:
            if template != _WHOLE:
                (dtypes if layout.dtype else sizes).append(build(template, handle=handle and handle.node))
        for shape, dtype in zip_longest(sizes, dtypes):
            dtype = dtype or next(iter(dtypes), None) or build("$handle.dtype", handle=wholes[0])
            terms.append(build(f"mindspore.ops.{filling}($shape, $dtype)", shape=shape or build("()"), dtype=dtype))
        return terms


def _is_seeded_itself(handle: Handle) -> bool:
    """Whether a variable is a number on some of the paths that lead here."""
    return handle.values.may_be(*NUMBERS) and any(isinstance(term, Merge) for term in handle.layout.dtype)


def _common_layout(code: Proof, partners: Sequence[Partner], at_hand: list[Handle]) -> Layout:
    found = shapes(code)
    terms = frozenset(term for each in at_hand for term in each.layout.terms)
    layouts = [found.expected(layout, terms) for layout in map(found.of, partners) if not layout.number]
    layouts = [layout for layout in layouts if layout.dtype]
    sizes = {each.shape for each in layouts if each.has_known_shape}
    if not layouts or len({each.known_dtype for each in layouts} - {""}) > 1 or len(sizes) > 1:
        raise Refusal("the Tensors that it must join do not have one shape and dtype")
    return reduce(or_, layouts)


def _covering(parts: list[Part], wanted: Layout) -> list[Part]:
    """The earliest parts that together have a layout, or none if they cannot."""

    def covers(chosen: list[Part]) -> bool:
        return wanted <= reduce(or_, (part.layout for part in chosen), Layout())

    chosen = [part for part in parts if part.layout.unpromoted <= wanted]
    for part in reversed(chosen):
        if covers(others := [each for each in chosen if each is not part]):
            chosen = others
    return chosen if covers(chosen) else []
