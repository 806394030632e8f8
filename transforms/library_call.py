"""A call from graph code into the standard library or another package."""

import ast
import sys
from collections.abc import Iterator

from msfix.analysis.code import Code
from msfix.compilers import Compiler
from msfix.graph.names import made_by
from msfix.rule import Problem, Rule

_HANDLED_ELSEWHERE = {"mindspore", "numpy", "math", "builtins", "torch", ""}
_COMPILES = {"functools.partial", "typing.cast"}


def check(code: Code) -> Iterator[Problem]:
    for call in code.nodes(ast.Call):
        made = made_by(code.resolve(call.func)[0])
        name = made if made == "collections.namedtuple" else code.external(call.func)
        package = name.partition(".")[0]
        if package in _HANDLED_ELSEWHERE or name in _COMPILES or _is_in_error_message(code, call):
            continue
        is_standard = package in sys.stdlib_module_names
        # Another package may well be written in MindSpore's subset, if it builds on MindSpore.
        if is_standard or "mind" not in package:
            takes_tensor = any(code.values(each).is_tensor for each in call.args)
            fails = Compiler.NO_INTERPRETER if takes_tensor else Compiler.V1_9
            message = f"Graph code calls `{name}`, so the compiler tries to compile that library, and fails inside it."
            yield Problem(call, message, fails=fails, certain=is_standard, warns=Compiler.V2_0)


def _is_in_error_message(code: Code, call: ast.Call) -> bool:
    return isinstance(code.scope.statement_of(call), ast.Raise)


RULE = Rule(
    name="library-call",
    summary="a call from graph code into the standard library or another package",
    explanation="Old compilers follow a call into any Python source, and then stop at some `yield` or `try` deep "
    "inside the library. The cause is the call in your own code. New versions hand such a call to the interpreter.",
    advice="Make the call in `__init__` and keep its result, or wrap it in an `@ops.constexpr` function.",
    symptom="Unsupported expression 'Yield', with a file of the library as its place",
    messages=(
        "Can not call class",
        "Unsupported (statement|expression)",
        "it can't be a operator",
        "the inputs should be constant",
        "Convert data failed",
    ),
    check=check,
    fails=Compiler.OLD,
)
