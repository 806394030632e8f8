"""Where a statement lies among the lines of its file, and which comments belong to it."""

import ast

from ..graph.scopes import blocks, first_line
from ..sources.text import Source


def start_of(source: Source, statement: ast.stmt) -> int:
    """Where a statement starts, with its decorators."""
    line = first_line(statement)
    if line == statement.lineno:
        return source.span(statement)[0]
    return source.line_end(line) - len(source.line(line).lstrip())


def end_of(source: Source, statement: ast.stmt) -> int:
    """Where a statement ends, with the comment after it."""
    return source.line_end(statement.end_lineno or 0) if ends_line(source, statement) else source.span(statement)[1]


def starts_line(source: Source, statement: ast.stmt) -> bool:
    return not source.text[source.line_start(statement.lineno) : source.span(statement)[0]].strip()


def ends_line(source: Source, statement: ast.stmt) -> bool:
    rest = source.text[source.span(statement)[1] : source.line_end(statement.end_lineno or 0)]
    return rest.lstrip("; \t\f")[:1] in ("", "#")


def shares_line(source: Source, statement: ast.stmt) -> bool:
    return not (starts_line(source, statement) and ends_line(source, statement))


def is_elif(source: Source, statement: ast.AST) -> bool:
    return isinstance(statement, ast.If) and source.text.startswith("elif", source.span(statement)[0])


def comment_on(source: Source, line: int) -> tuple[str, str]:
    """What stands before the comment of a line, and the comment. It is empty where there is none."""
    text, start = source.line(line), source.line_start(line)
    columns = (column for column, character in enumerate(text) if character == "#") if "#" in text else ()
    column = next((each for each in columns if start + each in source.comments), len(text))
    return text[:column], text[column:].rstrip()


def remark(source: Source, statement: ast.stmt) -> tuple[str, str]:
    """The comment after a simple statement or the first line of a compound one, and the space before it."""
    is_compound = bool(blocks(statement))
    if not is_compound and not ends_line(source, statement):
        return "", ""
    code, comment = comment_on(source, statement.lineno if is_compound else statement.end_lineno or 0)
    return code[len(code.rstrip()) :], comment


def notes_above(source: Source, statement: ast.stmt) -> list[str]:
    """The comment lines and blank lines right above a statement, from the top. A blank one is empty."""
    notes: list[str] = []
    for line in range(first_line(statement) - 1 if starts_line(source, statement) else 0, 0, -1):
        code, comment = comment_on(source, line)
        if code.strip():
            break
        notes.append(comment)
    return notes[::-1]


def comments_between(source: Source, start: int, end: int) -> list[str]:
    if "#" not in source.text[start:end]:
        return []
    lines = range(source.position(start)[0], source.position(end)[0] + 1)
    found = ((source.line_start(line), *comment_on(source, line)) for line in lines)
    return [comment for offset, code, comment in found if comment and start <= offset + len(code) < end]
