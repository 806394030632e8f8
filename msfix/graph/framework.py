"""What msfix knows of MindSpore's own names."""

import re

GRADIENT_FUNCTIONS = {
    "mindspore.grad",
    "mindspore.value_and_grad",
    "mindspore.ops.grad",
    "mindspore.ops.value_and_grad",
}
GRADIENT_OPERATION = "mindspore.ops.GradOperation"
JIT = {"mindspore.jit", "mindspore.ms_function"}
# Decorators whose function runs as ordinary Python.
HOST_DECORATORS = {
    "mindspore.constexpr",
    "mindspore.ops.constexpr",
    "mindspore.ops._primexpr",
    "mindspore.ops.kernel",
    "mindspore.ops.ms_kernel",
    "mindspore.ops.ms_hybrid",
}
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
DTYPES = INTEGER_DTYPES | FLOAT_DTYPES | {"bool_"}

_OPTIMIZER = re.compile(r"mindspore\.nn\.(Optimizer|\w*Ada[mdgF]\w*|A?SGD|Momentum|RMSProp|Rprop|Lamb|LARS|FTRL)$")
_NOT_A_CELL = re.compile(r"mindspore\.nn\.(Metric|Accuracy|Loss|EvaluationBase)$")


def canonical(path: str) -> str:
    """One name for what MindSpore offers under several, such as ops.operations.Add and ops.Add."""
    parts = path.split(".")
    if parts[0] != "mindspore" or len(parts) < 3:
        return path
    if parts[1] in ("common", "dtype", "context"):
        return f"mindspore.{parts[-1]}"
    return f"mindspore.{parts[1]}.{parts[-1]}" if parts[1] in ("ops", "nn") else path


def is_cell(name: str) -> bool:
    packages = ("mindspore.nn.", "mindspore.mint.nn.", "mindspore.mint.optim.", "mindspore.experimental.optim.")
    return name.startswith(packages) and name.rpartition(".")[2][:1].isupper() and not _NOT_A_CELL.match(name)


def is_optimizer(name: str) -> bool:
    return bool(_OPTIMIZER.match(name)) or (name.startswith("mindspore.") and ".optim." in name)


def operation(name: str) -> str:
    """The operation behind a function, Primitive or layer, in one spelling: ops.ReduceSum gives "reducesum"."""
    if not name.startswith(("mindspore.ops.", "mindspore.nn.", "mindspore.numpy.", "mindspore.mint.")):
        return ""
    return name.rpartition(".")[2].replace("_", "").lower()


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())
