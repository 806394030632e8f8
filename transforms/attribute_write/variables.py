"""A local variable in place of an attribute."""

import ast
from collections.abc import Iterator

from msfix.analysis.control import may_follow
from msfix.analysis.proof import Proof
from msfix.errors import Refusal
from msfix.graph.scopes import Function
from msfix.rewrite.editor import Rewrite

from .attributes import Written, reads_elsewhere


def use_variable(attribute: Written, rewrite: Rewrite) -> str:
    _require_sole_writer(rewrite.code, attribute)
    if _may_be_set_by_name(rewrite.code, attribute):
        # Assigning to a Parameter sets its data, and a read then gives the Parameter.
        rewrite.code.assume(f"This assumes that {rewrite.code.quote(attribute.stores[0])} is no Parameter.")
    for store in rewrite.code.names.stores(attribute.cell, attribute.name):
        if store.value and store.scope in rewrite.code.graph:
            rewrite.code.at(store.scope).rely_on_no_parameter(store.value, "whose data the next assignment would set")
    bare = attribute.name.strip("_")
    name = rewrite.fresh(bare if bare.isidentifier() else "value", f"new_{bare}")
    for mention in attribute.stores + attribute.reads:
        rewrite.replace(mention, "$name", name=name)
    return name


def _require_sole_writer(code: Proof, attribute: Written) -> None:
    """Nothing may change the value between the store and a read."""
    for cls in code.names.family(attribute.cell):
        if any(method.name in (attribute.name, "__setattr__", "__getattribute__") for method in cls.methods):
            raise Refusal(f"`{cls.name}` runs code of its own when it is assigned or read")
    callees = code.graph.downstream([code.function]) - {code.function}
    for store in code.names.stores(attribute.cell, attribute.name):
        is_under_other_name = store.scope is code.scope and store.node not in attribute.stores
        # A hook, for one, is graph code that no call names.
        is_from_outside = store.scope in code.graph and store.scope.owner not in code.names.family(attribute.cell)
        if store.scope in callees or is_from_outside or is_under_other_name:
            raise Refusal(f"`{store.scope.qualified_name}` assigns it too")
        is_elsewhere = isinstance(store.scope, Function) and store.scope is not code.scope
        if is_elsewhere and store.scope.name != "__init__" and not code.is_pure(*_calls_between(code, attribute)):
            code.assume(f"This assumes that no call here runs `{store.scope.qualified_name}`, which assigns it too.")
    if code.graph.is_recursive(code.function):
        raise Refusal("an inner call of this method assigns it too")


def _calls_between(code: Proof, attribute: Written) -> Iterator[ast.Call]:
    for call in code.nodes(ast.Call):
        is_after_store = any(
            may_follow(code.scope, code.scope.statement_of(each) or each, call) for each in attribute.stores
        )
        if is_after_store and any(may_follow(code.scope, call, each) for each in attribute.reads):
            yield call


def _may_be_set_by_name(code: Proof, attribute: Written) -> bool:
    """Whether `setattr` with a computed name, or `insert_param_to_cell`, may have made the attribute."""
    is_computed = any(isinstance(each.node, ast.Call) for each in code.names.stores(attribute.cell, attribute.name))
    family = code.names.family(attribute.cell)
    return is_computed or any(any(cls.scopes_mentioning("insert_param_to_cell")) for cls in family)


def require_no_other_reader(code: Proof, attribute: Written) -> None:
    if reader := next(reads_elsewhere(code, attribute), None):
        raise Refusal(f"`{reader.scope.qualified_name}` may read it")
