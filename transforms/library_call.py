"""A call from graph code into the standard library or another package."""

import ast
import sys
from collections.abc import Iterator

from msfix.analysis.interpreter import HOLDERS, is_computed, loses_gradient
from msfix.analysis.survey import Survey
from msfix.analysis.values import Kind
from msfix.compilers import Compiler
from msfix.graph.calls import passed_values
from msfix.graph.names import made_by
from msfix.rule import Pattern, Problem, Rule

_HANDLED_ELSEWHERE = {"mindspore", "numpy", "math", "random", "builtins", "torch", ""}
# The compiler has its own versions of these.
_COMPILED = ("functools.partial", "operator.")
# The rule output-object reports these where they are given Tensors.
_HOLDERS = ("collections.namedtuple", *HOLDERS)


def check(call: ast.Call, code: Survey) -> Iterator[Problem]:
    made = made_by(code.resolve(call.func)[0])
    name = made if made == "collections.namedtuple" else code.external(call.func)
    package = name.partition(".")[0]
    if package in _HANDLED_ELSEWHERE or name.startswith(_COMPILED) or _is_in_error_message(code, call):
        return
    if name in _HOLDERS and any(is_computed(code, each) for each in passed_values(call)):
        return
    is_standard = package in sys.stdlib_module_names
    # Another package may well be written in MindSpore's subset, if it builds on MindSpore.
    if not is_standard and "mind" in package:
        return
    takes_tensor = code.target & Compiler.NO_INTERPRETER and any(code.likely(each).is_tensor for each in call.args)
    fails = Compiler.NO_INTERPRETER if takes_tensor else Compiler.V1_9
    message = f"Graph code calls `{name}`, so the compiler tries to compile that library, and fails inside it."
    if name == "typing.cast":  # Its source compiles, but new versions never read the standard library's.
        yield Problem(call, message, fails=fails & Compiler.STRICT)
    else:
        yield Problem(call, message, fails=fails, certain=is_standard, warns=Compiler.V2_0)
    if is_standard and loses_gradient(code, call) and any(_holds_graph_tensor(code, each) for each in call.args):
        message = f"Python runs `{name}` on the graph's Tensors, which fails, or silently zeroes gradients."
        advice = "Do the same with a loop, or with a function from mindspore.ops."
        yield Problem(call, message, advice=advice, fails=Compiler(0), warns=Compiler.NEW)


def _holds_graph_tensor(code: Survey, argument: ast.expr) -> bool:
    return code.likely(argument).may_be(Kind.TENSOR, Kind.SEQUENCE, Kind.DICT) and is_computed(code, argument)


def _is_in_error_message(code: Survey, call: ast.Call) -> bool:
    return isinstance(code.scope.statement_of(call), ast.Raise)


PATTERN = Pattern(
    triggers=(ast.Call,),
    check=check,
    advice="Make the call in `__init__` and keep its result, or wrap it in an `@ops.constexpr` function.",
    fails=Compiler.NO_INTERPRETER,
    warns=Compiler.ALL,
    messages=(
        "Can not call class",
        "Unsupported (statement|expression)",
        "it can't be a operator",
        "the inputs should be constant",
        "Convert data failed",
    ),
)
RULE = Rule(
    name="library-call",
    summary="a call from graph code into the standard library or another package",
    explanation="Old compilers follow a call into any Python source, and then stop at some `yield` or `try` deep "
    "inside the library. The cause is the call in your own code. New versions hand such a call to the interpreter, "
    "which the strict level allows only for constants, and through which no gradient flows.",
    symptom="Unsupported expression 'Yield', with a file of the library as its place",
    patterns=(PATTERN,),
)
