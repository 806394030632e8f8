"""The names that the Parameters of a new layer have, until a Cell that holds it puts a prefix before them."""

import ast
import re

from msfix.analysis.control import within
from msfix.graph.names import Instance, Names, Referent, made_by
from msfix.graph.scopes import Class, Scope, last_name

MESSAGE = "name (.* )?already exists"
# One Parameter of each kind of layer is enough to show a collision.
_LAYERS = {
    r"mindspore\.(mint\.)?nn\.(Dense|Linear|Conv\w+)": "weight",
    r"mindspore\.nn\.(Batch|Layer|Group)Norm(\dd)?": "gamma",
    r"mindspore\.nn\.Embedding": "embedding_table",
    r"mindspore\.nn\.PReLU": "w",
    r"mindspore\.nn\.(LSTM|GRU|RNN)": "weight_ih_l0",
    r"mindspore\.nn\.(LSTM|GRU|RNN)Cell": "weight_ih",
    r"mindspore\.nn\.MultiheadAttention": "out_proj.weight",
    r"mindspore\.nn\.Transformer(En|De)coderLayer": "self_attn.out_proj.weight",
    r"mindspore\.nn\.Transformer(En|De)coder": "layers.0.self_attn.out_proj.weight",
}
_SEQUENCES = ("mindspore.nn.SequentialCell", "mindspore.nn.CellList")


def parameter_names(names: Names, layer: Referent, around: frozenset[Referent] = frozenset()) -> set[str]:
    """Some of them. `around` holds the layers that this one is part of."""
    if not isinstance(layer, Instance) or not layer.call or layer in around:
        return set()
    around |= {layer}
    if isinstance(layer.maker, Class):
        return _of_class(names, layer.maker, around) if names.is_cell(layer.maker) else set()
    if made_by(layer) in _SEQUENCES:
        given = (each for argument in layer.call.args for each in names.resolve(argument, layer.scope))
        parts = (part for each in given for part in names.contents(each) or [each])
        return {f"{index}.{name}" for index, part in enumerate(parts) for name in parameter_names(names, part, around)}
    return {name for maker, name in _LAYERS.items() if re.fullmatch(maker, made_by(layer))}


def _of_class(names: Names, cls: Class, around: frozenset[Referent]) -> set[str]:
    ancestry, found = names.ancestry(cls), set[str]()
    if any(renames(method, method.body) for base in ancestry for method in base.methods):
        return found
    for field, stores in (each for base in ancestry for each in base.fields.items()):
        for held in names.bound(stores):
            if isinstance(held, Instance) and held.call and made_by(held) == "mindspore.Parameter":
                found |= _of_parameter(held.call, field)
            else:
                found |= {f"{field}.{name}" for name in parameter_names(names, held, around)}
    return found


def _of_parameter(call: ast.Call, field: str) -> set[str]:
    """A computed name may differ from one layer to the next."""
    match [*call.args[1:2], *(keyword.value for keyword in call.keywords if keyword.arg == "name")]:
        case []:
            return {field}
        case [ast.Constant(str(name))]:
            return {name}
    return set()


def renames(scope: Scope, statements: list[ast.stmt]) -> bool:
    """Whether some statements give Parameters new names, or register a layer by a call."""
    called = {last_name(call.func) for call in within(statements, ast.Call)}
    if called & {"update_parameters_name", "insert_child_to_cell", "setattr", "__setattr__"}:
        return True
    stores = (each for each in within(statements, ast.Attribute) if isinstance(each.ctx, ast.Store))
    return any(store.attr == "name" and not scope.is_self(store.value) for store in stores)
