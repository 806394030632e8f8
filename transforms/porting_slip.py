"""Slips that come with porting a model from PyTorch."""

import ast
from collections.abc import Iterator

from msfix.analysis.code import Code
from msfix.analysis.control import names_read
from msfix.graph.scopes import Class
from msfix.rule import Problem, Rule


def check_cell(code: Code) -> Iterator[Problem]:
    cls = code.scope
    assert isinstance(cls, Class)
    family = [cls, *code.names.subclasses(cls)] if "forward" in cls.bindings else []
    is_plain = code.names.framework_bases(cls) == ["mindspore.nn.Cell"]
    is_callable = any(code.names.attribute(each, name) for each in family for name in ("construct", "__call__"))
    for method in cls.methods:
        if method.name == "forward" and is_plain and not is_callable:
            advice = "Rename it to `construct`."
            yield Problem(
                method.node, f"`{cls.name}` has `forward`, but a Cell runs `construct`.", advice=advice, scope=method
            )
        elif (
            method.name == "construct"
            and not method.decorators
            and method.receiver != "self"
            and (not method.receiver or _lacks_self(code.at(method)))
        ):
            yield Problem(
                method.node, "`construct` lacks `self` as its first parameter.", advice="Add `self`.", scope=method
            )
        elif (
            method.name == "__init__"
            and is_plain
            and len(code.names.lineage(cls)) == 2
            and "__init__" not in code.source.segment(method.node).replace("__init__", "", 1)
            and cls.fields
        ):
            advice = "Start it with `super().__init__()`."
            yield Problem(method.node, "`__init__` does not call that of Cell.", advice=advice, scope=method)


def _lacks_self(code: Code) -> bool:
    """Whether the first parameter is used as a value, or `self` is read although nothing binds it."""
    first = code.function.receiver
    as_value = any(
        name.id == first and isinstance(code.parent(name), ast.BinOp | ast.Return | ast.Subscript)
        for name in code.nodes(ast.Name)
    )
    return as_value or ("self" in names_read(code.scope.body) and not code.scope.lookup("self"))


def check(code: Code) -> Iterator[Problem]:
    for call in code.nodes(ast.Call):
        if (name := code.external(call.func)).startswith("torch."):
            yield Problem(call, f"`{name}` is PyTorch's.", advice="Call its counterpart in mindspore.ops.")
        elif (
            isinstance(call.func, ast.Name)
            and code.owner
            and call.func.id in code.owner.fields
            and not code.names.named(call.func.id, code.scope)
            and "*" not in code.scope.module.bindings
        ):
            yield Problem(
                call.func,
                f"`{call.func.id}` is not defined, but `self.{call.func.id}` is.",
                advice="Add `self.` before it.",
            )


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
