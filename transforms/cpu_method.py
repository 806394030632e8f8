"""A form of a Tensor method that has no CPU kernel in graph mode. `x.cumsum(dim=1)` becomes `x.cumsum(1)`."""

import ast
from collections.abc import Iterator

from msfix.analysis.methods import suspect_call
from msfix.analysis.survey import Survey
from msfix.compilers import Compiler, since
from msfix.rewrite.methods import repairs
from msfix.rule import Pattern, Problem, Rule


def check(node: ast.Call, code: Survey) -> Iterator[Problem]:
    if call := suspect_call(code, node):
        message = f"In graph mode this form of `{call.name}` has no kernel for the CPU."
        for compilers, fix in repairs(call, call.by_keywords("no_kernel")):
            yield Problem(node, message, fix, fails=compilers, certain=False)


PATTERN = Pattern(
    triggers=(ast.Call,),
    check=check,
    advice="Use the method's older form, with `axis`. If the network never runs on a CPU, ignore this rule.",
    fails=since("2.5") | Compiler.STRICT,
    messages=(r"Unsupported op \[\w+\] on CPU",),
)
RULE = Rule(
    name="cpu-method",
    summary="a form of a Tensor method that graph mode cannot run on the CPU",
    explanation="New versions give many methods a second form with PyTorch's keywords, such as `dim`. On the CPU, "
    "PyNative mode has kernels for these forms and graph mode has none. msfix does not know the device, so this is "
    "always a warning.",
    symptom="Unsupported op [CumsumExt] on CPU",
    patterns=(PATTERN,),
)
