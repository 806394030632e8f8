"""Statements as an outline of branches and loops, in which a jump can be turned into structured code."""

import ast
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache

from ...analysis.control import always_leaves
from ...errors import Refusal
from ...graph.scopes import blocks, first_line, statements
from . import layout
from .editor import Changes, Rewrite
from .precedence import Level


@dataclass(frozen=True)
class Jump:
    """Go to the end of the region with this label."""

    label: str


@dataclass(frozen=True)
class Leave:
    """Statements after which control never goes on, such as a `return`."""

    text: str


@dataclass(frozen=True)
class Branch:
    test: str
    body: list["Part"]
    orelse: list["Part"] = field(default_factory=list)
    negation: str = ""
    remark: str = ""


@dataclass(frozen=True)
class Repeat:
    header: str
    body: list["Part"]
    remark: str = ""


Part = str | Jump | Leave | Branch | Repeat
Expansions = Callable[[ast.stmt], list[Part] | None]


def outline(
    rewrite: Rewrite,
    body: Sequence[ast.stmt],
    expand: Expansions | None = None,
    changes: Changes | None = None,
    *,
    with_first_notes: bool = True,
) -> list[Part]:
    """Statements with their comments. `expand` may give other parts for a statement, at any depth."""
    expanded = cache(expand or (lambda statement: None))

    def convert(block: Sequence[ast.stmt]) -> Iterator[Part]:
        for statement in block:
            if statement is not body[0] or with_first_notes:
                yield from notes_above(rewrite, statement, statement is not block[0])
            yield from (parts := parts_of(statement))
            if leaves(parts):
                break

    def parts_of(statement: ast.stmt) -> list[Part]:
        if (parts := expanded(statement)) is not None:
            return _with_remark(parts, remark_after(rewrite, statement))
        if all(expanded(inner) is None for inner in statements([statement])):
            text = rewrite.text(statement, changes) + remark_after(rewrite, statement)
            return [Leave(text) if always_leaves([statement]) else text]
        remark = header_remark(rewrite, statement)
        match statement:
            case ast.If(test, inner, orelse):
                negation = rewrite.negation(test, changes)
                return [Branch(rewrite.text(test, changes), [*convert(inner)], [*convert(orelse)], negation, remark)]
            case ast.While(test, inner, []):
                return [Repeat(f"while {rewrite.text(test, changes)}", [*convert(inner)], remark)]
            case ast.For(target, source, inner, []):
                header = f"for {rewrite.text(target, changes, Level.TUPLE)} in {rewrite.text(source, changes)}"
                return [Repeat(header, [*convert(inner)], remark)]
        raise Refusal(f"it would have to rebuild the statement on line {statement.lineno}")

    return list(convert(body))


def _with_remark(parts: list[Part], remark: str) -> list[Part]:
    """A comment stays at the end of the first line where that is a plain one, or else goes above it."""
    match parts:
        case [str(line) | Leave(line) as first, *rest] if line and not {"\n", "#"} & set(line):
            return [Leave(line + remark) if isinstance(first, Leave) else line + remark, *rest]
    return [remark.strip(), *parts] if remark else parts


def header_remark(rewrite: Rewrite, statement: ast.stmt) -> str:
    """The comment after the colon of a compound statement."""
    return rewrite.remark(statement.lineno) if blocks(statement)[0][0].lineno == statement.lineno + 1 else ""


def remark_after(rewrite: Rewrite, statement: ast.stmt) -> str:
    ends_line = rewrite.end_of(statement) > rewrite.source.span(statement)[1]
    return rewrite.remark(statement.end_lineno or 0) if ends_line else ""


def notes_above(rewrite: Rewrite, statement: ast.stmt, with_blank: bool = False) -> list[str]:
    """The comment lines right above a statement, and the blank line that sets it apart."""
    source, line = rewrite.source, first_line(statement)
    if source.text[source.line_start(statement.lineno) : source.span(statement)[0]].strip():
        return []
    notes: list[str] = []
    while line > 1 and (source.lines[line - 2].strip() in ("", rewrite.remark(line - 1).strip())):
        line -= 1
        notes.insert(0, source.lines[line - 1].strip())
    return [note for note in notes if note or with_blank]


def land(parts: list[Part], label: str, flag: Callable[[], str]) -> list[Part]:
    """Remove the jumps to the end of these parts. Where nesting and `break` do not suffice, a flag is used."""
    flag = cache(flag)
    jump = Jump(label)
    raised: list[str] = []

    def raise_flag() -> list[Part]:
        raised.append(flag())
        return [f"{flag()} = True"]

    def lower(block: list[Part], is_last: bool) -> list[Part]:
        index = next((index for index, part in enumerate(block) if _holds(part, jump)), None)
        if index is None:
            return block
        before, part, rest = block[:index], block[index], block[index + 1 :]
        if isinstance(part, Branch) and (not rest or leaves(part.body) or leaves(part.orelse)):
            body, orelse = (side if leaves(side) else side + rest for side in (part.body, part.orelse))
            return [*before, replace(part, body=lower(body, is_last), orelse=lower(orelse, is_last))]
        if isinstance(part, Branch):
            part = replace(part, body=lower(part.body, False), orelse=lower(part.orelse, False))
        elif isinstance(part, Repeat):
            part = replace(part, body=with_breaks(part.body, bool(rest) or not is_last))
        else:
            return before if is_last else before + raise_flag()
        return [*before, part, Branch(f"not {flag()}", lower(rest, is_last))] if rest else [*before, part]

    def with_breaks(block: list[Part], flagged: bool) -> list[Part]:
        result: list[Part] = []
        for part in block:
            if part == jump:
                return [*result, *(raise_flag() if flagged else []), Leave("break")]
            if isinstance(part, Branch):
                result.append(
                    replace(part, body=with_breaks(part.body, flagged), orelse=with_breaks(part.orelse, flagged))
                )
            elif isinstance(part, Repeat) and _holds(part, jump):
                result += [replace(part, body=with_breaks(part.body, True)), Branch(flag(), [Leave("break")])]
            else:
                result.append(part)
        return result

    lowered = lower(parts, True)
    return [f"{flag()} = False", *lowered] if raised else lowered


def _holds(part: Part, jump: Jump) -> bool:
    if isinstance(part, Branch | Repeat):
        return any(_holds(inner, jump) for inner in part.body + getattr(part, "orelse", []))
    return part == jump


def leaves(parts: list[Part]) -> bool:
    return any(
        isinstance(part, Jump | Leave) or (isinstance(part, Branch) and leaves(part.body) and leaves(part.orelse))
        for part in parts
    )


def _is_idle(parts: list[Part]) -> bool:
    """Whether some parts are only comments and blank lines."""
    return all(isinstance(part, str) and (not part or part.startswith("#")) for part in parts)


def render(rewrite: Rewrite, parts: list[Part]) -> str:
    """An outline as text at the margin."""
    unit = rewrite.unit

    def lines(block: list[Part], margin: str) -> Iterator[str]:
        for part in block:
            if isinstance(part, Branch):
                yield from branch(part, "if", margin)
            elif isinstance(part, Repeat):
                yield from suite(part.header, part.remark, part.body, margin)
            else:
                assert not isinstance(part, Jump), "a jump must land before it is rendered"
                text = part.text if isinstance(part, Leave) else part
                yield text and layout.indent(text, margin)

    def suite(header: str, remark: str, body: list[Part], margin: str) -> Iterator[str]:
        keyword, space, rest = header.partition(" ")
        yield f"{margin}{keyword}{space}{layout.indent_expression(rest, margin) if keyword != 'for' else rest}:{remark}"
        body = body[next((index for index, part in enumerate(body) if part != ""), 0) :]
        yield from lines([*body, "pass"] if _is_idle(body) else body, margin + unit)

    def branch(part: Branch, keyword: str, margin: str) -> Iterator[str]:
        if _is_idle(part.body) and not _is_idle(part.orelse) and part.negation:
            part = Branch(part.negation, part.body + part.orelse, remark=part.remark)
        yield from suite(f"{keyword} {part.test}", part.remark, part.body, margin)
        match [each for each in part.orelse if each != ""]:
            case [Branch() as chained]:
                yield from branch(chained, "elif", margin)
            case notes if _is_idle(notes):
                yield from lines(notes, margin)
            case _:
                yield from suite("else", "", part.orelse, margin)

    return "\n".join(lines([*parts, "pass"] if _is_idle(parts) else parts, "")).strip("\n")
