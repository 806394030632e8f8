"""One function runs two networks that no Cell holds, and whose Parameters have equal names."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from msfix.analysis.code import Code
from msfix.analysis.survey import Survey
from msfix.graph.names import Instance, made_by
from msfix.graph.scopes import Function, Scope, assignments, last_name
from msfix.rule import Pattern, Problem

from .naming import MESSAGE, parameter_names, renames

# These take a network, and leave the names of its Parameters alone.
_READERS = ("copy.deepcopy", "mindspore.load_checkpoint", "mindspore.load_param_into_net", "mindspore.save_checkpoint")


class Network(NamedTuple):
    call: ast.Call
    made: Instance
    names: set[str]


def check(function: Function, code: Survey) -> Iterator[Problem]:
    if function.owner and code.names.is_cell(function.owner):
        return
    networks = [network for call in code.nodes(ast.Call) if (network := _network(code, call))]
    for index, later in enumerate(networks):
        for earlier in networks[:index]:
            if earlier.made != later.made and (shared := earlier.names & later.names):
                pair = f"{code.quote(earlier.call.func)} and {code.quote(later.call.func)}"
                message = f"{pair} both have a Parameter named `{min(shared)}`."
                yield Problem(later.call, message, certain=code.is_certain(earlier.call))
                return


def _network(code: Code, call: ast.Call) -> Network | None:
    """The network that a call runs, if its Parameters still have the names that they were made with."""
    match code.resolve(call.func):
        case [Instance(_, ast.Call() as making, scope) as made]:
            is_copy = made_by(made) == "copy.deepcopy" and len(making.args) == 1
            originals = code.names.resolve(making.args[0], scope) if is_copy else [made]
            names = parameter_names(code.names, originals[0]) if len(originals) == 1 else set()
            if names and _stays_apart(code, making, scope):
                return Network(call, made, names)
    return None


def _stays_apart(code: Code, making: ast.Call, scope: Scope) -> bool:
    """Whether a new network is neither renamed nor handed to anything that could become its parent."""
    statement = scope.statement_of(making)
    targets = [target for target, value in assignments(statement) if value is making] if statement else []
    if len(targets) != 1 or not (word := last_name(targets[0])):
        return False
    if isinstance(targets[0], ast.Attribute) and not _is_plain_field(code, targets[0], scope):
        return False
    uses = dict.fromkeys([*scope.module.mentions(word), *code.names.mentions(word)])
    return not any(_may_rename(code.at(use.scope), use.node) for use in uses)


def _is_plain_field(code: Code, target: ast.Attribute, scope: Scope) -> bool:
    owner = scope.owner
    return bool(owner and scope.is_self(target.value) and not any(map(code.names.is_cell, code.names.family(owner))))


def _may_rename(code: Code, use: ast.AST) -> bool:
    if isinstance(getattr(use, "ctx", None), ast.Store):
        return False
    match code.parent(use):
        case ast.Attribute() as method:
            statement = code.scope.statement_of(use)
            # What `weights = net.trainable_params()` gives may be renamed by any later statement.
            is_kept = isinstance(statement, ast.Assign) and statement.value is code.call_of(method)
            return renames(code.scope, [statement] if statement and not is_kept else code.scope.body)
        case ast.Call(function):
            return function is not use and code.external(function) not in _READERS
    return True


PATTERN = Pattern(
    triggers=(Function,),
    check=check,
    advice="Give one a prefix before its optimizer is made, as in `target.update_parameters_name('target.')`, or keep "
    "both in one Cell. Either changes the keys of its checkpoints.",
    messages=(MESSAGE,),
)
