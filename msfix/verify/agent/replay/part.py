"""Some consecutive statements of a function, made into a function of their own."""

from __future__ import annotations

import ast
import re
from typing import Any, Callable, Iterator, NamedTuple, Sequence

from ..generating import define, fresh_name, make_cell
from ..inputs import MAX_ITEMS, Inputs, is_literal
from ..source import LOOPS, Statement, indentation, names_in, own_nodes
from ..values import is_tensor
from .tracer import Call, Sample

MAX_DEPTH = 4
RESULT = "result"


class Case(NamedTuple):
    """One set of inputs for a part."""

    sample: Sample
    inputs: Inputs
    # The variables, in terms of the inputs.
    arguments: str

    def tensors(self) -> list[Any]:
        return [each.tensor() for each in self.inputs.tensors]


class Part:
    """Its inputs are the Tensors among the variables that it names. Its outputs are what later code can read."""

    def __init__(
        self, call: Call, statements: Sequence[Statement], rest: Sequence[Statement], omitted: Sequence[Statement]
    ) -> None:
        """`rest` is what follows in the same block. Where the statements return, the compiler reads that too.

        `pass` stands in for the `omitted` statements.
        """
        self._omitted = omitted
        self._call, self._statements, self._rest = call, list(statements), list(rest)
        self._prefix = fresh_name()
        self._is_method = call.owner is not None
        samples = call.samples[statements[0]]
        named = names_in(self._statements + self._rest if self._may_return() else self._statements)
        self._variables = sorted(named.intersection(samples[0].variables) - ({"self"} if self._is_method else set()))
        first, *others = (self._case(each) for each in samples if each.variables.keys() >= set(self._variables))
        self.cases = [
            first,
            *(each for each in others if each.arguments == first.arguments and each.inputs.fit(first.inputs)),
        ]
        self._parameters = first.inputs.parameters
        self._namespace = call.globals.table
        self._namespace.update(first.inputs.objects)
        # For each generated function, what to add to its line numbers to get the user's.
        self.offsets: dict[str, int] = {}
        self._returns = False
        self._values: dict[str, Any] = {}

    def rehearse(self) -> None:
        """Run the statements in Python, to learn whether they return, and what they leave in the variables."""
        marker = self._prefix
        function = self._define(self._statements, f"({marker!r}, locals())", keeps_returns=True)
        result = self._caller(function, [], RESULT).construct(*self.cases[0].tensors())
        self._returns = not (type(result) is tuple and result and isinstance(result[0], str) and result[0] == marker)
        if self._returns:
            self._values = {RESULT: result}
        else:
            wanted = names_in(self._statements) & self._call.function.read_after(self._statements[-1])
            self._values = {name: result[1][name] for name in sorted(wanted - {"self"}) if name in result[1]}

    def outputs(self, is_whole: Callable[[Any], bool]) -> dict[str, Any]:
        """Expressions for the results, which are taken apart until `is_whole` accepts a piece, with their values."""
        given = {id(each) for each in self.cases[0].inputs.objects.values()}
        return dict(each for name, value in self._values.items() for each in _pieces(name, value, is_whole, given))

    def cell(self, outputs: Sequence[str], extra: Sequence[str], combine: Callable[[list[str]], str]) -> Any:
        """A Cell that takes `extra` and the inputs, and returns what `combine` makes of the outputs."""
        if self._returns:
            function, results = self._define(self._statements + self._rest, "None", keeps_returns=True), list(outputs)
        else:
            function = self._define(self._statements, as_tuple([*outputs, "0"]), keeps_returns=False)
            results = [f"{RESULT}[{index}]" for index in range(len(outputs))]
        return self._caller(function, extra, combine(results))

    def _caller(self, function: Any, extra: Sequence[str], result: str) -> Any:
        name, owner = function.__name__, self._call.owner
        call = f"{'self.' * self._is_method}{name}({self.cases[0].arguments})"
        cell = make_cell([*extra, *self._parameters], call, result, owner, self._namespace)
        if self._is_method:
            # A call through `self.owner` would have the compiler read the owner's `construct` as well.
            setattr(type(owner), name, function)
            setattr(cell, name, getattr(owner, name))
        return cell

    def _case(self, sample: Sample) -> Case:
        inputs = Inputs(self._prefix)
        return Case(sample, inputs, ", ".join(inputs.spell(sample.variables[name], name) for name in self._variables))

    def _may_return(self) -> bool:
        return any(isinstance(node, ast.Return) for node in own_nodes(_nodes(self._statements)))

    def _define(self, statements: Sequence[Statement], result: str, keeps_returns: bool) -> Any:
        function, name = self._call.function, fresh_name()
        first, last = statements[0].first, statements[-1].last
        lines = dict(enumerate(function.lines[first - 1 : last], first))
        _drop_jumps(lines, _nodes(statements), keeps_returns)
        for statement in reversed(self._omitted):
            blanks = dict.fromkeys(range(statement.first, statement.last + 1), "\n")
            blanks[statement.first] = indentation(function.lines[statement.first - 1]) + "pass\n"
            lines.update((number, text) for number, text in blanks.items() if number in lines)
        declared = sorted(names_in(statements).intersection(function.globals_declared_outside(first, last)))
        opening = [f"global {each}" for each in declared]
        indent = indentation(lines[first])
        head = f"def {name}({', '.join(['self'] * self._is_method + self._variables)}):\n"
        head += "".join(f"{indent}{line}\n" for line in opening)
        body = self._with_explicit_super("".join(lines.values()).rstrip())
        ending = (
            "" if isinstance(statements[-1].nodes[-1], ast.Return) and keeps_returns else f"{indent}return {result}\n"
        )
        self.offsets[name] = first - len(opening) - 2
        return define(name, f"{head}{body}\n{ending}", self._namespace)

    def _with_explicit_super(self, text: str) -> str:
        """A function outside its class has to name that class."""
        owner = self.cases[0].sample.variables.get("__class__")
        return re.sub(r"\bsuper\(\)", f"super({owner.value.__name__}, self)", text) if owner else text


def as_tuple(items: Sequence[str]) -> str:
    return "(" + "".join(item + ", " for item in items) + ")"


def is_plain_data(value: Any) -> bool:
    """Whether every version of the compiler can return it."""
    if type(value) in (tuple, list):
        return 0 < len(value) <= MAX_ITEMS and all(map(is_plain_data, value))
    return is_tensor(value) or type(value) in (bool, int, float)


def _pieces(
    expression: str, value: Any, is_whole: Callable[[Any], bool], given: set[int], depth: int = 0
) -> Iterator[tuple[str, Any]]:
    if is_whole(value):
        yield expression, value
    elif depth < MAX_DEPTH and id(value) not in given:
        for suffix, item in list(_members(value))[:MAX_ITEMS]:
            yield from _pieces(expression + suffix, item, is_whole, given, depth + 1)


def _members(value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, (tuple, list)):
        yield from ((f"[{index}]", item) for index, item in enumerate(value))
    elif type(value) is dict:
        yield from ((f"[{key!r}]", item) for key, item in value.items() if is_literal(key))
    elif not callable(value):
        fields = getattr(value, "__dict__", {}).items()
        yield from ((f".{name}", item) for name, item in fields if is_tensor(item) and not name.startswith("_"))


def _nodes(statements: Sequence[Statement]) -> list[ast.stmt]:
    return [node for statement in statements for node in statement.nodes]


def _drop_jumps(lines: dict[int, str], nodes: Sequence[ast.stmt], keeps_returns: bool) -> None:
    """Take out the jumps to code that is not part of the statements."""
    jumps: list[Any] = [node for node in own_nodes(nodes, LOOPS) if isinstance(node, (ast.Break, ast.Continue))]
    jumps += [node for node in own_nodes(nodes) if isinstance(node, ast.Return) and not keeps_returns]
    for node in jumps:
        line, keyword = lines[node.lineno].encode(), type(node).__name__.lower().encode()
        replacement = b"_ =" if getattr(node, "value", None) else b"pass"
        lines[node.lineno] = (
            line[: node.col_offset] + line[node.col_offset :].replace(keyword, replacement, 1)
        ).decode()
