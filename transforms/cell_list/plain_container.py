"""Layers in a plain list go into an nn.CellList."""

import ast
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial

from msfix.analysis.code import Code
from msfix.analysis.control import number, position, same
from msfix.analysis.survey import Survey
from msfix.errors import Refusal
from msfix.graph.classes import class_of
from msfix.graph.names import Expression, Instance, Referent
from msfix.graph.scopes import COMPREHENSIONS, Binding, Class, Scope, Site, last_name
from msfix.rewrite.editor import Rewrite
from msfix.rule import Pattern, Problem

from .naming import MESSAGE, parameter_names, renames

_MAY_BE_CONTAINER = (ast.List, ast.ListComp, ast.Tuple, ast.Dict, ast.DictComp, ast.Name)
_METHODS_OF_CELL = {"cells", "buffers", "apply", "compile", "shard", "recompute", "name_cells"}


def check(cls: Class, code: Survey) -> Iterator[Problem]:
    for name, [store, *later] in cls.fields.items():
        if later or not isinstance(store.value, _MAY_BE_CONTAINER) or store.scope.name != "__init__":
            continue
        containers = [each for each in code.names.bound([store]) if isinstance(each, Expression)]
        layers = [layer for container in containers for layer in code.names.contents(container)]
        uses = [(method, use) for method in cls.methods if method in code.graph for use in method.spelled(name)]
        loose = _unregistered(code, cls, layers) if uses and layers else []
        if _names_collide(code, loose) and not _is_wrapped(code, store):
            always = [layer for layer in loose if not _is_optional(layer)]
            yield Problem(
                store.statement,
                f"The layers in {code.quote(store.node)} are not registered, so their Parameter names collide.",
                partial(fix, store, containers, layers),
                certain=_names_collide(code, always) and not _has_dict(containers) and _reach_several(uses),
                scope=store.scope,
            )


def _unregistered(code: Code, cls: Class, layers: list[Referent]) -> list[Instance]:
    """The new layers that are not also on `self`: directly, in a CellList or by a call."""
    fields = code.names.bound(store for stores in cls.fields.values() for store in stores)
    registered = {
        *fields,
        *(each for held in fields if isinstance(held, Instance) for each in code.names.contents(held)),
    }
    made = (layer for layer in layers if isinstance(layer, Instance) and layer not in registered)
    return [layer for layer in made if not renames(layer.scope, layer.scope.body)]


def _names_collide(code: Code, layers: list[Instance]) -> bool:
    counts: Counter[str] = Counter()
    for layer in layers:
        is_repeated = any(isinstance(each, (ast.For, ast.While, *COMPREHENSIONS)) for each in _around(layer))
        counts.update(dict.fromkeys(parameter_names(code.names, layer), 2 if is_repeated else 1))
    return any(count > 1 for count in counts.values())


def _is_optional(layer: Instance) -> bool:
    return any(isinstance(each, ast.If | ast.IfExp) for each in _around(layer))


def _around(layer: Instance) -> list[ast.AST]:
    return list(layer.scope.ancestors(layer.call)) if layer.call else []


def _reach_several(uses: Iterable[tuple[Scope, ast.AST]]) -> bool:
    """False where the graph only ever takes one item, by a literal index."""
    parents = (scope.parent_of(use) for scope, use in uses)
    indices = {number(parent.slice) if isinstance(parent, ast.Subscript) else None for parent in parents}
    return None in indices or len(indices) > 1


def _is_wrapped(code: Code, store: Binding) -> bool:
    """Whether the same list is also handed to a CellList or a SequentialCell."""
    calls = store.scope.nodes(ast.Call)
    wrappers = (c for c in calls if code.at(store.scope).external(c.func).endswith(("CellList", "SequentialCell")))
    given = (each.value if isinstance(each, ast.Starred) else each for call in wrappers for each in call.args)
    return any(same(each, spelling) for each in given for spelling in (store.node, store.value) if spelling)


def _has_dict(containers: list[Expression]) -> bool:
    return any(isinstance(each.node, ast.Dict | ast.DictComp) for each in containers)


def fix(store: Binding, containers: list[Expression], layers: list[Referent], rewrite: Rewrite) -> None:
    code, value, statement = rewrite.code, store.value, store.statement
    assert value and isinstance(statement, ast.stmt) and isinstance(store.node, ast.Attribute)
    code.assume("Their Parameters get new names, and are from now on trained and saved.")
    if _has_dict(containers):
        raise Refusal("it is a dict")
    are_cells = all(isinstance(layer, Instance) and code.names.is_cell(layer.maker) for layer in layers)
    are_lists = all(isinstance(each.node, ast.List | ast.ListComp) for each in containers)
    if not are_cells or not (are_lists or isinstance(value, ast.Tuple)):
        raise Refusal("it may hold more than Cells")
    if store.node.attr in _METHODS_OF_CELL:
        raise Refusal(f"Cell has a method `{store.node.attr}`, so the attribute needs another name first")
    if isinstance(value, ast.Name) and code.flow.is_read_after(statement, value.id):
        raise Refusal(f"`{value.id}` is used again, and a CellList would be a copy")
    if isinstance(statement, ast.Assign) and len(statement.targets) > 1:
        raise Refusal("it has a second name")

    # A layer that is appended to a CellList gets no prefix from the Cell, so the list is wrapped once it is complete.
    block, last = code.scope.block_of(statement), statement
    for use in _uses_of_list(code, store.node):
        holder = next((each for each in block if use.scope is code.scope and code.scope.contains(each, use.node)), None)
        if not holder or code.nodes(ast.Return) or isinstance(value, ast.Tuple):
            raise Refusal(_difference(code.at(use.scope), use.node))
        last = max(last, holder, key=position)
    if last is not statement:
        rewrite.insert_after(last, "$field = mindspore.nn.CellList($field)", field=store.node)
    elif isinstance(value, ast.Tuple):
        rewrite.replace(value, "mindspore.nn.CellList([$layers])", layers=value.elts)
    else:
        rewrite.replace(value, "mindspore.nn.CellList($layers)", layers=value)


def _uses_of_list(code: Code, field: ast.Attribute) -> Iterator[Site]:
    """The uses of a field, in any file, for which a CellList is not known to be as good as a list."""
    assert code.owner
    family = code.names.family(code.owner)
    scopes = (scope for cls in family for scope in cls.scopes_mentioning(field.attr))
    own = [Site(node, scope) for scope in scopes for node, _ in scope.reads(field.attr)]
    for site in dict.fromkeys([*own, *code.names.project.reads(field.attr)]):
        owners = code.names.resolve(site.node.value, site.scope) if isinstance(site.node, ast.Attribute) else []
        if any(class_of(each) in family for each in owners) and not _suits_cell_list(code.at(site.scope), site.node):
            yield site


def _suits_cell_list(code: Code, use: ast.AST) -> bool:
    match parent := code.parent(use):
        case ast.Subscript(_, index, ast.Load()):
            return not isinstance(index, ast.Slice)
        case ast.For() | ast.comprehension():
            return parent.iter is use
    return code.builtin(parent) in ("len", "enumerate", "zip")


def _difference(code: Code, use: ast.AST) -> str:
    parent = code.parent(use)
    if isinstance(parent, ast.Subscript) and isinstance(parent.slice, ast.Slice):
        return f"{code.quote(parent)} would rename the Parameters of a CellList"
    return f"`{code.scope.qualified_name}` may need `{last_name(use)}` to be a list (line {position(use)[0]})"


PATTERN = Pattern(
    triggers=(Class,),
    check=check,
    advice="Keep the layers in an nn.CellList or an nn.CellDict, or each in an attribute of its own.",
    messages=(MESSAGE,),
)
