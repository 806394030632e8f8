"""Statements as an outline of branches and loops, in which a jump can be turned into structured code."""

import ast
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from itertools import takewhile

from ..analysis.control import always_leaves, names_bound
from ..analysis.proof import Proof
from ..analysis.values import Kind
from ..errors import Refusal
from ..graph.framework import INTEGER_DTYPES
from ..graph.scopes import statements
from .editor import Rewrite
from .pieces import Block, Changes, Expression, Hole, Statement


@dataclass(frozen=True)
class Jump:
    """Go to the end of the region with this label."""

    label: str


@dataclass(frozen=True)
class Leave:
    """Statements after which control never goes on, such as a `return`."""

    block: Block


@dataclass(frozen=True)
class Branch:
    test: Expression
    negation: Expression
    body: list["Part"]
    orelse: list["Part"] = field(default_factory=list)
    # Gives a statement the comments of the author's `if`.
    comment: Callable[[Block], Block] = list
    # Whether the test may go where neither side does anything.
    is_pure: bool = False


@dataclass(frozen=True)
class Repeat:
    """`for target in source`, or `while source` where there is no target."""

    target: Hole
    source: Hole
    body: list["Part"]
    comment: Callable[[Block], Block] = list


Part = Statement | Jump | Leave | Branch | Repeat
Expansions = Callable[[ast.stmt], Sequence[Part] | None]


def outline(
    rewrite: Rewrite, body: Sequence[ast.stmt], expand: Expansions, changes: Changes | None = None
) -> list[Part]:
    """Statements with their comments. `expand` may give other parts for a statement, at any depth."""
    expanded = cache(expand)

    def convert(block: Sequence[ast.stmt]) -> list[Part]:
        parts: list[Part] = []
        for statement in block:
            parts += (own := parts_of(statement))
            if leaves(own):
                break
        return parts

    def parts_of(statement: ast.stmt) -> list[Part]:
        if (parts := expanded(statement)) is not None:
            return commented(rewrite, parts, statement)
        if all(expanded(inner) is None for inner in statements([statement])):
            return _copied(rewrite, statement, changes)
        comment = partial(rewrite.commented, original=statement)
        match statement:
            case ast.If(test, inner, orelse):
                return [replace(branch(rewrite, test, convert(inner), convert(orelse), changes), comment=comment)]
            case ast.While(test, inner, []):
                return [Repeat(None, rewrite.copy(test, changes), convert(inner), comment)]
            case ast.For(target, source, inner, []):
                return [Repeat(rewrite.copy(target, changes), rewrite.copy(source, changes), convert(inner), comment)]
        raise Refusal(f"it would have to rebuild the statement on line {statement.lineno}")

    return convert(body)


def _copied(rewrite: Rewrite, statement: ast.stmt, changes: Changes | None) -> list[Part]:
    """A copy starts at the statement's first comment. The blank lines above that belong to it here."""
    block, notes = rewrite.block(statement, changes), rewrite.notes(statement)
    kept = len(list(takewhile(lambda each: each.is_note, block)))
    block = [*notes[: max(len(notes) - kept, 0)], *block]
    return [Leave(block)] if always_leaves([statement]) else [*block]


def commented(rewrite: Rewrite, parts: Sequence[Part], original: ast.stmt) -> list[Part]:
    """Parts with the comments of the statement that they stand for."""
    match parts:
        case [Statement() as first, *rest] if not first.is_note:
            return [*rewrite.commented([first], original), *rest]
        case [Leave(block), *rest]:
            return [Leave(rewrite.commented(block, original)), *rest]
    return [*rewrite.commented([], original), *parts]


def branch(
    rewrite: Rewrite, test: ast.expr, body: Sequence[Part], orelse: Sequence[Part] = (), changes: Changes | None = None
) -> Branch:
    """A branch on one of the author's tests."""
    negation = rewrite.negation(test, changes, ordered=compares_integers(rewrite.code, test))
    is_pure = rewrite.code.is_pure(test) and not names_bound(test)
    return Branch(rewrite.copy(test, changes), negation, [*body], [*orelse], is_pure=is_pure)


def is_integer(code: Proof, node: ast.expr) -> bool:
    """Whether an expression is proved to be an int or a Tensor of an integer dtype."""
    found = code.proved(node)
    return found.are(Kind.INT, Kind.TENSOR) and all(v.kind is Kind.INT or v.dtype in INTEGER_DTYPES for v in found)


def compares_integers(code: Proof, test: ast.expr) -> bool:
    return isinstance(test, ast.Compare) and all(is_integer(code, side) for side in (test.left, *test.comparators))


def leaves(parts: Sequence[Part]) -> bool:
    """Whether control never runs off the end of some parts."""
    return any(
        isinstance(part, Jump | Leave) or (isinstance(part, Branch) and leaves(part.body) and leaves(part.orelse))
        for part in parts
    )


def holds(parts: Sequence[Part], jump: Jump) -> bool:
    return any(part == jump or holds(_inside(part), jump) for part in parts)


def _inside(part: Part) -> list[Part]:
    if isinstance(part, Branch):
        return part.body + part.orelse
    return part.body if isinstance(part, Repeat) else []


def land(rewrite: Rewrite, parts: Sequence[Part], jump: Jump) -> list[Part]:
    """Remove the jumps to the end of these parts. Where nesting and `break` do not suffice, the label names a flag."""
    flags: list[str] = []

    def flag() -> str:
        if not flags:
            flags.append(rewrite.fresh(jump.label))
        return flags[0]

    def raised() -> list[Part]:
        return [*rewrite.statements("$flag = True", flag=flag())]

    def on_flag(body: list[Part], orelse: list[Part]) -> Branch:
        return Branch(rewrite.copy(flag()), rewrite.expression("not $flag", flag=flag()), body, orelse)

    def lower(block: Sequence[Part], is_last: bool) -> list[Part]:
        """`is_last` says that nothing follows the block in the region, so that running off its end is the jump."""
        index = next((index for index, part in enumerate(block) if holds([part], jump)), None)
        if index is None:
            return [*block]
        before, part, rest = block[:index], block[index], block[index + 1 :]
        if isinstance(part, Branch) and (not rest or leaves(part.body) or leaves(part.orelse)):
            body, orelse = (side if leaves(side) else [*side, *rest] for side in (part.body, part.orelse))
            return [*before, replace(part, body=lower(body, is_last), orelse=lower(orelse, is_last))]
        if isinstance(part, Branch):
            part = replace(part, body=lower(part.body, False), orelse=lower(part.orelse, False))
        elif isinstance(part, Repeat):
            part = replace(part, body=with_breaks(part.body, flagged=bool(rest) or not is_last))
        else:
            return [*before] if is_last else [*before, *raised()]
        return [*before, part, on_flag([], lower(rest, is_last))] if rest else [*before, part]

    def with_breaks(block: list[Part], flagged: bool) -> list[Part]:
        stop = Leave(rewrite.statements("break"))
        result: list[Part] = []
        for part in block:
            if part == jump:
                return [*result, *raised(), stop] if flagged else [*result, stop]
            if isinstance(part, Branch):
                body, orelse = with_breaks(part.body, flagged), with_breaks(part.orelse, flagged)
                result.append(replace(part, body=body, orelse=orelse))
            elif isinstance(part, Repeat) and holds([part], jump):
                result += [replace(part, body=with_breaks(part.body, flagged=True)), on_flag([stop], [])]
            else:
                result.append(part)
        return result

    lowered = lower(parts, is_last=True)
    return [*rewrite.statements("$flag = False", flag=flag()), *lowered] if flags else lowered


def render(rewrite: Rewrite, parts: Sequence[Part]) -> Block:
    """An outline whose jumps have landed, as statements."""
    return [statement for part in parts for statement in _rendered(rewrite, part)]


def _rendered(rewrite: Rewrite, part: Part) -> Iterator[Statement]:
    match part:
        case Statement():
            yield part
        case Leave(block):
            yield from block
        case Repeat(target, source, body, comment):
            header = "while $source:" if target is None else "for $target in $source:"
            loop = rewrite.statements(header + "\n    $body", target=target, source=source, body=render(rewrite, body))
            yield from comment(loop)
        case Branch():
            yield from part.comment(_conditional(rewrite, part))
        case Jump():
            raise ValueError("a jump must land before it is rendered")


def _conditional(rewrite: Rewrite, part: Branch) -> Block:
    test, body, orelse = part.test, render(rewrite, part.body), render(rewrite, part.orelse)
    if _is_idle(body) and not _is_idle(orelse):
        # The comments speak of the case that is now passed over, so they stand outside.
        return body + rewrite.statements("if $test:\n    $body", test=part.negation, body=orelse)
    if _is_idle(body) and part.is_pure:
        return body + orelse
    if _is_idle(orelse):
        return rewrite.statements("if $test:\n    $body", test=test, body=body) + orelse
    return rewrite.statements("if $test:\n    $body\nelse:\n    $orelse", test=test, body=body, orelse=orelse)


def _is_idle(block: Block) -> bool:
    return all(statement.is_note for statement in block)
