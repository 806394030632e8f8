"""The editor that a fix is written against. It owns parentheses, indentation, names, imports and comments."""

import ast
import builtins
import keyword
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, count, pairwise
from typing import NamedTuple

from ...analysis.control import number
from ...analysis.proof import Proof
from ...errors import Refusal
from ...graph.scopes import Function, Scope, first_line
from ...sources.text import Edit, comments_in, splice
from ..imports import Helper, Requirement
from ..spelling import spell
from . import layout
from .precedence import COMPARATORS, Level, fit, needed

Changes = Mapping[ast.AST, str]
_OPPOSITES: dict[type, type] = {
    ast.Eq: ast.NotEq,
    ast.Is: ast.IsNot,
    ast.In: ast.NotIn,
    ast.Lt: ast.GtE,
    ast.Gt: ast.LtE,
}
_OPPOSITE: dict[type, type] = {**_OPPOSITES, **{second: first for first, second in _OPPOSITES.items()}}


class Patch(NamedTuple):
    """One fix, complete in itself."""

    edits: tuple[Edit, ...]
    requirements: frozenset[Requirement]


def outermost_function(scope: Scope) -> Scope:
    return [scope, *(each for each in scope.enclosing() if isinstance(each, Function))][-1]


class Rewrite:
    """Collects the edits of one fix. Text goes in and comes out as if written at the margin."""

    def __init__(self, code: Proof, reserved: set[str]) -> None:
        self.code = code
        self.source = code.source
        self._reserved = reserved
        self._edits: list[Edit] = []
        self._requirements: set[Requirement] = set()

    def at(self, scope: Scope) -> "Rewrite":
        """An editor for another scope, which adds to the same fix. In another file it is only for reading."""
        other = Rewrite(self.code.at(scope), self._reserved)
        other._edits, other._requirements = self._edits, self._requirements
        return other

    # Reading

    def text(self, node: ast.AST, changes: Changes | None = None, level: Level = Level.ARGUMENT) -> str:
        """A node's own text with some inner nodes changed. An expression is fit to stand at `level`."""
        changes = changes or {}
        if node in changes:
            return fit(changes[node], level)
        start, end = self._span(node)
        text = self.slice(start, end, changes)
        margin = self._margin(node)
        if isinstance(node, ast.stmt):
            return layout.dedent(text, margin)
        return fit(layout.dedent_expression(text, margin), level)

    def atom(self, node: ast.AST, changes: Changes | None = None) -> str:
        """An expression's text, fit to stand before a dot or a bracket."""
        return self.text(node, changes, Level.ATOM)

    def predecessor(self, node: ast.expr) -> str:
        """An int expression's text less one, worked out where it is a literal."""
        return f"{self.text(node, level=Level.SUM)} - 1" if (size := number(node)) is None else str(size - 1)

    def slice(self, start: int, end: int, changes: Changes) -> str:
        """The text between two offsets, with the outermost of the changes that lie in it."""
        edits: list[Edit] = []
        spans = ((self.source.span(node), node) for node in changes)
        for (first, last), node in sorted(spans, key=lambda each: (each[0][0], -each[0][1])):
            if start <= first and last <= end and (not edits or first - start >= edits[-1].end):
                first, last, text = self._placed(node, changes[node])
                edits.append(Edit(first - start, last - start, text))
        return splice(self.source.text[start:end], edits)

    def negation(self, test: ast.expr, changes: Changes | None = None, *, ordered: bool = False) -> str:
        """The opposite of a test. `<` becomes `>=` only for `ordered` operands, since NaN fails both."""
        match test:
            case ast.UnaryOp(ast.Not(), operand):
                return self.text(operand, changes)
            case ast.Compare(left, [op], [right]) if ordered or not isinstance(op, ast.Lt | ast.LtE | ast.Gt | ast.GtE):
                first, second = (self.text(side, changes, Level.BIT_OR) for side in (left, right))
                return f"{first} {COMPARATORS[_OPPOSITE[type(op)]]} {second}"
        return f"not {self.text(test, changes, Level.NOT)}"

    def remark(self, line: int) -> str:
        """The comment at the end of a line, with the space before it."""
        start, end = self.source.line_start(line), self.source.line_end(line)
        for match in re.finditer(r"[ \t]*(#)", self.source.text[start:end]):
            if start + match.start(1) in self.source.comments:
                return self.source.text[start + match.start() : end]
        return ""

    # Building

    @property
    def unit(self) -> str:
        """One level of the file's indentation."""
        for scope in self.code.scope.enclosing():
            if scope.parent and scope.body and self._starts_line(scope.body[0]):
                outer = self.source.indentation(vars(scope.node)["lineno"])
                return self.source.indentation(scope.body[0].lineno)[len(outer) :] or "    "
        return "    "

    def suite(self, header: str, *body: str) -> str:
        """A compound statement."""
        return "\n".join([header, *(layout.indent(statement, self.unit) for statement in body if statement)])

    def indented_like(self, statement: ast.stmt, text: str) -> str:
        """Statements as they must be written where another statement starts."""
        margin = self._margin(statement)
        return layout.indent(text, margin)[len(margin) :]

    def string(self, value: str) -> str:
        """A string literal in the quotes that the file prefers."""
        text = self.source.text
        single = text.count("'") > text.count('"') - 3 * text.count('"""')
        return repr(value) if single or not re.fullmatch(r"[\w .-]*", value) else f'"{value}"'

    def fresh(self, *hints: str) -> str:
        """The first hint, or else a numbered one, that means nothing yet in this function."""
        name = next(filter(self._is_free, chain(hints, (f"{hints[0]}_{number}" for number in count(2)))))
        self._reserved.add(name)
        return name

    def _is_free(self, name: str) -> bool:
        if name in self._reserved or self.code.scope.lookup(name) or hasattr(builtins, name) or keyword.iskeyword(name):
            return False
        outer = outermost_function(self.code.scope)
        if name not in (self.source.segment(outer.node) if outer.parent else self.source.text):
            return True
        return not any(name in map(vars(node).get, ("id", "arg", "name")) for node in ast.walk(outer.node))

    def spell(self, path: str) -> str:
        """How to write a name such as "mindspore.ops.assign" here. The import is added if it is missing."""
        if path.startswith("builtins."):
            if self.code.scope.lookup(name := path.removeprefix("builtins.")):
                raise Refusal(f"`{name}` is not Python's own `{name}` here")
            return name
        text, needs = spell(self.code, path)
        if needs:
            self.require(needs)
        return text

    def require(self, requirement: Requirement) -> None:
        self._requirements.add(requirement)

    # Editing

    def edit(self, start: int, end: int, text: str) -> None:
        self._edits.append(Edit(start, end, text))

    def replace(self, node: ast.AST, text: str) -> None:
        """Put an expression in place of an expression, or statements in place of a statement."""
        if isinstance(node, ast.stmt):
            if "\n" in text:
                self._open_line(node)
            self.edit(*self._span(node), self.indented_like(node, text))
        else:
            self.edit(*self._placed(node, text))

    def apply(self, changes: Changes) -> None:
        for node, text in changes.items():
            self.replace(node, text)

    def replace_block(self, body: Sequence[ast.stmt], text: str) -> None:
        """Put statements in place of a run of statements and the comment that ends it."""
        for statement in (body[0], body[-1]):
            self._open_line(statement)
        self.edit(self._span(body[0])[0], self.end_of(body[-1]), self.indented_like(body[0], text))

    def insert_before(self, statement: ast.stmt, text: str) -> None:
        self._open_line(statement)
        start = self._span(statement)[0]
        self.edit(start, start, f"{self.indented_like(statement, text)}\n{self._margin(statement)}")

    def insert_after(self, statement: ast.stmt, text: str) -> None:
        self._open_line(statement)
        end = self.end_of(statement)
        self.edit(end, end, "\n" + layout.indent(text, self._margin(statement)))

    def remove(self, statement: ast.stmt) -> None:
        """Delete a statement. `pass` takes its place where the block might otherwise be left empty."""
        block = self.code.scope.block_of(statement)
        is_needed = statement is block[0] and all(type(other) is type(statement) for other in block)
        if is_needed or not self._starts_line(statement) or self._next_on_line(statement):
            self.replace(statement, "pass")
            return
        after = (statement.end_lineno or 0) + 1
        if statement is block[0] or not self.source.lines[first_line(statement) - 2].strip():
            after += after < len(self.source.lines) and not self.source.lines[after - 1].strip()
        self.edit(self.source.line_start(first_line(statement)), self.source.line_start(after), "")

    def constexpr(self, name: str, parameters: str, result: str) -> str:
        """The name of a top-level function that the compiler runs as ordinary Python. It is added if it is missing."""
        top = self.at(self.code.scope.module)
        body = self.suite(f"({parameters}):", f"return {result}")
        while self.code.scope.lookup(name) and f"def {name}{body}" not in self.source.text:
            name += "_"
        if not self.code.scope.lookup(name):
            self.require(Helper(f"@{top.spell('mindspore.ops.constexpr')}\ndef {name}{body}"))
        return name

    def finish(self) -> Patch:
        """The edits, with each comment that they would drop put on a line of its own above its place."""
        edits = list(dict.fromkeys(self._edits))
        kept = Counter(comment.rstrip() for edit in edits for comment in comments_in(edit.text).values())
        rescued = []
        for edit in edits:
            line = self._statement_line(edit.start) if "#" in self.source.text[edit.start : edit.end] else 0
            for offset, comment in self.source.comments.items() if line else ():
                if edit.start <= offset < edit.end:
                    kept[comment.rstrip()] -= 1
                    if kept[comment.rstrip()] < 0:
                        start = self.source.line_start(line)
                        rescued.append(Edit(start, start, f"{self.source.indentation(line)}{comment}\n"))
        return Patch((*rescued, *edits), frozenset(self._requirements))

    # Lines

    def end_of(self, statement: ast.stmt) -> int:
        """Where a statement ends, with its comment if no other statement follows on the line."""
        return (
            self.source.span(statement)[1]
            if self._next_on_line(statement)
            else self.source.line_end(statement.end_lineno or 0)
        )

    def _statement_line(self, offset: int) -> int:
        line = self.source.position(offset)[0]
        scope = self.code.scope.module.scope_at(line)
        simple = (s for s in scope.statements if s.lineno <= line <= (s.end_lineno or 0) and not hasattr(s, "body"))
        return next((statement.lineno for statement in simple), line)

    def _span(self, node: ast.AST) -> tuple[int, int]:
        start, end = self.source.span(node)
        if isinstance(node, ast.stmt) and (line := first_line(node)) < node.lineno:
            start = self.source.text.index("@", self.source.line_start(line))
        return start, end

    def _placed(self, node: ast.AST, text: str) -> Edit:
        """The edit that gives an expression new text, with the parentheses and the margin that its place needs."""
        start, end = self.source.span(node)
        if isinstance(node, ast.Name) and self.source.text[start:end] != node.id:
            raise Refusal(f"`{node.id}` stands in an f-string that spans lines")
        if parent := next(self.code.scope.ancestors(node), None):
            is_enclosed = self.source.text[start - 1] + self.source.text[end : end + 1] == "()"
            is_operand = isinstance(parent, ast.BinOp | ast.BoolOp | ast.Compare | ast.UnaryOp | ast.Attribute)
            if is_enclosed and is_operand and not self.source.text[start - 2].isalpha():
                start, end, is_enclosed = start - 1, end + 1, False
            text = fit(text, Level.ARGUMENT if is_enclosed else needed(node, parent))
        return Edit(start, end, layout.indent_expression(text, self._margin(node)) if "\n" in text else text)

    def _starts_line(self, statement: ast.stmt) -> bool:
        line = statement.lineno
        return not self.source.text[self.source.line_start(line) : self.source.span(statement)[0]].strip()

    def _next_on_line(self, statement: ast.stmt) -> bool:
        rest = self.source.text[self.source.span(statement)[1] : self.source.line_end(statement.end_lineno or 0)]
        return bool(re.match(r"\s*;\s*[^\s#]", rest))

    def _margin(self, node: ast.AST) -> str:
        """The indentation that the statement around a node has, or would have on a line of its own."""
        scope = self.code.scope
        statement = scope.statement_of(node)
        if not statement or self._starts_line(statement):
            return self.source.indentation(vars(statement or node)["lineno"])
        first = scope.block_of(statement)[0]
        if self._starts_line(first):
            return self.source.indentation(first.lineno)
        return self.source.indentation(vars(scope.parent_of(statement))["lineno"]) + self.unit

    def _open_line(self, statement: ast.stmt) -> None:
        """Give a statement a line of its own, where it shares one after a colon or a semicolon."""
        if self._starts_line(statement) and not self._next_on_line(statement):
            return
        block, line_break = self.code.scope.block_of(statement), "\n" + self._margin(statement)
        is_inline = not self._starts_line(block[0])
        if is_inline:
            start = self.source.span(block[0])[0]
            self.edit(self.source.text.rindex(":", 0, start) + 1, start, line_break)
        for first, second in pairwise(block):
            if first.end_lineno == second.lineno and (is_inline or statement in (first, second)):
                self.edit(self.source.span(first)[1], self.source.span(second)[0], line_break)


def assignment(pairs: Iterable[tuple[str, str]]) -> str:
    """One statement that gives several names their values at once."""
    targets, values = zip(*pairs, strict=True)
    return f"{', '.join(targets)} = {', '.join(values)}"


def tuple_of(items: Sequence[str]) -> str:
    return f"({', '.join(items)}{',' * (len(items) == 1)})"
