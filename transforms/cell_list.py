"""Layers in a plain list go into an nn.CellList."""

import ast
import re
from collections.abc import Iterator
from functools import partial

from msfix.analysis.code import Code
from msfix.errors import Refusal
from msfix.graph.names import Expression, Instance, Referent, made_by
from msfix.graph.scopes import COMPREHENSIONS, Binding, Class, last_name
from msfix.rewrite.legacy.editor import Rewrite
from msfix.rule import Problem, Rule

_HAS_WEIGHTS = re.compile(
    r"mindspore\.(Parameter|(mint\.)?nn\.(Dense|Linear|Conv|Embedding|LSTM|GRU|RNN|PReLU|\w*Norm|Multi|Transformer).*)"
)
_MAY_BE_CONTAINER = (ast.List, ast.ListComp, ast.Dict, ast.DictComp, ast.Name)
_METHODS_OF_CELL = {"cells", "buffers", "apply", "compile", "shard", "recompute", "name_cells"}


def check_cell(code: Code) -> Iterator[Problem]:
    cls = code.scope
    assert isinstance(cls, Class)
    for name, [store, *later] in cls.fields.items():
        if later or not isinstance(store.value, _MAY_BE_CONTAINER) or store.scope.name != "__init__":
            continue
        containers = [each for each in code.names.bound([store]) if isinstance(each, Expression)]
        layers = [layer for container in containers for layer in code.names.contents(container)]
        if _names_collide(code, layers) and _is_used(code, cls, name) and not _is_wrapped(code, store):
            message = f"The layers in {code.quote(store.node)} are not registered, so their Parameter names collide."
            unsafe = "their Parameters get new names, and are from now on trained and saved."
            yield Problem(store.statement, message, partial(fix, store, containers, layers), unsafe, scope=store.scope)


def _names_collide(code: Code, layers: list[Referent]) -> bool:
    cells = (layer for layer in layers if isinstance(layer, Instance) and code.names.is_cell(layer.maker))
    weighted = [cell for cell in cells if _has_weights(code, cell, set()) and not _is_registered(cell)]
    return len(weighted) > 1 or any(map(_is_repeated, weighted))


def _is_used(code: Code, cls: Class, name: str) -> bool:
    compiled = (method for method in cls.methods if method in code.graph)
    return any(node.attr == name for method in compiled for node in method.nodes(ast.Attribute))


def _has_weights(code: Code, referent: Referent, seen: set[Class]) -> bool:
    if isinstance(referent, Instance) and isinstance(cls := referent.maker, Class):
        bases = (base for base in code.names.lineage(cls) if isinstance(base, Class))
        fields = [store for base in bases for stores in base.fields.values() for store in stores]
        return cls not in seen and any(_has_weights(code, each, seen | {cls}) for each in code.names.bound(fields))
    if isinstance(referent, Instance) and referent.call and made_by(referent) == "mindspore.nn.SequentialCell":
        given = [each for argument in referent.call.args for each in code.names.resolve(argument, referent.scope)]
        return any(_has_weights(code, inner, seen) for each in given for inner in (each, *code.names.contents(each)))
    return bool(_HAS_WEIGHTS.fullmatch(made_by(referent)))


def _is_registered(layer: Instance) -> bool:
    """Whether a layer is also stored on `self`, directly or by a call."""
    holder = layer.scope.parent_of(layer.call) if layer.call else None
    called = {last_name(call.func) for call in layer.scope.nodes(ast.Call)}
    registers = bool(called & {"insert_child_to_cell", "update_parameters_name", "setattr"})
    return registers or (isinstance(holder, ast.Assign) and isinstance(holder.targets[0], ast.Attribute))


def _is_repeated(layer: Instance) -> bool:
    around = layer.scope.ancestors(layer.call) if layer.call else ()
    return any(isinstance(each, (ast.For, ast.While, *COMPREHENSIONS)) for each in around)


def _is_wrapped(code: Code, store: Binding) -> bool:
    """Whether the same list is also handed to a CellList or a SequentialCell."""
    spellings = {ast.unparse(each) for each in (store.node, store.value) if each}
    calls = (
        call
        for call in store.scope.nodes(ast.Call)
        if code.names.external(call.func, store.scope).endswith(("CellList", "SequentialCell"))
    )
    return any(ast.unparse(each).lstrip("*") in spellings for call in calls for each in call.args)


def fix(store: Binding, containers: list[Expression], layers: list[Referent], rewrite: Rewrite) -> None:
    code, value = rewrite.code, store.value
    assert value
    are_cells = all(isinstance(layer, Instance) and code.names.is_cell(layer.maker) for layer in layers)
    if not are_cells or not all(isinstance(each.node, ast.List | ast.ListComp) for each in containers):
        raise Refusal("it is a dict, or holds more than Cells")
    if last_name(store.node) in _METHODS_OF_CELL:
        raise Refusal(f"Cell has a method `{last_name(store.node)}`, so the attribute needs another name first")
    assert isinstance(store.statement, ast.stmt)
    if isinstance(value, ast.Name) and code.flow.is_read_after(store.statement, value.id):
        raise Refusal(f"`{value.id}` is used again, and a CellList would be a copy")
    is_empty = isinstance(value, ast.List) and not value.elts
    start, end = rewrite.source.span(value)
    rewrite.edit(start, end if is_empty else start, f"{rewrite.spell('mindspore.nn.CellList')}(")
    rewrite.edit(end, end, ")")


RULE = Rule(
    name="cell-list",
    summary="layers kept in a plain list or dict",
    explanation="A Cell does not register the layers in a plain container. Their Parameters all keep the name "
    "`weight`, which the compiler rejects, and in either mode they are neither trained nor saved.",
    advice="Keep the layers in an nn.CellList, or each in an attribute of its own.",
    symptom="its name 'weight' already exists. Please set a unique name for the parameter.",
    messages=("its name '.*' already exists",),
    check_cell=check_cell,
)
