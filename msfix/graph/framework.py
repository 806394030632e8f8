"""What msfix knows of MindSpore's own names."""

import ast
import re
from functools import cache


def _exported(*names: str) -> frozenset[str]:
    return frozenset(f"{package}.{name}" for name in names for package in ("mindspore", "mindspore.ops"))


# These give a function with the inputs of the one that they are given.
GRADIENT_FUNCTIONS = _exported("grad", "value_and_grad")
GRADIENT_OPERATION = "mindspore.ops.GradOperation"
JIT = frozenset({"mindspore.jit", "mindspore.ms_function"})
# All that compile a function which they are given first, or under one of FUNCTION_KEYWORDS.
DIFFERENTIATORS = (
    GRADIENT_FUNCTIONS
    | _exported("jacrev", "jacfwd", "jvp", "vjp", "linearize", "jet", "derivative")
    | {"mindspore.nn.Jvp", "mindspore.nn.Vjp", "mindspore.nn.ForwardValueAndGrad", "mindspore.nn.WithGradCell"}
)
TRANSFORMS = DIFFERENTIATORS | JIT | _exported("vmap", "shard") | {"mindspore.ops.InsertGradientOf"}
FUNCTION_KEYWORDS = ("fn", "function", "f", "network")
# These build a Cell that calls any function among their arguments.
ASSEMBLERS = frozenset(
    {
        "mindspore.nn.WithLossCell",
        "mindspore.nn.WithEvalCell",
        "mindspore.nn.WithGradCell",
        "mindspore.nn.TransformerEncoderLayer",
        "mindspore.nn.TransformerDecoderLayer",
        "mindspore.nn.Transformer",
    }
)
GRAPH_MAKERS = TRANSFORMS | ASSEMBLERS | {GRADIENT_OPERATION}
NAMESPACES = frozenset({"argparse.Namespace", "types.SimpleNamespace"})
# These hold the items that they are given.
CONTAINERS = frozenset(
    {
        "mindspore.nn.CellList",
        "mindspore.nn.CellDict",
        "builtins.list",
        "builtins.tuple",
        "builtins.dict",
        "collections.OrderedDict",
    }
)
HOOK_METHODS = ("register_forward_hook", "register_forward_pre_hook", "register_backward_hook")
# Decorators whose function runs as ordinary Python.
HOST_DECORATORS = {
    "mindspore.constexpr",
    "mindspore.ops.constexpr",
    "mindspore.ops._primexpr",
    "mindspore.ops.kernel",
    "mindspore.ops.ms_kernel",
    "mindspore.ops.ms_hybrid",
}
# Decorators that make a plain class one that the compiler reads.
COMPILED_CLASSES = frozenset({"mindspore.jit_class", "mindspore.ms_class"})
# Decorators that hand their function or class to nobody else.
PLAIN_DECORATORS = {
    *JIT,
    *HOST_DECORATORS,
    "abc.abstractmethod",
    "builtins.classmethod",
    "builtins.staticmethod",
    "dataclasses.dataclass",
    "mindspore.jit_class",
    "mindspore.lazy_inline",
    "mindspore.ms_class",
    "typing.final",
    "typing.override",
}
# Bases from the standard library, which make no class a Cell.
PLAIN_BASES = {"ABC", "ABCMeta", "Enum", "Exception", "NamedTuple", "dict", "list", "metaclass", "object", "str"}
# Methods that set something on a Cell or a Primitive and return it.
GIVE_SELF = {"shard", "add_prim_attr", "to_float", "set_train"}
# What a name means in a snippet that imports nothing.
SNIPPET_NAMES = {
    "mindspore": "mindspore",
    "nn": "mindspore.nn",
    "ops": "mindspore.ops",
    "Tensor": "mindspore.Tensor",
    "Parameter": "mindspore.Parameter",
}
INTEGER_DTYPES = {f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)}
FLOAT_DTYPES = {"float16", "float32", "float64", "bfloat16"}
NARROW_DTYPES = {"int8", "uint8", "int16", "uint16"}
DTYPES = INTEGER_DTYPES | FLOAT_DTYPES | {"bool_"}

_OPTIMIZER = re.compile(r"mindspore\.nn\.(Optimizer|\w*Ada[mdgF]\w*|A?SGD|Momentum|RMSProp|Rprop|Lamb|LARS|FTRL)$")
_CELL_PACKAGES = tuple(
    f"mindspore.{package}." for package in ("nn", "mint.nn", "mint.optim", "experimental.optim", "boost", "parallel.nn")
)
_NOT_A_CELL = re.compile(
    r".*\.(Metric|Accuracy|Loss|EvaluationBase|AutoBoost|GradientFreeze|OptimizerProcess|ParameterProcess)$"
)
OPERATOR_METHODS: dict[type, str] = {
    ast.Add: "__add__",
    ast.Sub: "__sub__",
    ast.Mult: "__mul__",
    ast.Div: "__truediv__",
    ast.FloorDiv: "__floordiv__",
    ast.Mod: "__mod__",
    ast.Pow: "__pow__",
    ast.MatMult: "__matmul__",
    ast.BitAnd: "__and__",
    ast.BitOr: "__or__",
    ast.BitXor: "__xor__",
    ast.USub: "__neg__",
    ast.Invert: "__invert__",
    ast.Eq: "__eq__",
    ast.NotEq: "__ne__",
    ast.Lt: "__lt__",
    ast.LtE: "__le__",
    ast.Gt: "__gt__",
    ast.GtE: "__ge__",
    ast.In: "__contains__",
    ast.NotIn: "__contains__",
}


@cache
def canonical(path: str) -> str:
    """One name for what MindSpore offers under several, such as ops.operations.Add and ops.Add."""
    parts = path.split(".")
    if parts[0] != "mindspore" or len(parts) < 3:
        return path
    if parts[1] in ("common", "dtype", "context", "graph"):
        return f"mindspore.{parts[-1]}"
    return f"mindspore.{parts[1]}.{parts[-1]}" if parts[1] in ("ops", "nn") else path


def is_cell(name: str) -> bool:
    return name.startswith(_CELL_PACKAGES) and name.rpartition(".")[2][:1].isupper() and not _NOT_A_CELL.match(name)


def is_optimizer(name: str) -> bool:
    return bool(_OPTIMIZER.match(name)) or (name.startswith("mindspore.") and ".optim." in name)


def operation(name: str) -> str:
    """The operation behind a function, Primitive or layer, in one spelling: ops.ReduceSum gives "reducesum"."""
    if not name.startswith(("mindspore.ops.", "mindspore.nn.", "mindspore.numpy.", "mindspore.mint.")):
        return ""
    return name.rpartition(".")[2].replace("_", "").lower()


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def holds_function(maker: str) -> bool:
    return maker.endswith(".partial") or maker in TRANSFORMS


def may_hold_code(maker: str) -> bool:
    return holds_function(maker) or maker in CONTAINERS or maker == "mindspore.ops.MultitypeFuncGraph"


def is_worth_tracing(maker: str) -> bool:
    """Whether it matters which call of an outside class or function gave a value."""
    return may_hold_code(maker) or maker in GRAPH_MAKERS or maker in NAMESPACES
