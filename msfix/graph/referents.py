"""What an expression can refer to."""

import ast
from typing import NamedTuple

from . import framework
from .scopes import Class, Scope


class External(NamedTuple):
    """Something outside the project, by its dotted path."""

    path: str

    @property
    def name(self) -> str:
        return framework.canonical(self.path)


class Instance(NamedTuple):
    """What calling a class or an external function gives. `self` has no call."""

    maker: Class | External
    call: ast.Call | None
    scope: Scope


class Expression(NamedTuple):
    """Any other value, by the node that gives it."""

    node: ast.AST
    scope: Scope


Referent = External | Instance | Expression | Scope

# These stand for all the values in which no code is to be found, and which a tracer would collect by the thousand.
DATA = External("<data>")
ANYTHING = External("<anything>")

_LITERALS = (ast.Constant, ast.JoinedStr, ast.List, ast.Tuple, ast.Dict, ast.Set, ast.ListComp, ast.DictComp)


def made_by(referent: Referent) -> str:
    """The canonical name of the outside class or function that gave a value, or ""."""
    return referent.maker.name if isinstance(referent, Instance) and isinstance(referent.maker, External) else ""


def is_none(referent: Referent) -> bool:
    return type(referent) is Expression and type(referent.node) is ast.Constant and referent.node.value is None


def may_be_anything(referent: Referent) -> bool:
    """Whether a value may be any object of the project, as a parameter or the result of `copy.deepcopy` may."""
    if isinstance(referent, Expression):
        return not isinstance(referent.node, _LITERALS)
    maker = made_by(referent)
    is_new_object = maker.rpartition(".")[2][:1].isupper() or maker.startswith(("numpy.", "mindspore.ops."))
    return referent is ANYTHING or (bool(maker) and not is_new_object)
