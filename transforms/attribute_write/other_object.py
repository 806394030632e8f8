"""An attribute of another object, such as `result.logits = ...` or `self.block.output = ...`."""

import ast
from collections.abc import Iterator

from msfix.analysis import interpreter
from msfix.analysis.control import may_follow, same
from msfix.analysis.survey import Survey
from msfix.compilers import Compiler
from msfix.graph.classes import class_of
from msfix.rule import Pattern, Problem

from .attributes import MESSAGES


def check(statement: ast.Assign | ast.AugAssign, code: Survey) -> Iterator[Problem]:
    for store in statement.targets if isinstance(statement, ast.Assign) else [statement.target]:
        if isinstance(store, ast.Attribute) and _is_plain_field(code, store):
            message = f"Python assigns {code.quote(store)}, which fails, or silently zeroes gradients."
            reads = _reads(code, store, interpreter.is_computed(code, statement.value))
            loses = any(interpreter.loses_gradient(code, read) for read in reads)
            warns = Compiler.ALL if loses or code.is_cell(store.value) else Compiler(0)
            yield Problem(store, message, fails=PATTERN.fails, warns=warns)


def _is_plain_field(code: Survey, store: ast.Attribute) -> bool:
    """The rule cell-in-graph reports a Cell in a variable."""
    owner = store.value
    if code.scope.is_self(owner) or (isinstance(owner, ast.Name) and code.is_cell(owner)):
        return False
    classes = filter(None, map(class_of, code.resolve(owner)))
    stores = [each for cls in classes for each in code.names.stores(cls, store.attr)]
    return bool(stores) and all(each.type != "Parameter" for each in code.likely_held(stores))


def _reads(code: Survey, store: ast.Attribute, holds_tensor: bool) -> Iterator[ast.expr]:
    """The later reads of the attribute, and for a Tensor those of the variable whose object holds it."""
    for read in code.nodes(ast.Attribute):
        if read.attr == store.attr and isinstance(read.ctx, ast.Load) and same(read.value, store.value):
            yield read
    if holds_tensor and isinstance(store.value, ast.Name):
        yield from (read for read in code.flow.reads.get(store.value.id, ()) if may_follow(code.scope, store, read))


PATTERN = Pattern(
    triggers=(ast.Assign, ast.AugAssign),
    check=check,
    advice="Keep the value in a local variable, a tuple or a plain dict, and return it to the code that needs it.",
    fails=Compiler.NO_INTERPRETER,
    warns=Compiler.ALL,
    messages=(*MESSAGES, "Only support assign to attribute of self"),
)
