"""Whether part of a generator may run before its consumer asks for it."""

import ast
from collections.abc import Sequence

from msfix.analysis.code import Code
from msfix.analysis.control import names_read, within
from msfix.analysis.effects import changes_nothing
from msfix.analysis.proof import Proof
from msfix.graph.scopes import Function


def may_run_early(code: Proof, inner: Proof, statements: Sequence[ast.AST], takers: Sequence[ast.AST]) -> bool:
    """Whether part of a generator gives the same before its consumer's code as after it. `takers` ask for values."""
    if not statements:
        return True
    if not inner.is_pure(*statements) or reads_variables_of(code, inner.function):
        return False
    names = [name for name in within(statements, ast.Name) if isinstance(name.ctx, ast.Load)]
    read = [each for each in (*names, *within(statements, ast.Attribute)) if not _is_only_a_path(inner, each)]
    reads_only_numbers = all(inner.is_stable(each) and inner.proved(each).is_number for each in read)
    return reads_only_numbers or changes_nothing(code, code.function.body, but=takers)


def rely_on_lasting_values(code: Proof, generator: Function, consumer: ast.AST) -> None:
    """`min` and `max` look at each value as it comes, and a list only keeps it."""
    if code.builtin(consumer) in ("min", "max") and not changes_nothing(code.at(generator), generator.body):
        code.assume(f"This assumes that `{generator.name}` does not change a value that it has yielded.")


def _is_only_a_path(code: Code, node: ast.expr) -> bool:
    """Whether a node is the `self` of `self.rate`, or a function such as `range` or `math.cos`."""
    return isinstance(code.parent(node), ast.Attribute) or code.external(node).startswith(("builtins.", "math."))


def reads_variables_of(code: Code, generator: Function) -> bool:
    """Whether an inner generator reads a variable that the function around it assigns more than once."""
    if generator.parent is not code.scope:
        return False
    outer = names_read(generator.body) - generator.bindings.keys()
    return any(len(code.scope.bindings.get(name, ())) > 1 for name in outer)
