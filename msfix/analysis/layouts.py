"""A Tensor's shape and dtype, in terms of other values where they are not known outright.

Each is a set of terms, and stands for what elementwise arithmetic on all of them would give. So `x * self.gain` has
the terms of both operands, and `a <= b` says that `a` changes neither the shape nor the dtype of `b`.
"""

import ast
from dataclasses import dataclass
from itertools import zip_longest
from typing import NamedTuple

from ..graph.framework import FLOAT_DTYPES
from .values import Kind

# Of two of these, arithmetic gives the later one on every version.
_WIDENING = ("bool_", "int8", "int16", "int32", "int64", "float16", "float32", "float64")


class Sizes(NamedTuple):
    """A shape that is known."""

    sizes: tuple[int, ...]


class Source(NamedTuple):
    """Whatever a parameter, a call or an attribute has. An attribute is known by its function and its text."""

    origin: ast.AST | tuple[ast.AST, str]
    is_numeric: bool = False


class Merge(NamedTuple):
    """Whatever a variable has where paths meet: after a statement, or as each round of a loop starts."""

    statement: ast.stmt
    name: str
    is_round: bool = False


@dataclass(frozen=True)
class Row:
    """A shape without its first axis."""

    shape: "Terms"


@dataclass(frozen=True)
class Promoted:
    """What a dtype becomes beside a Python int or float, or in a sum, which is None. Floats stay as they are."""

    dtype: "Terms"
    by: Kind | None


Term = Source | Merge | Row | Promoted | str | Sizes
Terms = frozenset[Term]


@dataclass(frozen=True)
class Layout:
    """A Python number has only its kind, and a Tensor without axes has no terms in its shape."""

    shape: Terms = frozenset()
    dtype: Terms = frozenset()
    number: Kind | None = None

    def __or__(self, other: "Layout") -> "Layout":
        if self.number and other.number:
            return self if self.number is Kind.FLOAT else other
        if self.number:
            return other.promoted(self.number)
        if other.number:
            return self.promoted(other.number)
        return Layout(_broadcast(self.shape | other.shape), _widest(self.dtype | other.dtype))

    def __le__(self, other: "Layout") -> bool:
        return self | other == other

    @property
    def terms(self) -> Terms:
        return self.shape | self.dtype

    @property
    def origins(self) -> list[ast.AST]:
        """The parameters, expressions and statements that may give it other terms each time that they run."""
        found, terms = list[ast.AST](), list(self.terms)
        for term in terms:
            match term:
                case Source(ast.AST() as origin) | Merge(origin):
                    found.append(origin)
                case Row(inner) | Promoted(inner):
                    terms += inner
        return found

    @property
    def of_shape(self) -> "Layout":
        return Layout(shape=self.shape)

    @property
    def of_dtype(self) -> "Layout":
        return Layout(dtype=self.dtype)

    @property
    def known_dtype(self) -> str:
        match [*self.dtype]:
            case [str(name)]:
                return name
        return ""

    @property
    def has_known_shape(self) -> bool:
        return all(isinstance(term, Sizes) for term in self.shape)

    @property
    def is_float(self) -> bool:
        return any(term.by is Kind.FLOAT if isinstance(term, Promoted) else term in FLOAT_DTYPES for term in self.dtype)

    @property
    def is_numeric(self) -> bool:
        """Whether it is no mask of bools."""
        return any(map(_is_numeric, self.dtype))

    @property
    def unpromoted(self) -> "Layout":
        return Layout(self.shape, frozenset(term for term in self.dtype if not isinstance(term, Promoted)))

    @property
    def row(self) -> "Layout":
        match [*self.shape]:
            case [Sizes(sizes)]:
                return Layout(known(sizes[1:]).shape, self.dtype)
        return Layout(frozenset([Row(self.shape)]), self.dtype)

    def promoted(self, by: Kind | None) -> "Layout":
        """The result of arithmetic with a Python number of some kind, or with None that of a sum."""
        if self.is_float or (by is Kind.INT and self.is_numeric) or (not by and self.known_dtype == "int64"):
            return self
        if by and self.known_dtype:
            return Layout(self.shape, frozenset(["float32" if by is Kind.FLOAT else "int64"]))
        # Integers of any width become the same float.
        kept = self.unpromoted.dtype if by is Kind.FLOAT else self.dtype
        return Layout(self.shape, kept | {Promoted(self.unpromoted.dtype, by)})


def known(sizes: tuple[int, ...] = (), dtype: str = "") -> Layout:
    return Layout(frozenset([Sizes(sizes)] if sizes else []), frozenset([dtype] if dtype else []))


def _is_numeric(term: Term) -> bool:
    if isinstance(term, Source):
        return term.is_numeric
    return isinstance(term, Promoted | str) and term != "bool_"


def _broadcast(terms: Terms) -> Terms:
    shapes = [term for term in terms if isinstance(term, Sizes)]
    columns = zip_longest(*(reversed(each.sizes) for each in shapes), fillvalue=1)
    sizes = tuple(next((size for size in column if size != 1), 1) for column in columns)[::-1]
    return terms.difference(shapes) | known(sizes).shape


def _widest(terms: Terms) -> Terms:
    present = [name for name in _WIDENING if name in terms]
    narrower: set[Term] = set(present[:-1])
    if FLOAT_DTYPES.intersection(present):
        sums = (term for term in terms if isinstance(term, Promoted) and term.by is not Kind.FLOAT)
        narrower |= {term for term in sums if Layout(dtype=term.dtype).known_dtype}
    return terms - narrower
