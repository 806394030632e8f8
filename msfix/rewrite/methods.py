"""The forms that can stand in for a method's call. Which one works depends on the compiler."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial

from .. import catalog
from ..analysis.methods import MethodCall, require_tensor
from ..compilers import NEWEST, Compiler
from .editor import Rewrite
from .keywords import by_position, pass_by_position

# By the method's name and its number of arguments: the same in words that every version has.
_OLDER_FORMS = {
    ("dim", 0): "$tensor.ndim",
    ("ndimension", 0): "$tensor.ndim",
    ("numel", 0): "$tensor.size",
    ("nelement", 0): "$tensor.size",
    ("unsqueeze", 1): "$tensor.expand_dims($argument)",
    ("type_as", 1): "$tensor.astype($argument.dtype)",
    ("bool", 0): "$tensor.astype(mindspore.bool_)",
    ("int", 0): "$tensor.astype(mindspore.int32)",
    ("long", 0): "$tensor.astype(mindspore.int64)",
    ("half", 0): "$tensor.astype(mindspore.float16)",
    ("float", 0): "$tensor.astype(mindspore.float32)",
    ("double", 0): "$tensor.astype(mindspore.float64)",
}

Repair = Callable[[MethodCall, Compiler, Rewrite], None]


def repairs(call: MethodCall, wrong: Compiler) -> Iterator[tuple[Compiler, Callable[[Rewrite], None] | None]]:
    """Some compilers in groups that share a repair, each with that repair."""
    groups: dict[Repair | None, Compiler] = defaultdict(lambda: Compiler(0))
    for compiler in wrong:
        groups[_repair(call, compiler)] |= compiler
    for repair, compilers in groups.items():
        yield compilers, partial(repair, call, compilers) if repair else None


def overloads(call: MethodCall, compilers: Compiler) -> list[list[str]]:
    """The method's signatures on any of some compilers. The strict level was measured on the newest."""
    versions = (NEWEST if each is Compiler.STRICT else each for each in compilers)
    return [list(each) for each in dict.fromkeys(tuple(o) for version in versions for o in call.api.overloads(version))]


def _repair(call: MethodCall, compiler: Compiler) -> Repair | None:
    if not call.keywords and (call.name, len(call.node.args)) in _OLDER_FORMS:
        return _older_form
    arguments = by_position(call.node, overloads(call, compiler)) if call.keywords else None
    if arguments and compiler in call.outcome_with(len(arguments), []).works:
        return _without_keywords
    if call.node.args and len(overloads(call, compiler)) > 1:
        return None  # The function was compared with one signature, and these arguments may be meant for another.
    function = catalog.find(f"mindspore.ops.{call.name}")
    if not function or not function.is_pure or not call.api.is_pure:
        return None  # Only their results were compared.
    return _function if compiler in call.outcome.function and function.lasts_from(compiler) else None


def _older_form(call: MethodCall, compilers: Compiler, rewrite: Rewrite) -> None:
    require_tensor(rewrite.code, call.tensor)
    if call.name == "unsqueeze":
        rewrite.code.rely_on_int(call.node.args[0])
    template = _OLDER_FORMS[call.name, len(call.node.args)]
    rewrite.replace(call.node, template, tensor=call.tensor, argument=call.node.args)


def _without_keywords(call: MethodCall, compilers: Compiler, rewrite: Rewrite) -> None:
    require_tensor(rewrite.code, call.tensor)
    if any(len(overloads(call, each)) > 1 for each in compilers):
        rewrite.code.assume(f"By position the arguments may pick another form of `{call.name}`, with another dtype.")
    pass_by_position(rewrite, call.node, overloads(call, compilers))


def _function(call: MethodCall, compilers: Compiler, rewrite: Rewrite) -> None:
    require_tensor(rewrite.code, call.tensor)
    function = rewrite.spell(f"mindspore.ops.{call.name}")
    rewrite.replace(call.node, rewrite.with_first_argument(call.node, function, call.tensor))
