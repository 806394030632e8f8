"""A model with its caller, in one file or several, of which msfix may see only some."""

import textwrap
from dataclasses import dataclass, field
from typing import NamedTuple

IMPORTS = "import mindspore as ms\nfrom mindspore import Parameter, Tensor, nn, ops"
MODEL = """{imports}
{helpers}

class Net(nn.Cell):
    def __init__(self{options}):
        super().__init__()
        self.w = ms.Parameter(ms.Tensor([1, 2, 3], ms.{dtype}), name="w", requires_grad={learns})
{init}

{methods}

    def construct(self, x, n):
{body}

{after}
"""
CALLER = """
def step(model, *inputs):
    return model(*inputs)


def main():
    settings = __import__("json").loads('{{"stride": 2, "n": [{first}, {second}]}}')
    net = {build}
{tweak}
    x, y = ms.Tensor([3, -1, 2], ms.{dtype}), ms.Tensor([-2, 1, -1], ms.{dtype})
    values = [{calls}]
    gradients = {gradients}
    return values, gradients, x, y, [(each.name, each.value()) for each in net.get_parameters()]
"""


class Project(NamedTuple):
    """`train.py` has a `main()`. msfix is not shown the files in `unseen`."""

    kind: str
    files: tuple[tuple[str, str], ...]
    unseen: tuple[str, ...] = ()
    # Whether graph mode must accept it once msfix leaves no finding.
    may_compile: bool = True


@dataclass
class Model:
    """The parts of a Cell `Net`, whose `construct` takes a vector `x` and a scalar `n`, and how it is called."""

    body: str
    init: str = ""
    options: str = ""
    methods: str = ""
    helpers: str = ""
    after: str = ""
    imports: str = IMPORTS
    others: dict[str, str] = field(default_factory=dict)
    build: str = "Net()"
    tweak: str = ""
    dtypes: tuple[str, ...] = ("float32", "float16")
    # The values of `n` in the two calls, and the dtype of their Tensors. With none they are passed bare.
    counts: tuple[object, object] = (3, 0)
    count_dtype: str | None = "int32"
    is_differentiable: bool = True
    # False where the caller changes the model, which msfix can only know if it is given the caller.
    may_hide_caller: bool = False
    # False where the two modes differ whatever is rewritten, as in the random numbers that they draw.
    is_alike_in_graph: bool = True


def indent(text, levels=1):
    return textwrap.indent(text, "    " * levels)


def assemble(kind, model, pick):
    dtype = pick(*model.dtypes)
    learns = model.is_differentiable and dtype.startswith("float")
    source = MODEL.format(
        **vars(model)
        | {"init": indent(model.init, 2), "methods": indent(model.methods), "body": indent(model.body, 2)},
        dtype=dtype,
        learns=dtype.startswith("float"),
    )
    caller = _caller(model, dtype, learns, pick)
    place = pick("same file", "other file", *["unseen file"] * 2 * model.may_hide_caller)
    if place == "same file":
        files = {"train.py": source + caller}
    else:
        files = {"network.py": source, "train.py": f"import mindspore as ms\nfrom network import *\n\n{caller}"}
    unseen = ("train.py",) if place == "unseen file" else ()
    return Project(
        kind, tuple((files | model.others).items()), unseen, may_compile=model.is_alike_in_graph and not unseen
    )


def _caller(model, dtype, learns, pick):
    if model.count_dtype:
        counts = [f"ms.Tensor({each}, ms.{model.count_dtype})" for each in model.counts]
        call = "net({}, {})"
    else:
        counts = pick(model.counts, ['settings["n"][0]', 'settings["n"][1]'])
        call = pick("net({}, {})", "step(net, {}, {})", "[net][0](*({}, {}))")
    first, second = ("null" if each is None else each for each in model.counts)
    return CALLER.format(
        first=first,
        second=second,
        build=model.build,
        tweak=indent(model.tweak),
        dtype=dtype,
        calls=", ".join(map(call.format, "xy", counts)),
        gradients=f"ms.grad(net, 0, net.trainable_params())(x, {counts[0]})" if learns else None,
    )
