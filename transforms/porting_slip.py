"""Slips that come with porting a model from PyTorch."""

import ast
from collections.abc import Iterator

from msfix.analysis.code import Code
from msfix.analysis.control import names_read
from msfix.graph.scopes import Class, Function
from msfix.rule import Problem, Rule


def check_cell(code: Code) -> Iterator[Problem]:
    cls = code.scope
    assert isinstance(cls, Class)
    is_plain = code.names.framework_bases(cls) == ["mindspore.nn.Cell"]
    for method in cls.methods:
        if method.name == "forward" and is_plain and not _is_callable(code, cls):
            message, advice = f"`{cls.name}` has `forward`, but a Cell runs `construct`.", "Rename it to `construct`."
        elif method.name == "construct" and not method.decorators and _lacks_self(code.at(method)):
            message, advice = "`construct` lacks `self` as its first parameter.", "Add `self`."
        elif method.name == "__init__" and is_plain and _skips_base(code, cls, method):
            message, advice = "`__init__` does not call that of Cell.", "Start it with `super().__init__()`."
        else:
            continue
        yield Problem(method.node, message, advice=advice, scope=method)


def _is_callable(code: Code, cls: Class) -> bool:
    family = [cls, *code.names.subclasses(cls)]
    return any(code.names.attribute(each, name) for each in family for name in ("construct", "__call__"))


def _skips_base(code: Code, cls: Class, init: Function) -> bool:
    is_direct = len(code.names.lineage(cls)) == 2
    return is_direct and code.source.segment(init.node).count("__init__") == 1 and bool(cls.fields)


def _lacks_self(code: Code) -> bool:
    """Whether the first parameter is missing or used as a value, or `self` is read although nothing binds it."""
    first = code.function.receiver
    if first in (None, "self"):
        return first is None
    uses = (code.parent(name) for name in code.nodes(ast.Name) if name.id == first)
    as_value = any(isinstance(use, ast.BinOp | ast.Return | ast.Subscript) for use in uses)
    return as_value or ("self" in names_read(code.scope.body) and not code.scope.lookup("self"))


def check(code: Code) -> Iterator[Problem]:
    for call in code.nodes(ast.Call):
        if (name := code.external(call.func)).startswith("torch."):
            yield Problem(call, f"`{name}` is PyTorch's.", advice="Call its counterpart in mindspore.ops.")
        elif isinstance(call.func, ast.Name) and _is_only_on_self(code, name := call.func.id):
            yield Problem(call.func, f"`{name}` is not defined, but `self.{name}` is.", advice="Add `self.` before it.")


def _is_only_on_self(code: Code, name: str) -> bool:
    is_defined = code.names.named(name, code.scope) or "*" in code.scope.module.bindings
    return not is_defined and bool(code.owner and name in code.owner.fields)


RULE = Rule(
    name="porting-slip",
    summary="`forward` for `construct`, a missing `self` or `super().__init__()`, or a PyTorch call",
    explanation="These fail in both modes, but the compiler's message points into the framework and not at the slip.",
    advice="Define `construct(self, ...)`, call `super().__init__()` first, and use MindSpore's operations.",
    symptom="For 'Cell', the method 'construct' is not defined.",
    messages=(
        r"'construct' is not defined|does not support the type \[.*None\]",
        "construct.*(positional )?argument",
        "The name '.*' is not defined",
        "Cell.__init__",
    ),
    check=check,
    check_cell=check_cell,
)
