"""Calls that Python runs, because the compiler cannot translate them."""

from msfix.rule import Rule

from . import (
    dtype_limit,
    get_context,
    math_on_tensor,
    number_function,
    numpy_on_constants,
    numpy_on_tensor,
    python_number,
    random_draw,
    tensor_cast,
    tensor_list,
)

RULE = Rule(
    name="host-call",
    summary="NumPy, `math`, `random`, `.asnumpy()`, `Tensor(tensor)` or `get_context` in graph code",
    explanation="Host code runs outside the graph. Old versions and the strict level reject it. Where it is accepted, "
    "no gradient flows through it, and the weights that its result meets can lose theirs too. Work on Tensors becomes "
    "MindSpore's own operation. Work on constants moves to an `@ops.constexpr` function, which the compiler runs as "
    "ordinary Python. That happens once, so a random number from Python or NumPy is the same in every step.",
    symptom="When using JIT Fallback to handle script '...', the inputs should be constant",
    patterns=(
        dtype_limit.PATTERN,
        random_draw.PATTERN,
        numpy_on_tensor.PATTERN,
        math_on_tensor.PATTERN,
        python_number.PATTERN,
        number_function.PATTERN,
        tensor_cast.PATTERN,
        tensor_list.PATTERN,
        numpy_on_constants.PATTERN,
        get_context.PATTERN,
    ),
)
