"""New code for a fix: templates filled in, with names, imports and quotes that fit the file."""

import ast
import builtins
import keyword
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import reduce
from itertools import chain, count

from ..analysis.control import number
from ..analysis.proof import Proof
from ..errors import Refusal
from ..graph.scopes import Function, Scope
from . import templates, trees
from .copying import Copier, is_several
from .imports import Helper, Requirement
from .pieces import Block, Changes, Draft, Expression, Hole, Statement
from .precedence import OPERATORS, Operator
from .spelling import spell
from .templates import Place, Slot

_PAIRS = [(ast.Eq, ast.NotEq), (ast.Is, ast.IsNot), (ast.In, ast.NotIn), (ast.Lt, ast.GtE), (ast.Gt, ast.LtE)]
_OPPOSITE: dict[type, type] = {one: other for pair in _PAIRS for one, other in (pair, pair[::-1])}


def outermost_function(scope: Scope) -> Scope:
    return [scope, *(each for each in scope.enclosing() if isinstance(each, Function))][-1]


def _candidates(*hints: str) -> Iterator[str]:
    return chain(hints, (f"{hints[0]}_{serial}" for serial in count(2)))


def _private(name: str) -> str:
    """A new global that `import *` exports could replace one of the importer's."""
    return "_" + name.lstrip("_")


class Builder(Copier):
    """Builds pieces for one scope. `reserved` holds the new names that other fixes in its function have taken."""

    def __init__(self, code: Proof, reserved: set[str], draft: Draft | None = None) -> None:
        super().__init__(code.scope, draft or Draft())
        self.code = code
        self._reserved = reserved

    # Templates

    def expression(self, template: str, /, **holes: Hole) -> Expression:
        """An expression from a template such as `mindspore.ops.matmul($left, $right)`."""
        text, slots, level = templates.read(template)
        if text in slots:
            return self._single(self._value(slots[text], holes))
        return Expression(trees.fill(trees.parse_expression(text), self._fillings(slots, holes)), level)

    def statements(self, template: str, /, **holes: Hole) -> Block:
        """Statements from a template. An `else` whose hole is empty goes, and one that holds an `if` becomes `elif`."""
        text, slots, _ = templates.read(template)
        return trees.fill_block(trees.parse_statements(text), self._fillings(slots, holes))

    def _fillings(self, slots: Mapping[str, Slot], holes: Mapping[str, Hole]) -> dict[str, "trees.Filling"]:
        return {name: self._filling(slot, self._value(slot, holes)) for name, slot in slots.items()}

    def _value(self, slot: Slot, holes: Mapping[str, Hole]) -> Hole:
        if slot.word.startswith("$"):
            return holes[slot.word[1:]]
        return self.string(slot.word[1:-1]) if slot.word.startswith('"') else self.spell(slot.word)

    def _filling(self, slot: Slot, value: Hole) -> "trees.Filling":
        if slot.place is Place.STATEMENT and (is_several(value) or isinstance(value, ast.stmt | Statement)):
            return self._statements(value, {})
        if slot.place is Place.LISTED:
            return self.items(value)
        if slot.place is Place.BOUND and value is None:
            return self.items([])
        return trees.fit(self._single(value), slot.level)

    def _single(self, value: Hole) -> Expression:
        """Several values where one expression must stand make a tuple, as in `a, b = b, a`."""
        if not isinstance(value, list | tuple):
            return self.copy(value)
        return self._single(value[0]) if len(value) == 1 else self.expression("$items," if value else "()", items=value)

    # Expressions that a template cannot give

    def operation(self, left: Hole, operator: Operator, right: Hole) -> Expression:
        return self.expression(f"$left {OPERATORS[type(operator)][0]} $right", left=left, right=right)

    def joined(self, operator: Operator, operands: Sequence[Hole]) -> Expression:
        """`a + b + c` or `a and b and c`, for one operand or more."""
        return reduce(lambda left, right: self.operation(left, operator, right), map(self.copy, operands))

    def negation(self, test: ast.expr, changes: Changes | None = None, *, ordered: bool = False) -> Expression:
        """The opposite of a test. `<` becomes `>=` only for `ordered` operands, since NaN fails both."""
        match None if changes and test in changes else test:
            case ast.UnaryOp(ast.Not(), operand):
                return self.copy(operand, changes)
            case ast.Compare(left, [op], [right]) if ordered or not isinstance(op, ast.Lt | ast.LtE | ast.Gt | ast.GtE):
                return self.operation(self.copy(left, changes), _OPPOSITE[type(op)](), self.copy(right, changes))
        return self.expression("not $test", test=self.copy(test, changes))

    def plus(self, node: ast.expr, amount: int, changes: Changes | None = None) -> Expression:
        """An int expression plus a number, worked into a literal that it ends with: no `n - 1 - 1`."""
        if (whole := number(node)) is not None:
            return self.copy(whole + amount)
        if amount < 0:
            self.code.require_signed(node)
        match None if changes and node in changes else node:
            case ast.BinOp(rest, ast.Add() | ast.Sub() as sign, ast.Constant(int(last))):
                node, amount = rest, amount + (last if isinstance(sign, ast.Add) else -last)
        if not amount:
            return self.copy(node, changes)
        return self.operation(self.copy(node, changes), ast.Add() if amount > 0 else ast.Sub(), abs(amount))

    def string(self, value: str) -> Expression:
        """A string literal in the quotes that the file prefers."""
        text, literal = self.source.text, repr(value)
        prefers_double = text.count("'") <= text.count('"') - 3 * text.count('"""')
        if prefers_double and not {"'", '"'} & set(value):
            literal = f'"{literal[1:-1]}"'
        return Expression(trees.parse_expression(literal))

    def mapping(self, pairs: Iterable[tuple[Hole, Hole]]) -> Expression:
        """A dict display. The key None stands for `**`."""
        return trees.mapping((None if key is None else self.copy(key), self.copy(value)) for key, value in pairs)

    def as_sequence(self, node: ast.Set | ast.SetComp) -> Expression:
        """A set display as a tuple, or a set comprehension as a list's, laid out as it is."""
        return trees.as_sequence(self.copy(node))

    def with_first_argument(self, call: ast.Call, function: Hole, first: Hole) -> Expression:
        """`function(first, ...)` with the arguments of a call, laid out as they are."""
        if any(self.source.span(each)[1] == self.source.span(call)[1] for each in call.args):
            return self.expression("$function($first, $items)", function=function, first=first, items=call.args)
        return trees.with_first_argument(self.copy(call), self.copy(function), self.copy(first))

    # Statements that a template cannot give

    def assignment(self, targets: Sequence[Hole], value: Hole) -> Block:
        """`a = b = value`."""
        return [trees.assignment([self._single(target) for target in targets], self._single(value))]

    def declaration(self, names: Sequence[str]) -> Block:
        """`global a, b`."""
        return [trees.declaration(names)]

    def as_definition(self, node: ast.Lambda, name: str) -> Block:
        """A lambda as a `def`."""
        [definition] = self.statements("def $name():\n    return $result", name=name, result=node.body)
        return [trees.with_signature(definition, self.copy(node))]

    def with_parameters(self, definition: ast.FunctionDef, names: Sequence[str]) -> Block:
        """A copy of a `def` with more parameters in front."""
        *notes, copied = self.block(definition)
        return [*notes, trees.with_parameters(copied, names)]

    def twin(self, definition: ast.FunctionDef, name: str, body: Block) -> Block:
        """A new `def` with the parameters of one of the author's."""
        return [trees.with_body(self.block(definition)[-1], name, body)]

    # Names

    def fresh(self, *hints: str) -> str:
        """The first hint, or else a numbered one, that means nothing yet in this function."""
        if not self.code.scope.parent:
            hints = tuple(map(_private, hints))
        name = next(filter(self._is_free, _candidates(*hints)))
        self._reserved.add(name)
        return name

    def _is_free(self, name: str) -> bool:
        if name in self._reserved or self.code.scope.lookup(name) or hasattr(builtins, name) or keyword.iskeyword(name):
            return False
        # After `import *`, a name that the file reads and never binds is a global, which inlined code may bring here.
        module = self.code.scope.module
        if "*" in module.bindings and any(not scope.lookup(name) for _, scope in module.mentions(name)):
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
            self.add(needs)
        return text

    def add(self, requirement: Requirement) -> None:
        """Give the file an import or a function."""
        self._draft.requirements.add(requirement)

    def function(self, hint: str, template: str, /, **holes: Hole) -> str:
        """The name of a top-level function, from a template with `def $name(...)`. It is added if it is missing."""
        top = Builder(self.code.at(self.code.scope.module), set(), self._draft)
        for name in _candidates(_private(hint)):
            text = trees.write_block(top.statements(template, name=name, **holes), "", self.unit)
            if not self.source.mentions(name):
                self.add(Helper(text.rstrip()))
                break
            bindings = self.code.scope.lookup(name)
            if len(bindings) == 1 and not bindings[0].scope.parent and text in self.source.text:
                break
        return name
