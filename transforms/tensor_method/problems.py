"""What the patterns for a measured form of a method have in common."""

from collections.abc import Iterator

from msfix.analysis.methods import MethodCall
from msfix.compilers import Compiler
from msfix.rewrite.methods import repairs
from msfix.rule import Problem


def problems(call: MethodCall, wrong: Compiler, message: str, certain: bool = True) -> Iterator[Problem]:
    """One problem for each group of compilers that share a repair. The engine takes the one for its target."""
    for compilers, fix in repairs(call, wrong):
        yield Problem(call.node, message, fix, fails=compilers, certain=certain and call.is_sure)
