"""A function's statements, as ranges of lines. Python 3.7 gives no end positions, so these come from the tokens."""

from __future__ import annotations

import ast
import functools
import linecache
import tokenize
from bisect import bisect_left
from types import CodeType
from typing import Iterator, Sequence

DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
LOOPS = (ast.For, ast.While)
LAYOUT_TOKENS = (tokenize.NL, tokenize.COMMENT, tokenize.INDENT, tokenize.DEDENT)
# The fields that are evaluated before those that the tree lists ahead of them.
EVALUATED_FIRST = ("generators", "iter", "value")


class Statement:
    """Whole lines: one statement, or several that share a line. `blocks` are those that have lines of their own."""

    def __init__(self, node: ast.stmt, first: int, last: int) -> None:
        self.nodes = [node]
        self.first, self.last = first, last
        self.blocks: list[list[Statement]] = []

    def holds(self, line: int) -> bool:
        return self.first <= line <= self.last

    def walk(self) -> Iterator[Statement]:
        yield self
        for block in self.blocks:
            for statement in block:
                yield from statement.walk()


class File:
    def __init__(self, path: str) -> None:
        self.lines = linecache.getlines(path)
        self.functions: dict[tuple[str, int], tuple[ast.FunctionDef, str]] = {}
        self._note_functions(ast.parse("".join(self.lines)), "")
        self._starts: list[int] = []
        self._ends: list[int] = []
        for token in tokenize.generate_tokens(iter(self.lines).__next__):
            if token.type == tokenize.NEWLINE:
                self._ends.append(token.start[0])
            elif token.type not in LAYOUT_TOKENS and len(self._starts) == len(self._ends):
                self._starts.append(token.start[0])

    def _note_functions(self, node: ast.AST, prefix: str) -> None:
        for child in ast.iter_child_nodes(node):
            if isinstance(child, ast.FunctionDef):
                self.functions[child.name, min(_lines(child))] = child, prefix + child.name
            self._note_functions(child, f"{prefix}{child.name}." if isinstance(child, DEFINITIONS) else prefix)

    def block(self, nodes: Sequence[ast.stmt]) -> list[Statement]:
        """Nothing where the statements stand on their header's line."""
        statements: list[Statement] = []
        for node in nodes:
            lines = _lines(node)
            first, last = (
                self._starts[bisect_left(self._ends, min(lines))],
                self._ends[bisect_left(self._ends, max(lines))],
            )
            if statements and statements[-1].first == first:
                statements[-1].nodes.append(node)
                continue
            if not statements and not self._begins_line(node, first):
                return []
            statements.append(Statement(node, first, last))
            if not isinstance(node, DEFINITIONS):
                statements[-1].blocks = list(filter(None, map(self.block, self._bodies(node))))
        return statements

    def _begins_line(self, node: ast.stmt, first: int) -> bool:
        return node.col_offset <= len(indentation(self.lines[first - 1]))

    def _bodies(self, node: ast.AST) -> Iterator[list[ast.stmt]]:
        for _, value in ast.iter_fields(node):
            if not isinstance(value, list) or not value:
                continue
            is_elif = isinstance(value[0], ast.If) and self.lines[value[0].lineno - 1].lstrip().startswith("elif")
            if isinstance(value[0], ast.stmt) and not is_elif:
                yield value
            elif isinstance(value[0], ast.AST):
                for clause in value:
                    yield from self._bodies(clause)


class Function:
    def __init__(self, path: str, file: File, node: ast.FunctionDef, name: str) -> None:
        self.path, self.name, self.line = path, name, node.lineno
        self.lines = file.lines
        self.body = file.block(node.body)
        self.statements = [each for statement in self.body for each in statement.walk()]
        self._node = node

    def around(self, line: int) -> list[Statement]:
        """The statements that hold a line, from the outermost."""
        return [statement for statement in self.statements if statement.holds(line)]

    def globals_declared_outside(self, first: int, last: int) -> list[str]:
        declarations = (node for node in own_nodes(self._node.body) if isinstance(node, ast.Global))
        return [name for node in declarations if not first <= node.lineno <= last for name in node.names]

    def read_after(self, statement: Statement) -> set[str]:
        """The names that are next read, not bound, after a statement, perhaps in the next round of a loop."""
        mentions = list(_mentions(self._node))
        later = [each for each in mentions if each[0] > statement.last]
        for loop in self.around(statement.first)[:-1]:
            if isinstance(loop.nodes[0], LOOPS):
                later += [each for each in mentions if loop.holds(each[0])]
        is_read = {name: reads for _, name, reads in reversed(later)}
        return {name for name in is_read if is_read[name]}


def function_of(code: CodeType) -> Function | None:
    return _function(code.co_filename, code.co_name, code.co_firstlineno)


@functools.lru_cache(maxsize=None)
def _function(path: str, name: str, line: int) -> Function | None:
    file = _file(path)
    found = file and file.functions.get((name, line))
    return Function(path, file, *found) if file and found else None


@functools.lru_cache(maxsize=None)
def _file(path: str) -> File | None:
    try:
        return File(path)
    except (SyntaxError, tokenize.TokenError):
        return None


def indentation(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]


def own_nodes(nodes: Sequence[ast.AST], skipping: tuple[type, ...] = ()) -> Iterator[ast.AST]:
    """The nodes of some code, without what lies in its inner definitions."""
    for node in nodes:
        yield node
        if not isinstance(node, DEFINITIONS + skipping):
            yield from own_nodes(list(ast.iter_child_nodes(node)), skipping)


def names_in(statements: Sequence[Statement]) -> set[str]:
    return {name for statement in statements for node in statement.nodes for _, name, _ in _mentions(node)}


def _mentions(node: ast.AST) -> Iterator[tuple[int, str, bool]]:
    """The line of each name, the name, and whether it is read, in the order of evaluation."""
    if isinstance(node, ast.Name):
        yield node.lineno, node.id, isinstance(node.ctx, ast.Load)
    elif isinstance(node, ast.AugAssign) and isinstance(node.target, ast.Name):
        yield node.lineno, node.target.id, True
    for _, value in sorted(ast.iter_fields(node), key=lambda field: field[0] not in EVALUATED_FIRST):
        for child in value if isinstance(value, list) else [value]:
            if isinstance(child, ast.AST):
                yield from _mentions(child)


def _lines(node: ast.AST) -> list[int]:
    return [vars(each)["lineno"] for each in ast.walk(node) if "lineno" in vars(each)]
