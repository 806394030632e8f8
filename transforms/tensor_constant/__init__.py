"""A Python number becomes a Tensor where the graph must carry it round a loop or out of a branch."""

from msfix.rule import Rule

from . import counted_in_branch, endless_loop, long_loop, number_in_branch, range_of_tensor, tensor_bound

RULE = Rule(
    name="tensor-constant",
    summary="a Python number that must be a Tensor",
    explanation="Where a Tensor decides the path, a variable must have one type on all paths, and a Python number does "
    "not join with a Tensor. A loop on Python ints is unrolled: 1.9 does so without end against a Tensor bound, and "
    "from 500 rounds every version hits the call depth limit. An accumulator takes the shape and dtype of its partner, "
    "if no later use can tell. A counter becomes int64, and is cast where that would change a result's dtype. Where "
    "callers may pass a number instead of a Tensor, `isinstance` chooses. Indices, shapes and axes stay ints.",
    symptom="Cannot join the return values of different branches",
    patterns=(
        tensor_bound.PATTERN,
        endless_loop.PATTERN,
        range_of_tensor.PATTERN,
        long_loop.PATTERN,
        number_in_branch.PATTERN,
        counted_in_branch.PATTERN,
    ),
    every_target=True,
    order=90,
)
