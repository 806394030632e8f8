"""An attribute that a method assigns and then reads becomes a local variable."""

import ast
from collections.abc import Iterator
from functools import partial

from msfix.analysis import interpreter
from msfix.analysis.proof import Proof
from msfix.analysis.survey import Survey
from msfix.compilers import Compiler
from msfix.errors import Refusal
from msfix.graph.scopes import Function
from msfix.rewrite.editor import Rewrite
from msfix.rule import Pattern, Problem

from .attributes import MESSAGES, Written, is_scratch, reads_elsewhere, written


def check(_: Function, code: Survey) -> Iterator[Problem]:
    for attribute in written(code):
        if not is_scratch(code, attribute):
            continue
        store, quoted = attribute.stores[0], code.quote(attribute.stores[0])
        message = f"This target lets graph code assign only to a Parameter, and {quoted} is none."
        yield Problem(store, message, partial(make_local, attribute), fails=Compiler.NO_INTERPRETER)
        if any(interpreter.loses_gradient(code, read) for read in attribute.reads):
            message = f"{quoted} is read back through Python, which silently zeroes gradients."
            yield Problem(store, message, partial(read_local, attribute), fails=Compiler(0), warns=Compiler.ALL)


def make_local(attribute: Written, rewrite: Rewrite) -> None:
    """The attribute goes."""
    code = rewrite.code
    if reader := next(reads_elsewhere(code, attribute), None):
        raise Refusal(f"`{reader.scope.qualified_name}` may read it")
    _use_variable(attribute, rewrite)
    code.assume(f"{code.quote(attribute.stores[0])} is no longer set, for code that reads it after the call.")


def read_local(attribute: Written, rewrite: Rewrite) -> None:
    """The attribute is still set, for whoever looks at it later."""
    name = _use_variable(attribute, rewrite)
    for store in attribute.stores:
        statement = rewrite.code.scope.statement_of(store)
        if not isinstance(statement, ast.Assign | ast.AugAssign | ast.AnnAssign):
            raise Refusal("a loop or a `with` assigns it")
        rewrite.insert_after(statement, "$store = $name", store=store, name=name)


def _use_variable(attribute: Written, rewrite: Rewrite) -> str:
    _require_sole_writer(rewrite.code, attribute)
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
    for store in code.names.stores(attribute.cell, attribute.name):
        if store.scope is not code.scope and store.scope in code.graph:
            raise Refusal(f"`{store.scope.qualified_name}` assigns it too")
    if code.graph.is_recursive(code.function):
        raise Refusal("an inner call of this method assigns it too")


PATTERN = Pattern(
    triggers=(Function,),
    check=check,
    advice="Keep the value in a local variable, and pass it to the code that needs it.",
    fails=Compiler.NO_INTERPRETER,
    warns=Compiler.ALL,
    messages=MESSAGES,
)
