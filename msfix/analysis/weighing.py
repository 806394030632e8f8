"""Where the source leaves a value open: what is assumed in its place, and how better evidence overrules that."""

from collections.abc import Iterable

from ..graph.framework import FLOAT_DTYPES
from .annotations import spelled
from .evidence import PROVED, Basis, Evidence, assumed
from .observed import RESULT, Seen
from .values import NOTHING, TENSOR, UNKNOWN, Kind, Value, Values, join


def with_unreadable(name: str, shown: Values, default: Values, is_input: bool) -> list[Value]:
    """What the callers in sight pass. An argument that cannot be read stays unknown, except as a network's input."""
    if not shown.may_be(Kind.UNKNOWN) or not is_input or _without_none(default):
        return list(shown)
    return [*(value for value in shown if value.kind is not Kind.UNKNOWN), *_as_input(name)]


def from_unseen_callers(name: str, shown: Values, default: Values, is_input: bool) -> list[Value]:
    """What callers out of sight are assumed to pass: the same as those in sight, or the default, or a Tensor."""
    if known := Values(value for value in _without_none(shown) if value.kind is not Kind.UNKNOWN):
        return _guess(name, known, f"every caller passes {_nouns(known)} for `{name}`, like those in sight")
    if _without_none(default):
        return _guess(name, default, f"`{name}` keeps its default")
    optional = _guess(name, default, f"`{name}` may be left out")
    return [*optional, *(_as_input(name) if is_input else UNKNOWN)]


def _as_input(name: str) -> list[Value]:
    return _guess(name, TENSOR, f"`{name}` is a Tensor")


def _guess(name: str, values: Values, claim: str) -> list[Value]:
    annotation = spelled(values)
    basis = assumed(claim, f"{name}: {annotation}" if annotation else "")
    # No annotation settles a constant or a shape.
    return list(_rebased(values, basis, assumed(claim)))


def _rebased(values: Values, basis: Basis, detail_basis: Basis) -> Values:
    """Values whose items are a guess too, so that proof of a container proves nothing of what it holds."""
    return Values(
        value._replace(
            basis=basis,
            detail_basis=detail_basis,
            items=value.items and _rebased(value.items, basis, detail_basis),
            parts=value.parts and tuple(_rebased(part, basis, detail_basis) for part in value.parts),
        )
        for value in values
    )


def without_float_dtype(values: Iterable[Value]) -> Values:
    return join(
        [value._replace(dtype="") if value.kind is Kind.TENSOR and value.dtype in FLOAT_DTYPES else value]
        for value in values
    )


def _without_none(values: Values) -> Values:
    return Values(value for value in values if value.kind is not Kind.NONE)


def _nouns(values: Iterable[Value | Seen]) -> str:
    kinds = {value.kind for value in values}
    return " or ".join(kind.noun for kind in Kind if kind in kinds)


def observed(name: str, seen: frozenset[Seen]) -> Values:
    subject = "the result" if name == RESULT else f"`{name}`"
    return _seen(seen, Basis(Evidence.OBSERVED, f"{subject} is {_nouns(seen)}"))


def _seen(seen: frozenset[Seen], basis: Basis) -> Values:
    return join(
        [
            Value(
                each.kind,
                dtype=each.dtype,
                shape=None if each.rank is None else (None,) * each.rank,
                items=_seen(each.items, basis) if each.items else None,
            ).resting_on(basis)
        ]
        for each in seen
    )


def confirmed(values: Iterable[Value], allowed: Values) -> Values:
    """Values in the light of an annotation, a run or a use, which says that they are among those `allowed`.

    It replaces what was unknown or assumed. What the code proves stays, even if that is something else.
    """
    if not allowed.is_known:
        return join([values])
    found: list[Value] = []
    in_doubt: list[Value] = []
    for value in values:
        alike = [each for each in allowed if each.kind is value.kind]
        found += [_strengthened(value, each) for each in alike]
        if value.kind is Kind.UNKNOWN or value.basis.evidence < allowed.basis.evidence:
            in_doubt.append(value)
        elif not alike:
            found.append(value)
    kinds = {value.kind for value in in_doubt}
    # A guess at the details may stand for its own kind. Any other that is allowed may come too.
    others = (each for each in allowed if Kind.UNKNOWN in kinds or each.kind not in kinds)
    return join([found, others if in_doubt else ()])


def _strengthened(value: Value, known: Value) -> Value:
    value = value._replace(basis=max(value.basis, known.basis), type=value.type or known.type)
    if known.items is not None and known.items.is_known and not _is_proved(value.items):
        value = value._replace(items=confirmed(value.items or UNKNOWN, known.items), parts=known.parts, keys=())
    elif known.items is not None and value.items == NOTHING and value.detail_basis != PROVED:
        # That it is empty is only a guess.
        value = value._replace(items=known.items, parts=None)
    is_complete = value.dtype and value.shape is not None and value.detail_basis == PROVED
    if (known.dtype or known.shape is not None) and not is_complete:
        value = value._replace(dtype=known.dtype, shape=known.shape, detail_basis=known.detail_basis)
    return value


def _is_proved(values: Values | None) -> bool:
    return values is not None and (not values or (values.is_known and values.basis == PROVED))
