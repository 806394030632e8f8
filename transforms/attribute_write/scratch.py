"""An attribute that a method assigns and then reads becomes a local variable."""

import ast
from collections.abc import Iterator
from functools import partial

from msfix.analysis import interpreter
from msfix.analysis.code import Code
from msfix.analysis.control import within
from msfix.analysis.proof import Proof
from msfix.analysis.survey import Survey
from msfix.analysis.values import Kind
from msfix.analysis.writes import is_changing_method
from msfix.compilers import Compiler
from msfix.errors import Refusal
from msfix.graph.scopes import Function
from msfix.rewrite import takeover
from msfix.rewrite.editor import Rewrite
from msfix.rule import Pattern, Problem

from .attributes import MESSAGES, Written, is_scratch, reads_elsewhere, written
from .variables import require_no_other_reader, use_variable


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
    require_no_other_reader(code, attribute)
    use_variable(attribute, rewrite)
    code.assume(f"{code.quote(attribute.stores[0])} is no longer set, for code that reads it after the call.")


def read_local(attribute: Written, rewrite: Rewrite) -> None:
    """The attribute is still set, for whoever looks at it later."""
    name = use_variable(attribute, rewrite)
    _rely_on_plain_use(rewrite.code, attribute)
    for store in attribute.stores:
        # An attribute may have another type on each side, and a variable may not.
        for test in rewrite.code.tensor_tests_around(store):
            quoted = rewrite.code.quote
            rewrite.code.assume(f"This assumes that {quoted(store)} has one type on both sides of {quoted(test)}.")
        statement = rewrite.code.scope.statement_of(store)
        if not isinstance(statement, ast.Assign | ast.AugAssign | ast.AnnAssign):
            raise Refusal("a loop or a `with` assigns it")
        if isinstance(statement, ast.Assign) and within(statement.targets, ast.Call):
            raise Refusal("a call in another target may read it")
        rewrite.insert_after(statement, "$store = $name", store=store, name=name)
    # In graph mode the attribute would miss a change in place to the variable.
    for read in attribute.reads:
        statement = rewrite.code.scope.statement_of(read)
        if isinstance(statement, ast.Assign | ast.AugAssign | ast.Expr) and _is_changed(rewrite.code, read):
            rewrite.insert_after(statement, "$store = $name", store=attribute.stores[0], name=name)


def _rely_on_plain_use(code: Proof, attribute: Written) -> None:
    is_container = not all(code.likely(read).are(Kind.TENSOR, Kind.NONE) for read in attribute.reads)
    takeover.rely_on_plain_use(code, is_container)
    if is_container and (reader := next(reads_elsewhere(code, attribute), None)):
        code.assume(f"This assumes that `{reader.scope.qualified_name}` still compiles, which reads it back too.")


def _is_changed(code: Code, read: ast.Attribute) -> bool:
    match code.parent(read):
        case ast.Subscript(whole, _, ast.Store()):
            return whole is read
        case ast.Attribute(_, method):
            return is_changing_method(method)
    return False


PATTERN = Pattern(
    triggers=(Function,),
    check=check,
    advice="Keep the value in a local variable, and pass it to the code that needs it.",
    fails=Compiler.NO_INTERPRETER,
    warns=Compiler.ALL,
    messages=MESSAGES,
)
