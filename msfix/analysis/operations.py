"""MindSpore's operations by what they do. Names are spelled as `framework.operation` gives them."""

import re

from ..graph.framework import words

# The result has the shape and dtype of the first operand.
UNARY = words(
    "abs absolute neg negative relu relu6 leakyrelu prelu elu selu gelu silu swish hswish mish sigmoid hsigmoid tanh "
    "softmax logsoftmax softplus exp expm1 log log1p sqrt rsqrt square sin cos erf floor ceil round sign reciprocal "
    "clip clamp clipbyvalue copy identity stopgradient zeroslike oneslike cumsum roll flip"
)
ELEMENTWISE = words("add sub mul div realdiv floordiv mod floormod pow maximum minimum where select astype cast to")
# Applied again and again to its own result, each of these keeps the shape.
SQUARE = words("dense linear matmul layernorm batchnorm1d batchnorm2d groupnorm rmsnorm dropout")
REDUCTIONS = words("sum mean max min prod std var norm all any argmax argmin reducesum reducemean reducemax reducemin")
RESHAPES = words("reshape view transpose flatten ravel squeeze unsqueeze expanddims swapaxes permute tile repeat")
TENSOR_METHODS = UNARY - {"copy"} | REDUCTIONS | RESHAPES | {"astype", "matmul", "broadcastto", "maskedfill"}

GIVE_SEQUENCE = words("split chunk unstack unbind meshgrid tensorsplit broadcastarrays")
GIVE_INT = words("rank size numel ndim dim tuplelen listlen")
GIVE_PYTHON = re.compile(
    r"dtype|typeof|hastype|partial|depend|.*map|is(?!nan|inf|finite|close).*|make.*|scalar[^t].*|.*grad"
)

# These write to an operand, keep state, print or draw random numbers.
IMPURE = re.compile(
    r"assign.*|scatter.*|(sparse)?apply.*|inplace.*|indexadd|print|.*summary|.*dropout.*|.*rand.*|.*normal(like)?|"
    r"uniform.*|multinomial|bernoulli|gamma|poisson|shuffle|gumbelsoftmax|.*(batch|instance)norm.*|"
    r"all(reduce|gather)|broadcast|sequentialcell|.*map|partial|.*grad.*|.*cell"
)
MUTATING_METHODS = words("append extend insert pop remove clear sort reverse update setdefault popitem")
READING_METHODS = words("keys values items get index count copy asnumpy item tolist format startswith endswith")
PURE_BUILTINS = words(
    "abs all any bool dict divmod enumerate float getattr hasattr int isinstance len list max min pow range reversed "
    "round set slice sorted str sum tuple type zip ValueError TypeError RuntimeError"
)


def of_method(name: str) -> str:
    return name.replace("_", "")
