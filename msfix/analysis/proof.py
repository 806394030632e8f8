"""The view of the code that a fix is given, which keeps a record of all that the fix relies on."""

import ast

from ..errors import Refusal
from ..graph.scopes import Function, Scope
from .aliases import shared_at
from .code import Code
from .effects import side_effect
from .kinds import Inference
from .values import UNKNOWN, Kind, Values


class Proof(Code):
    """A fix may rest only on what is known. The engine calls it safe where `assumptions` stays empty."""

    def __init__(self, inference: Inference, scope: Scope, assumptions: list[str] | None = None) -> None:
        super().__init__(inference, scope)
        self.assumptions = [] if assumptions is None else assumptions

    def at(self, scope: Scope) -> "Proof":
        return Proof(self.inference, scope, self.assumptions)

    def assume(self, sentence: str) -> None:
        """Make the fix unsafe, and say what it takes for granted or may change."""
        if sentence not in self.assumptions:
            self.assumptions.append(sentence)

    def proved(self, node: ast.expr) -> Values:
        """What an expression is proved to be, or else unknown. It serves to choose a neater form."""
        found = self.values(node)
        return UNKNOWN if found.may_be(Kind.UNKNOWN) or any(each.assumed for each in found) else found

    def require(self, node: ast.expr, *kinds: Kind) -> Values:
        """What an expression is. Refuse unless that is one of `kinds`, or anything known if none is given."""
        found = self.values(node)
        if not found or found.may_be(Kind.UNKNOWN):
            raise Refusal(f"msfix cannot tell what {self.quote(node)} is")
        if kinds and not found.are(*kinds):
            raise Refusal(f"{self.quote(node)} may not be a {' or '.join(kind.name.lower() for kind in kinds)}")
        if any(each.assumed for each in found):
            self.assume(f"This takes {self.quote(node)} for a Tensor.")
        return found

    def is_pure(self, *nodes: ast.AST) -> bool:
        """Whether some code is proved to have no effect."""
        return side_effect(self, nodes) is None

    def require_pure(self, *nodes: ast.AST) -> None:
        """Refuse unless some code may be skipped, repeated or moved without anyone noticing."""
        if effect := side_effect(self, nodes):
            raise Refusal(f"{self.quote(effect)} may have a side effect")

    def require_callee(self, call: ast.Call) -> Function:
        """The one function that a call runs, which nothing in sight replaces."""
        if not (function := self.callee(call)):
            raise Refusal(f"msfix cannot tell which function {self.quote(call.func)} is")
        return function

    def require_unshared(self, container: ast.expr) -> None:
        """Refuse unless only this variable can reach a list or dict, so that a changed copy may take its place."""
        if shared := shared_at(self, container):
            line = vars(shared)["lineno"]
            raise Refusal(f"other code may hold {self.quote(container)} (line {line}) and would miss the change")
