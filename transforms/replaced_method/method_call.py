"""After `Tensor.expand = widened`, `x.expand(3, 2)` becomes `widened(x, 3, 2)` or `Tensor.expand(x, 3, 2)`."""

import ast
from collections.abc import Iterator
from functools import partial

from msfix.analysis.control import position
from msfix.analysis.proof import Proof
from msfix.analysis.survey import Survey
from msfix.analysis.values import NUMBERS, Kind
from msfix.compilers import Compiler, between
from msfix.errors import Refusal
from msfix.graph import framework
from msfix.graph.referents import Expression, External
from msfix.graph.scopes import Binding, Function
from msfix.rewrite.editor import Rewrite
from msfix.rule import Pattern, Problem

from .patches import is_unconditional, place_of

# In PyNative mode their operations give a StubTensor, which misses what is assigned to `Tensor`.
_HAS_STUBS = between("2.0", "2.6")


def check(call: ast.Call, code: Survey) -> Iterator[Problem]:
    method = call.func
    if not isinstance(method, ast.Attribute):
        return
    patches = code.names.replacements("mindspore.Tensor", method.attr)
    if patches and _may_be_of_tensor(code, method):
        message = (
            f"`Tensor.{method.attr}` is assigned at {place_of(patches[0])}, but graph mode calls the built-in method, "
            "or where there is none loses the gradient."
        )
        # The built-in method may happen to do the same.
        yield Problem(method, message, partial(fix, call, method, patches, code.target), certain=False)


def _may_be_of_tensor(code: Survey, method: ast.Attribute) -> bool:
    is_unread = all(isinstance(each, Expression) for each in code.resolve(method))
    return is_unread and code.likely(method.value).may_be(Kind.TENSOR, Kind.UNKNOWN)


def fix(call: ast.Call, method: ast.Attribute, patches: list[Binding], target: Compiler, rewrite: Rewrite) -> None:
    code = rewrite.code
    _require_in_effect(code, patches)
    if code.likely(method.value).is_known:
        # On a number or None the call has never worked.
        code.require(method.value, Kind.TENSOR, *NUMBERS, Kind.BOOL, Kind.NONE)
    else:
        code.assume(f"This assumes that {code.quote(method.value)} is a Tensor.")
    if any(value.type == "Parameter" for value in code.likely(method.value)):
        code.assume(f"This assumes that Parameter has no `{method.attr}` of its own.")
    for own in code.names.methods_named(method.attr):
        if own.owner and {"mindspore.Tensor", "mindspore.Parameter"} & set(code.names.framework_bases(own.owner)):
            code.assume(f"This assumes that it is no `{own.owner.name}`, which has its own `{method.attr}`.")
    if target & _HAS_STUBS and not code.names.replacements("mindspore.StubTensor", method.attr):
        code.assume(f"This assumes that it is meant for a StubTensor too, which has its own `{method.attr}`.")
    name = "" if code.names.project.replacement_by_text(method.attr) else _name_here(code, patches)
    if not name and target & Compiler.OLD:
        raise Refusal("this version can call the function only by a name of its own, and it has none here")
    function = name or rewrite.spell(f"mindspore.Tensor.{method.attr}")
    rewrite.replace(call, rewrite.with_first_argument(call, function, method.value))


def _name_here(code: Proof, patches: list[Binding]) -> str:
    """The name under which this code knows the one function that is assigned, or ""."""
    match code.names.bound(patches):
        case [Function() as function] if code.names.named(function.name, code.scope) == [function]:
            return function.name
    return ""


def _require_in_effect(code: Proof, patches: list[Binding]) -> None:
    """Through the class, the compiler would read the source of a built-in method, and most of those fail."""
    for patch in patches:
        if not all(isinstance(each, Function) or _is_operation(each) for each in code.names.bound([patch])):
            raise Refusal(f"what is assigned at {place_of(patch)} may be no plain function")
    sure = list(filter(is_unconditional, patches))
    if not sure:
        raise Refusal(f"it is assigned only under a condition ({place_of(patches[0])})")
    if all(patch.scope is not code.scope.module or _follows_own_call(code, patch) for patch in sure):
        code.assume(f"This assumes that {place_of(sure[0])} has run before the network is called.")


def _follows_own_call(code: Proof, patch: Binding) -> bool:
    """Whether the file runs some of the project's code as it loads, before it assigns the method."""
    earlier = (call for call in patch.scope.nodes(ast.Call) if position(call) < position(patch.statement))
    return any(code.names.callees(call, patch.scope) for call in earlier)


def _is_operation(referent: object) -> bool:
    return isinstance(referent, External) and bool(framework.operation(referent.name))


PATTERN = Pattern(
    triggers=(ast.Call,),
    check=check,
    advice="Call the project's function directly, with the Tensor as its first argument.",
    messages=("The parameters number of the function is", r"Tensor\S* object has no attribute"),
)
