"""One call on each level: what happens on the way down to it, and the step on the way up."""

import ast
from collections.abc import Sequence, Set

from msfix.analysis.control import names_bound, names_read, same, within
from msfix.analysis.effects import changes_nothing
from msfix.analysis.proof import Proof
from msfix.errors import Refusal
from msfix.rewrite.editor import Rewrite
from msfix.rewrite.hoisting import check_order
from msfix.rewrite.pieces import Block, Changes, Hole
from msfix.rewrite.tail_calls import Moves

from .shape import Body, Recursion, nodes_of
from .writing import Writer


class Levels:
    """A statement before the call whose value the step reads is `postponed` to the way up."""

    def __init__(self, recursion: Recursion) -> None:
        self.recursion, self.call, rest = recursion, recursion.calls[0], recursion.rest
        self.moves = recursion.moves[self.call]
        self.down: list[ast.stmt] = []
        self.postponed: list[ast.stmt] = []
        self.step: Body = rest
        if not isinstance(rest, ast.expr):
            index = recursion.first_exit(rest)
            before, after = rest[:index], rest[index:]
            self.postponed = _feeding(before, self._read_by(after))
            others = [each for each in before if each not in self.postponed]
            for_down = _feeding(before, names_read([*self.moves.values(), *others]))
            self.down = [each for each in before if each in for_down or each in others]
            self.step = [*self.postponed, *after]
            if self.postponed and not all(map(_assigns_names, before)):
                raise Refusal("it builds a value before it calls itself, and needs that value afterwards")
            if names_read(self.moves.values()) & names_bound(after):
                raise Refusal("it computes its next arguments differently on different paths")
        if not all(_are_same(self.moves, moves) for moves in recursion.moves.values()):
            raise Refusal("it computes its next arguments differently on different paths")
        # The changing parameters that the step reads.
        self.needed = recursion.changing & self._read_by(nodes_of(self.step))

    def _read_by(self, nodes: Sequence[ast.AST]) -> set[str]:
        passed = set(within(self.recursion.calls, ast.Name))
        return {name.id for name in within(nodes, ast.Name) if name not in passed}

    def check_effects(self, code: Proof) -> None:
        """Refuse if a side effect would change places with something that the loop evaluates only on the way up."""
        recursion, step = self.recursion, self.step
        recursion.check_levels(code)
        is_left_alone = not self.postponed or changes_nothing(code, [*self.down, *self.postponed])
        if is_left_alone and code.is_pure(*recursion.decision):
            return
        counted = within([*recursion.tests, *self.moves.values()], ast.Name)
        if any(each.type == "Parameter" for name in counted for each in code.likely(name)):
            raise Refusal("it has side effects, which may change a Parameter that it counts with")
        first = step if isinstance(step, ast.expr) else step[0]
        if len(recursion.calls) > 1 or not (first is step or first is recursion.function.statement_of(self.call)):
            raise Refusal("it has side effects, and computes something before it calls itself")
        check_order(code, self.call, first, pure=False)

    def result_and_step(self, rewrite: Rewrite, changes: Changes | None = None) -> tuple[str, Block]:
        """The variable that carries the result upwards, and the step on it. The author's own name for it is kept."""
        recursion, step = self.recursion, self.step
        renamed: dict[ast.AST, Hole] = {**(changes or {})}
        match recursion.function.parent_of(self.call):
            case ast.Assign([ast.Name(name)]) as naming if self._is_only_name_of_result(name):
                result, renamed[naming] = name, []
            case _:
                result = rewrite.fresh("result", "outcome")
                renamed |= dict.fromkeys(recursion.calls, result)
        return result, Writer(rewrite, recursion).assigning(result, step, renamed)

    def _is_only_name_of_result(self, name: str) -> bool:
        return len(self.recursion.calls) == 1 and len(self.recursion.function.bindings.get(name, ())) == 1


def _feeding(statements: Sequence[ast.stmt], names: Set[str]) -> list[ast.stmt]:
    """Those of some statements on which the values of some names depend."""
    wanted, found = set(names), []
    for statement in reversed(statements):
        if names_bound(statement) & wanted:
            found.append(statement)
            wanted |= names_read(statement)
    return found[::-1]


def _assigns_names(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Assign) and not within(statement.targets, ast.Subscript, ast.Attribute)


def _are_same(first: Moves, second: Moves) -> bool:
    return first.keys() == second.keys() and all(same(first[name], second[name]) for name in first)
