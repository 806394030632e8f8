"""The editor that a fix is written against. It puts pieces in their places, and loses no comment."""

import ast
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import dropwhile, pairwise
from typing import NamedTuple, Self

from ..errors import Refusal
from ..graph.scopes import Scope, first_line
from ..sources.text import Edit
from . import lines, trees
from .building import Builder
from .imports import Requirement
from .pieces import Block, Expression, Hole


class Patch(NamedTuple):
    """One fix, complete in itself."""

    edits: tuple[Edit, ...]
    requirements: frozenset[Requirement]


class Rewrite(Builder):
    """Collects the edits of one fix. Where a method takes `new`, that is a template, or else what a hole takes."""

    def at(self, scope: Scope) -> Self:
        """An editor for another scope, which adds to the same fix. In another file it is only for copying."""
        return type(self)(self.code.at(scope), self._reserved, self._draft)

    def replace(self, old: ast.AST | Sequence[ast.stmt], new: Hole, /, **holes: Hole) -> None:
        """Put an expression in place of an expression, or statements in place of a statement or a run of them."""
        if isinstance(old, ast.AST) and not isinstance(old, ast.stmt):
            self._draft.replaced[old] = self.expression(new, **holes) if isinstance(new, str) else self.copy(new)
            return
        first, *others = [old] if isinstance(old, ast.stmt) else old
        self._draft.replaced.update({first: self._new(new, holes), **{each: [] for each in others}})
        self._draft.runs[first] = others

    def insert_before(self, statement: ast.stmt, new: Hole, /, **holes: Hole) -> None:
        block = self._new(new, holes)
        self._draft.before.setdefault(statement, []).extend(block)

    def insert_after(self, statement: ast.stmt, new: Hole, /, **holes: Hole) -> None:
        block = self._new(new, holes)
        self._draft.after.setdefault(statement, []).extend(block)

    def remove(self, statement: ast.stmt) -> None:
        """Delete a statement. `pass` takes its place where the block might otherwise be left empty."""
        block = self._home(statement).block_of(statement)
        may_go = (type(other) is type(statement) or self._draft.replaced.get(other) == [] for other in block)
        is_last_to_go = statement is block[0] or self._draft.replaced.get(block[0]) == []
        self.replace(statement, "pass" if is_last_to_go and all(may_go) else [])

    def rename(self, node: ast.keyword | ast.Attribute, name: str) -> None:
        """Give a keyword argument or an attribute another name."""
        start, end = self.source.span(node)
        span = (start, start + len(node.arg or "")) if isinstance(node, ast.keyword) else (end - len(node.attr), end)
        self._draft.edits.append(Edit(*span, name))

    def indent(self, line: int, margin: str) -> None:
        """Give one line another indentation."""
        start = self.source.line_start(line)
        self._draft.edits.append(Edit(start, start + len(self.source.indentation(line)), margin))

    def blank_lines(self, number: int) -> Block:
        return [trees.note("")] * number

    def _new(self, new: Hole, holes: dict[str, Hole]) -> Block:
        return self.statements(new, **holes) if isinstance(new, str) else self.block(new)

    # From pieces to text

    def finish(self) -> Patch:
        """The edits to the file's text. A comment that no piece has taken along stays near its place."""
        draft = self._draft
        for statement in [*draft.replaced, *draft.before, *draft.after]:
            if isinstance(statement, ast.stmt) and draft.touches(statement) and not draft.follows(statement):
                self._widen(statement)
        pieces = [*draft.replaced.values(), *draft.before.values(), *draft.after.values()]
        taken = Counter(trees.comments(p for each in pieces for p in (each if isinstance(each, list) else [each])))
        edits = sorted([*self._edits(taken), *draft.edits], key=lambda edit: edit[:2])
        if any(first.end > second.start for first, second in pairwise(edits)):
            raise Refusal("two of its changes overlap")
        return Patch(tuple(edits), frozenset(draft.requirements))

    def _widen(self, statement: ast.stmt) -> None:
        """Write anew all that shares a line with a changed statement, and an `elif` that gets a neighbour."""
        source, scope = self.source, self._home(statement)
        if lines.is_elif(source, statement) and (statement in self._draft.before or statement in self._draft.after):
            self.replace(statement, self.block(statement))
        elif lines.shares_line(source, statement) and not self._fits_in_place(statement):
            block = scope.block_of(statement)
            if lines.starts_line(source, block[0]):
                index = block.index(statement)
                first = next(at for at in range(index, -1, -1) if lines.starts_line(source, block[at]))
                last = next(at for at in range(index, len(block)) if lines.ends_line(source, block[at]))
                self.replace(block[first : last + 1], self.block(block[first : last + 1]))
            else:
                header = next(each for each in scope.ancestors(statement) if isinstance(each, ast.stmt))
                self.replace(header, self.block(header))

    def _fits_in_place(self, statement: ast.stmt) -> bool:
        draft = self._draft
        new, has_neighbour = draft.replaced.get(statement), statement in draft.before or statement in draft.after
        return isinstance(new, list) and trees.is_one_line(new) and not has_neighbour and not draft.runs.get(statement)

    def _edits(self, taken: Counter[str]) -> Iterator[Edit]:
        """Insertions at one offset come in this order: after a statement, from the innermost, and then before one."""
        source, draft = self.source, self._draft
        for statement, block in sorted(draft.after.items(), key=lambda each: -each[0].col_offset):
            end = lines.end_of(source, statement)
            yield Edit(end, end, "\n" + self._text(block, statement).removesuffix("\n") if block else "")
        for statement, block in draft.before.items():
            start = source.line_start(first_line(statement))
            yield Edit(start, start, self._text(block, statement))
        for node, new in draft.replaced.items():
            if isinstance(new, Expression):
                yield from self._expression_edits(node, new, taken)
            elif isinstance(node, ast.stmt) and not draft.follows(node):
                yield self._statement_edit(node, [node, *draft.runs.get(node, ())][-1], new, taken)

    def _statement_edit(self, first: ast.stmt, last: ast.stmt, block: Block, taken: Counter[str]) -> Edit:
        source, line = self.source, first_line(first)
        if first is last and lines.shares_line(source, first):
            return Edit(*source.span(first), self._text(block, first).strip())
        above = list(dropwhile(lambda comment: not comment, lines.notes_above(source, first)))
        if above and taken[above[0]] and first not in self._draft.before:
            line -= len(above)
        start, end = source.line_start(line), lines.end_of(source, last)
        left = _left_behind(lines.comments_between(source, start, end), taken)
        if (remark := lines.remark(source, first)[1]) in left:
            left.remove(remark)
            block = self.remarked(block, first)
        block = [*map(trees.note, left), *block]
        if lines.is_elif(source, first):
            text = trees.write_else(block, source.indentation(first.lineno), self.unit)
        else:
            text = self._text(block, first)
        return Edit(start, end, text.removesuffix("\n")) if text else self._deletion(first, line, last)

    def _deletion(self, first: ast.stmt, line: int, last: ast.stmt) -> Edit:
        """Whole lines go, with the blank line after them where that would open the block or follow another."""
        source, after = self.source, (last.end_lineno or 0) + 1
        stands_apart = first is self._home(first).block_of(first)[0] or not source.line(line - 1).strip()
        if stands_apart and after < len(source.lines) and not source.line(after).strip():
            after += 1
        if last in self._draft.after:
            return Edit(source.line_start(line) - 1, lines.end_of(source, last), "")
        return Edit(source.line_start(line), source.line_start(after), "")

    def _expression_edits(self, node: ast.AST, new: Expression, taken: Counter[str]) -> Iterator[Edit]:
        source, scope = self.source, self._home(node)
        start, end, new = self._placed(node, scope.parent_of(node), new)
        text = trees.write_expression(new, source.indentation(vars(node)["lineno"]))
        if set(text) & set("'\"\\\n:{") and any(isinstance(each, ast.JoinedStr) for each in scope.ancestors(node)):
            raise Refusal("it stands in an f-string")
        yield Edit(start, end, text)
        if left := _left_behind(lines.comments_between(source, start, end), taken):
            statement = scope.statement_of(node) or node
            line = source.line_start(vars(statement)["lineno"])
            yield Edit(line, line, self._text(list(map(trees.note, left)), statement))

    def _text(self, block: Block, beside: ast.AST) -> str:
        return trees.write_block(block, self.source.indentation(vars(beside)["lineno"]), self.unit)

    def _home(self, node: ast.AST) -> Scope:
        """The scope that holds a node of this file."""
        innermost = self.code.scope.module.scope_at(vars(node)["lineno"])
        pending = [self.code.scope, *innermost.enclosing()]
        for scope in pending:
            if any(scope.ancestors(node)):
                return scope
            pending += map(scope.child, scope.nodes(ast.Lambda))
        raise ValueError("a fix edits a node of another file")


def _left_behind(comments: list[str], taken: Counter[str]) -> list[str]:
    """The comments that no piece has taken along. Each one in `taken` stands for one of them."""
    left = []
    for comment in comments:
        taken[comment] -= 1
        if taken[comment] < 0:
            left.append(comment)
    return left
