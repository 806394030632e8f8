"""The view of the code that a check is given."""

import ast

from .code import Code
from .values import Values


class Survey(Code):
    """A finding may rest on what is likely."""

    def likely(self, node: ast.expr) -> Values:
        """What an expression probably is, on evidence of any strength."""
        return self.values(node)
