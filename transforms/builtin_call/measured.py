"""What the catalog says of a builtin's call, by the sorts of its arguments."""

import ast
from collections.abc import Iterator
from functools import reduce
from operator import and_, or_

from msfix import catalog
from msfix.analysis.code import Code
from msfix.analysis.control import within
from msfix.analysis.interpreter import is_computed, loses_gradient
from msfix.analysis.values import Kind
from msfix.compilers import NEWEST, Compiler
from msfix.rule import Fix, Problem


def calls(code: Code, node: ast.AST, *builtins: str) -> bool:
    """Whether a node calls one of these builtins by its own name, with at least one argument and no `*`."""
    match node:
        case ast.Call(ast.Name(name), [first, *_]) if name in builtins:
            return code.builtin(node) == name and not isinstance(first, ast.Starred)
    return False


def failing(code: Code, call: ast.Call) -> Compiler:
    """The compilers that get a call wrong in every measured form that it may have."""
    keywords = [f"{each.arg}=" for each in call.keywords]
    possible = [*(_sorts(code, each) for each in call.args), *({each} for each in keywords)]
    forms = [(form.split(", "), each) for form, each in catalog.outcomes(f"builtins.{code.builtin(call)}").items()]
    fitting = [
        outcome.is_wrong
        for sorts, outcome in forms
        if len(sorts) == len(possible) and all(map(set.__contains__, possible, sorts))
    ]
    # The operands have no say in whether a keyword is rejected.
    rejecting = (outcome.keyword for sorts, outcome in forms if sorts[-1] in keywords)
    return reduce(or_, rejecting, reduce(and_, fitting) if fitting else Compiler(0))


def run_by_python(code: Code, call: ast.Call, fix: Fix | None = None) -> Iterator[Problem]:
    """The default level hands to the interpreter what only the strict one rejects."""
    if failing(code, call) & (Compiler.STRICT | NEWEST) == Compiler.STRICT and loses_gradient(code, call):
        message = f"Python runs this `{code.builtin(call)}` as the graph runs, which silently zeroes gradients."
        yield Problem(call, message, fix, fails=Compiler(0), warns=Compiler.INTERPRETER)


def mentions_tensor(code: Code, node: ast.expr) -> bool:
    measured = (each.value for each in within(node, ast.Attribute) if each.attr in ("shape", "ndim"))
    is_measured = any(isinstance(each, ast.Name) and code.flow.is_local(each) for each in measured)
    return is_measured or any(code.likely(name).is_tensor for name in within(node, ast.Name))


def _sorts(code: Code, argument: ast.expr) -> set[str]:
    """A size is a number whose expression mentions a Tensor. The interpreter cannot be handed that as a constant."""
    found = code.likely(argument)
    number = "size" if mentions_tensor(code, argument) else "number"
    if found.is_tensor:
        return {"Tensor"} if is_computed(code, argument) else set()
    if found.is_number:
        return {number}
    if found.are(Kind.DICT):
        return {"dict"}
    if found.are(Kind.SEQUENCE) and found.items.is_known:
        return {"Tensors"} if found.items.is_tensor else {f"{number}s"} if found.items.is_number else set()
    if found.are(Kind.STRING):
        return {"text"}
    if isinstance(argument, ast.Lambda):
        return {"function"}
    return {"Tensor", "Tensors", number, f"{number}s", "dict"} if found.may_be(Kind.UNKNOWN, Kind.SEQUENCE) else set()
