"""A change to a list, a dict or a plain Tensor on `self`."""

import ast
from collections.abc import Iterator

from msfix import catalog
from msfix.analysis.aliases import access_path
from msfix.analysis.survey import Survey
from msfix.compilers import Compiler
from msfix.graph.referents import Expression, made_by
from msfix.rule import Pattern, Problem

from .attributes import cell_of

_PER_PARAMETER = (
    "Keep one Parameter for each weight, as in `self.state = self.parameters.clone('state', init='zeros')`, zip it "
    "with the weights, and update it with ops.assign. This adds entries to checkpoints, so msfix leaves it to you."
)
_AS_PARAMETER = "Make it a Parameter with `requires_grad=False`, which adds an entry to checkpoints."


def check(node: ast.Subscript | ast.Call, code: Survey) -> Iterator[Problem]:
    match node:
        case ast.Subscript(ctx=ast.Store()):
            root, keys = access_path(node)
            if _is_own_tensor(code, tensor := node.value if root is node else root):
                message = f"{code.quote(tensor)} is no Parameter, so the next call silently misses this change."
                yield Problem(node, message, advice=_AS_PARAMETER, fails=Compiler(0), warns=Compiler.ALL)
            elif _is_own_container(code, root):
                message = f"{code.quote(root)} is a Python container, so the graph cannot keep state in it."
                if all(isinstance(key, ast.Constant) for key in keys):
                    yield Problem(node, message, fails=Compiler.NO_INTERPRETER)
                else:
                    yield Problem(node, message, advice=_PER_PARAMETER)
        case ast.Call(ast.Attribute(ast.Attribute() as owner, method)) if _writes(method):
            if _is_own_container(code, owner):
                yield Problem(
                    node, f"{code.quote(owner)} is a Python container, and the graph silently drops this change."
                )


def _writes(method: str) -> bool:
    apis = (catalog.method(owner, method) for owner in ("list", "dict"))
    return any(api and api.effect is catalog.Effect.WRITES for api in apis)


def _is_own_tensor(code: Survey, node: ast.expr) -> bool:
    is_own = isinstance(node, ast.Attribute) and code.scope.is_self(node.value) and cell_of(code)
    return bool(is_own) and code.likely(node).is_tensor and all(each.type != "Parameter" for each in code.likely(node))


def _is_own_container(code: Survey, node: ast.expr) -> bool:
    is_own = isinstance(node, ast.Attribute) and code.scope.is_self(node.value) and cell_of(code)
    return bool(is_own) and any(
        (isinstance(each, Expression) and isinstance(each.node, ast.Dict | ast.List | ast.DictComp))
        or made_by(each).startswith(("builtins.dict", "builtins.list", "collections."))
        for each in code.resolve(node)
    )


PATTERN = Pattern(
    triggers=(ast.Subscript, ast.Call),
    check=check,
    advice="Collect the values in a local variable and return it, or keep them in a Parameter.",
    fails=Compiler.NO_INTERPRETER,
    warns=Compiler.ALL,
    messages=("dict_setitem|dict_getitem|dict_in", "from an empty sequence"),
)
