"""The view of the code that a fix is given, which keeps a record of all that the fix relies on."""

import ast
from collections.abc import Collection, Iterable
from typing import Self, TypeVar

from ..errors import Refusal
from ..graph.calls import Call
from ..graph.framework import OPERATOR_METHODS
from ..graph.scopes import Binding, Function, Scope, Site
from .aliases import copied_dicts, shared_at
from .callees import outside_name
from .code import Code
from .control import names_read, position, within
from .effects import changes_nothing, side_effect
from .evidence import Basis, Evidence
from .facts import Facts
from .flow import name_of
from .handlers import guarded_call, is_caught
from .tensors import may_be_parameter, may_outlive
from .values import Fact, Kind, Values, fact

T = TypeVar("T")

_TENSOR_CLASSES = frozenset({"mindspore.Tensor", "mindspore.Parameter"})


class Proof(Code):
    """A fix may rest only on what is known. The engine calls it safe where `assumptions` stays empty."""

    def __init__(self, facts: Facts, scope: Scope, assumptions: list[str] | None = None) -> None:
        super().__init__(facts, scope)
        self.assumptions = [] if assumptions is None else assumptions
        # What an eager run has settled for the fix, in sentences.
        self.observations: list[str] = []

    def at(self, scope: Scope) -> Self:
        other = type(self)(self.facts, scope, self.assumptions)
        other.observations = self.observations
        return other

    def assume(self, sentence: str) -> None:
        """Make the fix unsafe, and say what it takes for granted or may change."""
        _add(self.assumptions, sentence)

    def rely_on(self, basis: Basis) -> None:
        """Record the evidence for a fact that the fix needs."""
        if basis.evidence is Evidence.OBSERVED:
            _add(self.observations, f"The run showed that {basis.claim}.")
        elif basis.evidence is Evidence.ASSUMED:
            remedy = f" The annotation `{basis.annotation}` would settle it." if basis.annotation else ""
            self.assume(f"This assumes that {basis.claim}.{remedy}")

    # Facts that serve to choose between forms. Anything weaker than an observation is unknown here.

    def proved(self, node: ast.expr) -> Fact:
        return self._relying(fact(self.likely(node), Evidence.OBSERVED))

    def proved_held(self, bindings: Iterable[Binding]) -> Fact:
        return self._relying(fact(self.likely_held(bindings), Evidence.OBSERVED))

    def _relying(self, found: Fact) -> Fact:
        for basis in sorted({basis for value in found for basis in (value.basis, value.detail_basis)}):
            self.rely_on(basis)
        return found

    # Facts that the fix needs. Each refuses on an unknown, and makes the fix unsafe on an assumption.

    def require(self, node: ast.expr, *kinds: Kind) -> Fact:
        """What an expression is. Refuse unless that is one of `kinds`, or anything known if none is given."""
        return self._require(self.likely(node), self.quote(node), kinds)

    def require_held(self, bindings: Iterable[Binding], *kinds: Kind) -> Fact:
        listed = list(bindings)
        return self._require(self.likely_held(listed), f"`{name_of(listed[0])}`" if listed else "a variable", kinds)

    def _require(self, found: Values, subject: str, kinds: tuple[Kind, ...]) -> Fact:
        if not found.is_known:
            raise Refusal(f"msfix cannot tell what {subject} is")
        if kinds and not found.are(*kinds):
            raise Refusal(f"{subject} may not be {' or '.join(kind.noun for kind in kinds)}")
        return self._relying(fact(found, Evidence.ASSUMED))

    def require_constant(self, node: ast.expr) -> int | float:
        return self._require_detail(node, self.likely(node).constant, "value")

    def require_dtype(self, node: ast.expr) -> str:
        self.require(node, Kind.TENSOR)
        return self._require_detail(node, self.likely(node).dtype or None, "dtype")

    def require_rank(self, node: ast.expr) -> int:
        self.require(node, Kind.TENSOR)
        return self._require_detail(node, self.likely(node).rank, "rank")

    def require_signed(self, node: ast.expr) -> None:
        """Refuse a whole number that could wrap round when one is taken from it."""
        if any(each.kind is Kind.TENSOR and not each.dtype.startswith("int") for each in self.likely(node)):
            raise Refusal(f"{self.quote(node)} may be unsigned, and would wrap round below zero")
        if not self.proved(node).are(Kind.INT, Kind.BOOL, Kind.TENSOR):
            self.assume(f"This assumes that {self.quote(node)} is not unsigned, which would wrap round below zero.")

    def _require_detail(self, node: ast.expr, detail: T | None, noun: str) -> T:
        if detail is None:
            raise Refusal(f"msfix cannot tell the {noun} of {self.quote(node)}")
        found = self.likely(node)
        # No annotation settles a detail, so its evidence is the one to name.
        self.rely_on(found.detail_basis if found.detail_basis.evidence <= found.basis.evidence else found.basis)
        return detail

    def require_callee(self, call: ast.Call) -> Function:
        """The one function that a call runs, which nothing in sight replaces."""
        if function := self.callee(call):
            untraced = function.owner and self.facts.callees.untraced_store(function.owner)
            if site := self.names.project.replacement_by_text(function.name) or untraced:
                self.assume(f"This assumes that the call at {site.place} does not replace `{function.name}`.")
            return function
        if any(isinstance(each, Function) for each in self.callees(call)):
            raise Refusal(f"other code may replace or wrap {self.quote(call.func)}")
        raise Refusal(f"msfix cannot tell which function {self.quote(call.func)} is")

    def require_external(self, call: ast.Call) -> str:
        """The canonical name of the one outside function, Primitive or layer that a call runs."""
        names = set(map(outside_name, self.callees(call)))
        if len(names) != 1 or "" in names:
            raise Refusal(f"{self.quote(call.func)} may be another function")
        return names.pop()

    def rely_on_builtin(self, operator: ast.operator) -> None:
        """Make a fix unsafe that spells a Tensor's operator another way, where the project has a method for it."""
        plain = OPERATOR_METHODS[type(operator)]
        for name in (plain, plain.replace("__", "__i", 1)):
            if self.names.replacements("mindspore.Tensor", name):
                self.assume(f"This assumes that the project's `Tensor.{name}` does what the built-in one does.")
            for method in self.names.methods_named(name):
                if method.owner and _TENSOR_CLASSES.intersection(self.names.framework_bases(method.owner)):
                    self.assume(f"This assumes that no `{method.owner.name}` gets here, which has its own `{name}`.")

    def require_callers(self, function: Function) -> list[Call]:
        """All calls of a function. Refuse if it is handed to code that msfix cannot follow."""
        if site := self.graph.callers.escapes(function):
            raise Refusal(f"`{function.name}` may have callers that msfix cannot see ({site.place})")
        return self.graph.callers.of(function)

    def require_pure(self, *nodes: ast.AST, harmless: Iterable[Scope] = ()) -> None:
        """Refuse unless some code may be skipped, repeated or moved without anyone noticing."""
        if effect := side_effect(self, nodes, harmless):
            shown = effect.iter if isinstance(effect, ast.For | ast.comprehension) else effect
            raise Refusal(f"{self.quote(shown)} may have a side effect")

    def rely_on_cheap(self, node: ast.expr) -> None:
        """Make a fix unsafe that repeats a call of the project's. Repeats within repeats multiply."""
        for call in within(node, ast.Call):
            if any(isinstance(each, Function) for each in self.callees(call)):
                self.assume(f"This assumes that {self.quote(call)} costs little, since it now runs more than once.")

    def require_unprobed(self, name: str) -> None:
        """Refuse where working code may ask whether a variable is bound."""
        if any(each.handlers and name in names_read(each.body) for each in within(self.scope.body, ast.Try)):
            raise Refusal("a `try` may rely on the NameError")
        if any(self.builtin(call) in ("locals", "vars", "dir") and not call.args for call in self.nodes(ast.Call)):
            raise Refusal("the function lists its own variables, and would find this one too")

    def require_uncaught(self, error: str, *classes: type[Exception]) -> None:
        """Refuse where a handler may rely on an error that the new code does not raise."""
        if any(function.nodes(ast.Try) for function in self.graph.upstream([self.function])):
            raise Refusal(f"a `try` may be waiting for {error}")
        if any(is_caught(self, each.body[0], classes) for each in self.nodes(ast.With)):
            raise Refusal(f"a `with` may be waiting for {error}")
        if call := guarded_call(self, classes):
            self.assume(f"This assumes that the call at {Site(*call).place} does not rely on {error}.")

    def rely_on_copy(self, row: ast.Subscript, harmless: Collection[ast.AST] = ()) -> None:
        """An int index gives a view of a Tensor, and a Tensor index a copy. A write in place can tell."""
        user = self.parent(row)
        is_operand = isinstance(user, ast.BinOp | ast.Compare | ast.UnaryOp)
        while_held = [user] if is_operand else self.scope.body
        if (not is_operand and may_outlive(self, row)) or not changes_nothing(self, while_held, but=harmless):
            self.assume(f"This assumes that neither {self.quote(row)} nor its source is changed in place.")

    def rely_on_no_parameter(self, node: ast.expr, reason: str) -> None:
        """Make a fix unsafe that treats a Parameter another way than the original did."""
        if may_be_parameter(self, node):
            self.assume(f"This assumes that {self.quote(node)} is no Parameter, {reason}.")

    def rely_on_int(self, node: ast.expr) -> None:
        """Make a fix unsafe that takes only Python's int where the original took NumPy's, or a Tensor, too."""
        if not self.proved(node).are(Kind.INT):
            self.assume(f"This assumes that {self.quote(node)} is a Python int.")

    def rely_on_plain_sum(self, terms: ast.expr) -> None:
        """Make a fix unsafe that adds in a loop what `sum` added. From Python 3.12, that rounds floats more exactly."""
        items = fact(self.likely(terms).items, Evidence.ASSUMED)
        if items.may_be(Kind.FLOAT):
            self.assume("This assumes that the terms are no Python floats, whose sum may differ in the last digit.")
        else:
            self.rely_on(items.basis)

    def require_unshared(self, container: ast.expr) -> None:
        """Refuse unless only this variable can reach a list or dict, so that a changed copy may take its place."""
        if shared := shared_at(self, container):
            line = position(shared)[0]
            raise Refusal(f"other code may hold {self.quote(container)} (line {line}) and would miss the change")

    def rely_on_plain_dict(self, mapping: ast.expr) -> None:
        """Make a fix unsafe that takes the copy of a defaultdict, an OrderedDict or a Counter for a plain dict."""
        for original, scope in copied_dicts(self, mapping):
            self.assume(f"This assumes that {self.at(scope).quote(original)} is a plain dict.")

    def rely_on_comparable(self, node: ast.expr) -> None:
        """Make a fix unsafe that compares what may be a uint16 or uint32 Tensor with an int, which no kernel does."""
        found = self.proved(node)
        tensors = (each for each in found if each.kind is Kind.TENSOR)
        if not found.is_known or not all(each.dtype.startswith(("float", "int", "uint8")) for each in tensors):
            self.assume("This assumes a dtype that can be compared, which uint16 and uint32 cannot.")


def _add(sentences: list[str], sentence: str) -> None:
    if sentence not in sentences:
        sentences.append(sentence)
