"""A Python number becomes a Tensor where the graph must carry it round a loop or out of a branch."""

from collections.abc import Iterator

from msfix.analysis.code import Code
from msfix.rule import Problem, Rule

from . import branches, loops


def check(code: Code) -> Iterator[Problem]:
    handled: set[str] = set()
    yield from loops.check(code, handled)
    yield from branches.check(code, handled)


RULE = Rule(
    name="tensor-constant",
    summary="a Python number that must be a Tensor",
    explanation="Where a Tensor decides the path, a variable must have one type on all paths, and a Python number does "
    "not join with a Tensor. A loop on Python ints is unrolled: 1.9 does so without end against a Tensor bound, and "
    "from 500 rounds every version hits the call depth limit. An accumulator takes the shape and dtype of its partner. "
    "A counter becomes int64 and is cast where it meets another value; around one, `while True` becomes "
    "`while Tensor(True)`. Indices, shapes and axes stay ints.",
    advice="Start the variable as a Tensor of the shape and dtype that it will have, such as ops.zeros_like(x), and "
    "keep every shape the same from round to round.",
    symptom="Cannot join the return values of different branches",
    messages=(
        "Cannot join the return values",
        "Type Join Failed",
        "do not join",
        "Exceed function call depth limit",
        "make_range|inputs in range operator",
    ),
    check=check,
    every_target=True,
    order=90,
    one_at_a_time=True,
)
