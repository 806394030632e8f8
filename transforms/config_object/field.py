"""A field of a plain object is copied to an attribute in `__init__`."""

import ast
from collections.abc import Iterator
from functools import partial

from msfix.analysis.control import same
from msfix.analysis.proof import Proof
from msfix.analysis.survey import Survey
from msfix.compilers import Compiler
from msfix.errors import Refusal
from msfix.graph.classes import class_of
from msfix.graph.scopes import Class, Function, last_name
from msfix.rewrite.editor import Rewrite
from msfix.rule import Pattern, Problem

from .plain import is_from_outside, is_plain_object


def check(field: ast.Attribute, code: Survey) -> Iterator[Problem]:
    holder = field.value
    if not isinstance(field.ctx, ast.Load) or not is_from_outside(code, holder) or code.call_of(field):
        return
    if any(is_plain_object(code, each) for each, _ in code.graph.tracer.traced(code.resolve(holder))):
        message = f"This version rejects a field of the plain object {code.quote(holder)}, or silently misreads it."
        yield Problem(field, message, partial(fix, field))


def fix(field: ast.Attribute, rewrite: Rewrite) -> None:
    code = rewrite.code
    if any(isinstance(each, Class) for each in code.resolve(field.value)):
        raise Refusal("an Enum's members cannot be compared in the graph either, so the test must move to `__init__`")
    holders = filter(None, map(class_of, code.resolve(field.value)))
    if any(store.scope in code.graph for each in holders for store in code.names.stores(each, field.attr)):
        raise Refusal("graph code assigns it")
    cls, constructor = _constructor(code, field.value)
    name = f"{last_name(field.value).strip('_').lower()}_{field.attr}"
    stores = code.names.stores(cls, name)
    if not all(store.value and same(store.value, field) for store in stores):
        raise Refusal(f"`{constructor.receiver}.{name}` is taken")
    code.assume(f"{code.quote(field)} is now read once, in `__init__`, so a later change to it is no longer seen.")
    copy = f"{constructor.receiver}.{name}"
    if not stores:
        rewrite.at(constructor).insert_after(constructor.body[-1], "$copy = $field", copy=copy, field=field)
    rewrite.replace(field, "$copy", copy=copy)


def _constructor(code: Proof, holder: ast.expr) -> tuple[Class, Function]:
    """The `__init__` at whose end the object is what it is here."""
    cls = code.owner
    found = next((method for method in cls.methods if method.name == "__init__"), None) if cls else None
    if (
        not cls
        or not found
        or not found.receiver
        or found.receiver != code.function.receiver
        or found.nodes(ast.Return)
    ):
        raise Refusal("there is no plain `__init__` to copy it in")
    if isinstance(holder, ast.Name) and holder.id in found.bindings:
        raise Refusal(f"`{holder.id}` means something else in `__init__`")
    if isinstance(holder, ast.Attribute):
        stores = code.names.field_bindings(cls, holder.attr)
        is_set = (each.scope.name == "__init__" and each.statement in each.scope.body for each in stores)
        if not any(is_set) or any(each.scope.name != "__init__" for each in stores):
            raise Refusal(f"{code.quote(holder)} may not have its value yet in `__init__`")
    return cls, found


PATTERN = Pattern(
    triggers=(ast.Attribute,),
    check=check,
    advice="Copy the field to an attribute of the Cell in `__init__`.",
    fails=Compiler.OLD,
    messages=("(Do not support|Not supported|Can not) (to )?get attribute", "types are <.*External"),
)
