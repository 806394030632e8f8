"""A field of a plain object is copied to an attribute in `__init__`."""

import ast
from collections.abc import Iterator
from functools import partial

from msfix.analysis.code import Code
from msfix.analysis.control import same
from msfix.compilers import Compiler
from msfix.errors import Refusal
from msfix.graph.names import Instance, Referent, made_by
from msfix.graph.scopes import Class, last_name
from msfix.rewrite.legacy.editor import Rewrite
from msfix.rule import Problem, Rule

_NAMESPACES = {"argparse.Namespace", "types.SimpleNamespace"}
_COMPILED_CLASSES = {"mindspore.jit_class", "mindspore.ms_class"}


def check(code: Code) -> Iterator[Problem]:
    for node in code.nodes(ast.Attribute):
        holder = node.value
        is_global = isinstance(holder, ast.Name) and holder.id not in code.scope.bindings
        if not isinstance(node.ctx, ast.Load) or not (is_global or code.own_attribute(holder)) or code.call_of(node):
            continue
        if any(_is_plain_object(code, each) for each, _ in code.graph.tracer.traced(code.resolve(holder))):
            message = f"This version rejects a field of the plain object {code.quote(holder)}, or silently misreads it."
            yield Problem(node, message, partial(fix, node), "a later change to the object is no longer seen.")


def _is_plain_object(code: Code, referent: Referent) -> bool:
    if isinstance(referent, Class):
        return any(base.startswith("enum.") for base in code.names.framework_bases(referent))
    if not isinstance(referent, Instance) or not isinstance(cls := referent.maker, Class):
        return made_by(referent) in _NAMESPACES
    decorators = {code.names.external(each, cls.parent or cls) for each in cls.node.decorator_list}
    return (
        set(code.names.framework_bases(cls)) <= {"builtins.object"}
        and not decorators & _COMPILED_CLASSES
        and bool(referent.call)
    )


def fix(node: ast.Attribute, rewrite: Rewrite) -> None:
    code, cls = rewrite.code, rewrite.code.owner
    if any(isinstance(each, Class) for each in code.resolve(node.value)):
        raise Refusal("an Enum's members cannot be compared in the graph either, so the test must move to `__init__`")
    init = next((method for method in cls.methods if method.name == "__init__"), None) if cls else None
    receiver = code.function.receiver
    if not cls or not init or not receiver or init.receiver != receiver or init.nodes(ast.Return):
        raise Refusal("there is no plain `__init__` to copy it in")
    if isinstance(node.value, ast.Name) and node.value.id in init.bindings:
        raise Refusal(f"`{node.value.id}` means something else in `__init__`")
    name = f"{last_name(node.value).strip('_').lower()}_{node.attr}"
    stores = code.names.field_bindings(cls, name)
    if not all(store.value and same(store.value, node) for store in stores) or name in cls.bindings:
        raise Refusal(f"`{receiver}.{name}` is taken")
    if not stores:
        rewrite.at(init).insert_after(init.body[-1], f"{receiver}.{name} = {rewrite.text(node)}")
    rewrite.replace(node, f"{receiver}.{name}")


RULE = Rule(
    name="config-object",
    summary="a field of a plain Python object, read in graph code",
    explanation="Old compilers read attributes only from Cells and from classes marked with `ms_class` or `jit_class`. "
    "On 2.0 a flag of any other object silently counts as false.",
    advice="Copy the field to an attribute of the Cell in `__init__`.",
    symptom="Do not support to get attribute from <class 'Config'> object",
    messages=("(Do not support|Not supported|Can not) (to )?get attribute", "types are <.*External"),
    check=check,
    far_sighted=True,
    fails=Compiler.OLD,
)
