"""The view of the code that a tried repair is given."""

import ast
from collections.abc import Mapping

from ...analysis import weighing
from ...analysis.facts import Facts
from ...analysis.observed import Seen
from ...analysis.survey import Survey
from ...analysis.values import Kind, Values
from ...graph.scopes import Scope


class Scene(Survey):
    """It also knows what the run had in the variables at the cause."""

    def __init__(self, facts: Facts, scope: Scope, variables: Mapping[str, Seen] | None = None) -> None:
        super().__init__(facts, scope)
        self._variables = {name: seen for name, seen in (variables or {}).items() if seen.kind is not Kind.UNKNOWN}

    def likely(self, node: ast.expr) -> Values:
        if isinstance(node, ast.Name) and node.id in self._variables:
            return weighing.observed(node.id, frozenset([self._variables[node.id]]))
        return super().likely(node)
