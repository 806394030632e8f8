"""The author's own code as pieces, with its layout and comments, and with some of its parts changed."""

import ast
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import dropwhile

from ..errors import Refusal
from ..graph.scopes import Scope
from ..sources.text import Edit, splice
from . import lines, trees
from .pieces import Block, Changes, Draft, Expression, Hole, Piece, Statement
from .precedence import Level, level_of, needed

_HOLE = "_msfix_hole_{}"
_SHOWS_ITS_CODE = re.compile(r"=\s*[}!:]")


class Copier:
    """Turns the nodes of one file, and all else that a hole takes, into pieces."""

    def __init__(self, scope: Scope, draft: Draft) -> None:
        self.source = scope.module.source
        self._scope = scope
        self._draft = draft

    @property
    def unit(self) -> str:
        """One level of the file's indentation."""
        for scope in self._scope.enclosing():
            if scope.parent and scope.body and lines.starts_line(self.source, scope.body[0]):
                outer = self.source.indentation(vars(scope.node)["lineno"])
                return self.source.indentation(scope.body[0].lineno)[len(outer) :] or "    "
        return "    "

    def copy(self, value: Hole, changes: Changes | None = None) -> Expression:
        """An expression or an argument, in which each node of `changes` gives way to what it maps to."""
        match value:
            case Expression():
                return value
            case ast.AST() if changes and value in changes:
                return self.copy(changes[value])
            case ast.Name(name) | str(name) if name.isidentifier():
                return trees.name(name)
            case ast.AST():
                return self._expression(value, changes or {})
            case str() if all(word.isidentifier() for word in value.split(".")):
                return Expression(trees.parse_expression(value))
            case int() | float() | None:
                literal = repr(value)
                return Expression(trees.parse_expression(literal), level_of(ast.parse(literal, mode="eval").body))
        raise TypeError(f"{value!r} is no expression")

    def items(self, value: Hole) -> list[Expression]:
        """The arguments of a call, or the items of a display."""
        if isinstance(value, Mapping):
            return [trees.keyword(word, self.copy(each)) for word, each in value.items()]
        if isinstance(value, list | tuple):
            return [item for each in value for item in self.items(each)]
        return [trees.fit(self.copy(value), Level.ARGUMENT)]

    def block(self, value: Hole, changes: Changes | None = None) -> Block:
        """Statements with the comments above and beside them. The edits made in them so far go with the copy."""
        return list(dropwhile(_is_blank, self._statements(value, changes or {})))

    def notes(self, statement: ast.stmt) -> Block:
        """The comment lines and blank lines above a statement."""
        return [trees.note(comment) for comment in lines.notes_above(self.source, statement)]

    def notes_between(self, earlier: ast.AST, statement: ast.stmt) -> Block:
        """The comments on and above the line, such as `else:`, that stands between a node and a statement."""
        start = self.source.line_end(vars(earlier)["end_lineno"])
        found = lines.comments_between(self.source, start, lines.start_of(self.source, statement))
        own = len(trees.comments(self.notes(statement)))
        return [trees.note(comment) for comment in found[: len(found) - own]]

    def commented(self, block: Block, original: ast.stmt) -> Block:
        """New statements with the comments of the one that they stand for, unless they have them already."""
        notes = self.notes(original)
        above = trees.comments(notes)
        if not above and not lines.remark(self.source, original)[1]:
            return [*notes, *block]
        present = trees.comments(block)
        return [*([] if above and above[0] in present else notes), *self.remarked(block, original, present)]

    def remarked(self, block: Block, original: ast.stmt, present: Collection[str] = ()) -> Block:
        """New statements with the comment that stands beside another, unless it is among those `present`."""
        space, comment = lines.remark(self.source, original)
        if not comment or comment in present:
            return block
        for index, statement in enumerate(block):
            if not statement.is_note:
                marked = trees.with_remark(statement, space, comment)
                first = [marked] if marked else [trees.note(comment), statement]
                return [*block[:index], *first, *block[index + 1 :]]
        return [*block, trees.note(comment)]

    def _statements(self, value: Hole, changes: Changes) -> Block:
        match value:
            case Statement():
                return [value]
            case ast.stmt():
                return self._statement(value, changes)
            case list() | tuple():
                return [statement for each in value for statement in self._statements(each, changes)]
        raise TypeError(f"{value!r} is no statement")

    def _statement(self, node: ast.stmt, changes: Changes) -> Block:
        before, after = self._draft.before.pop(node, []), self._draft.after.pop(node, [])
        if self._draft.follows(node):
            del self._draft.replaced[node]
            return after
        if node in changes or node in self._draft.replaced:
            self._draft.runs.pop(node, None)
            new = changes[node] if node in changes else self._draft.replaced.pop(node)
            return self.commented([*before, *self._statements(new, {}), *after], node)
        start = lines.start_of(self.source, node) + len("el") * lines.is_elif(self.source, node)
        text, fillings = self._with_holes(node, start, lines.end_of(self.source, node), changes)
        parsed = trees.parse_statements(text, self.source.indentation(node.lineno), self.unit)
        return [*self.notes(node), *before, *trees.fill_block(parsed, fillings), *after]

    def _expression(self, node: ast.AST, changes: Changes) -> Expression:
        text, fillings = self._with_holes(node, *self.source.span(node), changes)
        margin = self.source.indentation(vars(node)["lineno"])
        if isinstance(node, ast.keyword | ast.Starred):
            return Expression(trees.fill(trees.parse_argument(text, margin), fillings))
        if any(isinstance(each, ast.Slice) for each in getattr(node, "elts", [node])):
            return Expression(trees.fill(trees.parse_index(text, margin), fillings))
        return Expression(trees.fill(trees.parse_expression(text, margin, _breaks(text)), fillings), level_of(node))

    def _with_holes(self, root: ast.AST, start: int, end: int, changes: Changes) -> tuple[str, dict[str, Piece]]:
        """The text of a node with a hole in place of each changed part, and what fills the holes."""
        edits, fillings = [], dict[str, Piece]()
        for node, parent in self._changed(root, changes):
            hole = _HOLE.format(len(fillings))
            if isinstance(node, ast.stmt):
                fillings[hole] = self._statement(node, changes)
                first, last, text = self._statement_hole(node, hole)
            else:
                new = changes[node] if node in changes else self._draft.replaced.pop(node)
                first, last, fillings[hole] = self._placed(node, parent, self.copy(new))
                text = hole
            edits.append(Edit(first - start, last - start, text))
        return splice(self.source.text[start:end], edits), fillings

    def _changed(self, root: ast.AST, changes: Changes) -> Iterator[tuple[ast.AST, ast.AST]]:
        """The outermost changed nodes below `root`, each with its parent."""
        pending = [root]
        while pending:
            parent = pending.pop()
            for node in ast.iter_child_nodes(parent):
                if node in changes or (isinstance(root, ast.stmt) and self._draft.touches(node)):
                    yield node, parent
                else:
                    pending.append(node)

    def _statement_hole(self, node: ast.stmt, hole: str) -> Edit:
        """The hole covers the notes above the statement too, since its filling brings them along."""
        source, end = self.source, lines.end_of(self.source, node)
        if not lines.starts_line(source, node):
            return Edit(source.span(node)[0], end, hole)
        line = source.position(lines.start_of(source, node))[0] - len(lines.notes_above(source, node))
        opening = "else: " if lines.is_elif(source, node) else ""
        return Edit(source.line_start(line), end, source.indentation(node.lineno) + opening + hole)

    def _placed(self, node: ast.AST, parent: ast.AST, new: Expression) -> tuple[int, int, Expression]:
        """The text that gives way to an expression, and the expression with the parentheses that it needs there."""
        text, (start, end) = self.source.text, self.source.span(node)
        if isinstance(node, ast.Name) and text[start:end] != node.id:
            raise Refusal(f"`{node.id}` stands in an f-string that spans lines")
        strings = (each for each in self._scope.ancestors(node) if isinstance(each, ast.JoinedStr))
        if any(_SHOWS_ITS_CODE.search(self.source.segment(each)) for each in strings):
            raise Refusal("it would change the code that an f-string shows with `=`")
        if isinstance(parent, ast.Call) and node is not parent.func:
            if end == self.source.span(parent)[1]:  # In `f(a for a in b)` the parentheses are the call's too.
                start, end = start + 1, end - 1
        elif text[start - 1 : start] + text[end : end + 1] == "()":
            touches_word = text[start - 2].isalnum() or text[end + 1 : end + 2].isalnum()
            is_spare = new.level == Level.ATOM and not touches_word
            return (start - 1, end + 1, new) if is_spare else (start, end, new)
        return start, end, trees.fit(new, needed(node, parent))


def _is_blank(statement: Statement) -> bool:
    return statement.is_note and not trees.comments([statement])


def _breaks(text: str) -> bool:
    """Whether an expression goes on over lines only thanks to the parentheses around it."""
    if "\n" not in text:
        return False
    try:
        ast.parse(text, mode="eval")
    except SyntaxError:
        return True
    return False


def is_several(value: Hole) -> bool:
    return isinstance(value, Sequence | Mapping) and not isinstance(value, str)
