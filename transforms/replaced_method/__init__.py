"""Methods and operators that the project puts on `Tensor`."""

from msfix.rule import Rule

from . import method_call, operator

RULE = Rule(
    name="replaced-method",
    summary="a Tensor method that the project replaces or adds",
    explanation="The compiler has its own table of Tensor methods, and `Tensor.expand = ...` does not change it. Graph "
    "mode goes on calling the built-in method. One that the table lacks is rejected, or runs in the Python interpreter "
    "and loses its gradient. The project's function is compiled where it is called by its own name, and from 2.1 on "
    "also through the class, as `Tensor.expand(x, ...)`.",
    symptom="The parameters number of the function is 2, but the number of provided arguments is 3.",
    patterns=(method_call.PATTERN, operator.PATTERN),
)
