"""A call of a Tensor's method, and what the catalog says of it."""

import ast
from functools import cache, reduce
from operator import or_
from typing import NamedTuple

from .. import catalog
from ..catalog import Outcome
from ..compilers import RUN, VERSIONS, Compiler, since
from ..graph.referents import Expression
from .code import Code
from .interpreter import ARRAY_EXPORTS, NUMBER_EXPORTS
from .proof import Proof
from .survey import Survey
from .values import Kind

_EVERY_VERSION = since("1.9")
# The rules host-call and forbidden-call report these.
_REPORTED_ELSEWHERE = (*ARRAY_EXPORTS, *NUMBER_EXPORTS, "assign_value", "set_const_arg")
_suspicions: dict[tuple[object, ...], Compiler] = {}


class MethodCall(NamedTuple):
    node: ast.Call
    tensor: ast.expr
    name: str
    api: catalog.Api
    # False where the receiver is only taken for a Tensor.
    is_sure: bool

    @property
    def keywords(self) -> list[str]:
        return [each.arg or "**" for each in self.node.keywords]

    @property
    def outcome(self) -> Outcome:
        """What was measured of this very form."""
        has_star = any(isinstance(each, ast.Starred) for each in self.node.args)
        return Outcome() if has_star else self.outcome_with(len(self.node.args), self.keywords)

    def outcome_with(self, by_position: int, keywords: list[str]) -> Outcome:
        wanted = sorted(["_"] * by_position + [f"{each}=" for each in keywords])
        forms = catalog.outcomes(self.api.name).items()
        return next((outcome for form, outcome in forms if sorted(filter(None, form.split(", "))) == wanted), Outcome())

    def always(self, verdict: str, keyword: str = "") -> Compiler:
        """The compilers that gave one verdict for every measured form, or for every form with some keyword."""
        forms = catalog.outcomes(self.api.name).items()
        outcomes = [outcome for form, outcome in forms if not keyword or f"{keyword}=" in form.split(", ")]
        given = reduce(or_, (getattr(each, verdict) for each in outcomes), Compiler(0))
        return given & ~reduce(or_, (each.works for each in outcomes), Compiler(0))

    def by_keywords(self, verdict: str) -> Compiler:
        """The compilers that give a verdict for this form, or for one of its keywords wherever that was measured."""
        own: Compiler = getattr(self.outcome, verdict)
        return reduce(or_, (self.always(verdict, each) for each in self.keywords), own) & ~self.outcome.works

    @property
    def absent(self) -> Compiler:
        """Of a version that was not run, the catalog knows only the methods that those on both sides have."""
        return Compiler(sum(VERSIONS[version].value for version in RUN)) & ~self.api.exists

    @property
    def suspected(self) -> Compiler:
        """The compilers against which the catalog has anything for this form."""
        own = self.outcome
        measured = own.missing | own.arguments | own.fails | own.first | own.differs
        inferred = self.always("missing") | self.by_keywords("keyword") | self.by_keywords("no_kernel")
        return self.absent | measured | inferred


def suspect_call(code: Survey, call: ast.Call) -> MethodCall | None:
    """Like `method_call`, but only a form that the target may get wrong."""
    if not isinstance(call.func, ast.Attribute) or not (api := _doubtful(call.func.attr)):
        return None
    form = call.func.attr, *map(type, call.args), *(each.arg for each in call.keywords)
    if form not in _suspicions:
        _suspicions[form] = MethodCall(call, call.func.value, call.func.attr, api, False).suspected
    return method_call(code, call) if _suspicions[form] & code.target else None


def method_call(code: Code, call: ast.Call) -> MethodCall | None:
    """A call of a built-in Tensor method that some compiler lacks or gets wrong in some form."""
    method = call.func
    if not isinstance(method, ast.Attribute) or not (api := _doubtful(method.attr)):
        return None
    if not all(isinstance(each, Expression) for each in code.resolve(method)):
        return None
    found = code.likely(method.value)
    if not found.is_tensor and not _is_taken_for_tensor(code, method):
        return None
    if code.names.replacements("mindspore.Tensor", method.attr):
        return None  # The rule replaced-method reports it.
    return MethodCall(call, method.value, method.attr, api, found.is_surely_tensor)


@cache
def _doubtful(name: str) -> catalog.Api | None:
    api = catalog.method("Tensor", name)
    if not api or name in _REPORTED_ELSEWHERE:
        return None
    is_wrong = any(each.is_wrong or each.no_kernel for each in catalog.outcomes(api.name).values())
    return api if is_wrong or api.exists != _EVERY_VERSION else None


def _is_taken_for_tensor(code: Code, method: ast.Attribute) -> bool:
    """Whether the receiver may be a Tensor, and nothing else in sight has such a method."""
    found = code.likely(method.value)
    if not found.are(Kind.TENSOR, Kind.UNKNOWN, Kind.NONE) or found.are(Kind.NONE) or code.scope.is_self(method.value):
        return False
    is_pythons = any(hasattr(each, method.attr) for each in (list, dict, str, set))
    return not is_pythons and not code.names.methods_named(method.attr)


def require_tensor(code: Proof, tensor: ast.expr) -> None:
    if code.likely(tensor).is_known:
        code.require(tensor, Kind.TENSOR, Kind.NONE)
    else:
        code.assume(f"This assumes that {code.quote(tensor)} is a Tensor.")
