"""Programs in which a tempting rewrite is wrong, by the kind of its mistake.

Each function takes `pick(*choices)` and returns a Model. Many choices are harmless twins of the others.
"""

from dataclasses import replace

from .projects import Model, indent

ALL_DTYPES = ("float32", "float16", "int32")
DENSE = 'nn.Dense(3, 3, "ones", "zeros", dtype=self.w.dtype)'


def _joined(pick, name, test, value, number):
    """A variable that is `value` where a test holds, and a number elsewhere."""
    return pick(
        f"{name} = {value} if {test} else {number}",
        f"{name} = {number}\nif {test}:\n    {name} = {value}",
        f"if {test}:\n    {name} = {value}\nelse:\n    {name} = {number}",
    )


def _recursion(pick, base, rest, before="", **parts):
    """`construct` or a method calls itself. `rest` writes that as CALL."""
    name = pick("construct", "fold")
    test = pick("n <= 0", "n == 0", "n < 1")
    body = f"{before}\nif {test}:\n    return {base}\n{rest}".strip().replace("CALL", f"self.{name}")
    if name == "construct":
        return Model(body, **parts)
    return Model("return self.fold(x, n)", methods=f"def fold(self, x, n):\n{indent(body)}", **parts)


def _consumer(pick, call):
    return pick(
        f"for value in {call}:\n    x = x * value + self.w\nreturn x",
        f"for rank, value in enumerate({call}):\n    x = x + value * rank\nreturn x",
        f"return x * sum({call})",
        f"return x * [value * 2 for value in {call}][-1]",
        f"values = list({call})\nreturn x * values[0] + values[-1]",
        f"for gain, value in zip((3, 2), {call}):\n    x = x * value + gain\nreturn x",
    )


def arguments(pick):
    """An argument or a default that is taken for a Tensor, or for a constant."""
    value, number = pick("n * 0.1", "1 - n", "n"), pick("1.0", "0", "0.5")
    stride = pick("Net(settings['stride'])", "Net(**{'stride': 2})", "Net()")
    model = pick(
        Model(_joined(pick, "beta", pick("n > 0", "n < 2"), value, number) + "\nreturn x * beta * self.w"),
        Model(f"total = {pick(0, 1)}\nwhile n > 0:\n    total = total + n\n    n = n - 1\nreturn x * total"),
        Model("i = 0\nwhile i < n:\n    x = x * self.w + i\n    i += 1\nreturn x"),
        Model(_joined(pick, "gain", "n is not None and n > 1", "n", 1) + "\nreturn x * gain", counts=(3, None)),
        _recursion(pick, pick("x", "0", "1"), pick("return CALL(x, n - 1) + n", "return CALL(x, n - 1) * x")),
        _recursion(pick, "x", pick("return CALL(x * self.w, n - 1)", "return ops.tile(CALL(x, n - 1), (2,))")),
        Model(
            "for _ in range(0, 1100, self.stride):\n    x = (x * 3 + 1) % 7\nreturn x",
            options=", stride=1",
            init="self.stride = stride",
            build=stride,
            dtypes=("int32",),
        ),
    )
    bare = None in model.counts or pick(True, True, False)
    return replace(model, count_dtype=None if bare else "int32", may_hide_caller=True)


def overrides(pick):
    """A subclass, a mixin, an instance or a caller replaces what a rewrite would copy."""
    stages = "def stages(self):\n    yield 1\n    yield 2"
    other = "def stages(self):\n    " + pick("return (5, 3)", "yield 5\n    yield 3")
    fold = "def fold(self, x, n):\n    if n <= 0:\n        return x\n    return self.fold(x, n - 1) * 2 + n"
    wrapped = "def fold(self, x, n):\n    return Net.fold(self, x, n) + 1"
    model, name, override = pick(
        (Model(_consumer(pick, "self.stages()"), methods=stages), "stages", other),
        (Model("return self.fold(x, n)", methods=fold), "fold", wrapped),
    )
    schedules = "def linear():\n    yield 1\n    yield 2\n\ndef fixed():\n    return (5, 3)\n"
    scatter = "self.table = Parameter(Tensor([1, 1, 1], self.w.dtype), name='table')\nself.op = ops.ScatterAdd()"
    return pick(
        replace(model, after=f"class Child(Net):\n{indent(override)}", build="Child()"),
        replace(
            model, after=f"class Mixin:\n{indent(override)}\n\nclass Child(Mixin, Net):\n    pass", build="Child()"
        ),
        replace(model, after=override, tweak=f"net.{name} = {name}.__get__(net)") if name == "stages" else model,
        Model(
            _consumer(pick, "self.schedule()"),
            options=", schedule=linear",
            init="self.schedule = schedule",
            helpers=schedules,
            build=pick("Net({'fixed': fixed}['fixed'])", "Net(schedule=fixed)", "Net()"),
            may_hide_caller=True,
        ),
        Model(
            "return self.op(self.table, n % 3, x.sum()) * 1",
            init=scatter,
            after="class Child(Net):\n    def __init__(self):\n        super().__init__()\n"
            "        self.op = ops.ScatterMax()",
            build="Child()",
            is_differentiable=False,
        ),
        Model(
            "for _ in range(0, 1100, self.stride):\n    x = (x * 3 + 1) % 7\nreturn x",
            init="self.stride = 1",
            tweak=pick("net.stride = 2", "setattr(net, 'stride', 3)"),
            dtypes=("int32",),
        ),
    )


def numbers(pick):
    """A number becomes a Tensor whose shape or dtype a later use can tell, or whose partner must not be computed."""
    wide = "x.astype(ms.float32)"
    test = pick("x.sum() > 0", "n > 1")
    value, number, use = pick(
        ("x * x", "0.0", "(x.mean() + extra).sum()"),
        ("x * x", "1", "ops.concat(((x[0] * extra).reshape(-1), x))"),
        (f"{wide}.sum()", "1.0", "x * extra"),
        ("x.max()", "1e-8", f"ops.log({wide} * 0 + extra)"),
        ("x.max()", "100000", f"{wide} + extra"),
        ("x.max()", "0.5", "x * extra"),
        ("x[: n - 1 if n > 1 else 0].max()", "0", "x + extra"),
        ("x * self.w", "0", "x + extra"),
    )
    loop = f"extra = {number}\nwhile n > 0:\n    extra = extra + {value}\n    n = n - 1"
    body = pick(_joined(pick, "extra", test, value, number), loop)
    return pick(
        *[Model(f"{body}\nreturn {use}", dtypes=ALL_DTYPES)] * 4,
        _recursion(pick, pick("0", "0.5"), "return CALL(x, n - 1) + " + pick("x", "n", "x.sum()"), dtypes=ALL_DTYPES),
        Model(
            "if n <= 0:\n    return x\nreturn self.construct(x, n - 1) + ops.log(n)",
            counts=(0.0001, 2.5),
            count_dtype="float16",
        ),
    )


def effects(pick):
    """An optimizer step, a random layer, a hook or an in-place operator is moved, repeated or skipped."""
    tick = "self.calls = Parameter(Tensor(0.0), name='calls', requires_grad=False)"
    hook = f"{tick}\nself.fc = {DENSE}\nself.fc.register_forward_hook(lambda *_: self.count())"
    count = "def count(self):\n    ops.assign_add(self.calls, Tensor(1.0))"
    init, effect = pick(
        ("self.opt = nn.SGD([self.w], 0.25)", "self.opt((x,))"),
        ("self.opt = nn.Momentum([self.w], 0.25, 0.5)", "self.opt((self.w * 2,))"),
        # Dropout on the CPU does not repeat its draws, even with a seed.
        ("", "ops.randn(3)"),
        ("self.norm = nn.BatchNorm1d(1)\nself.norm.set_train()", "self.norm(x.reshape(3, 1))"),
        (hook, "self.fc(x)"),
        ("", "x.add_(1)"),
        ("", "ops.assign_add(self.w, x)"),
    )
    term = f"({effect} is not None) * self.w" if "opt" in effect else f"{effect}.reshape(3)"
    stream = f"def stream(self, x):\n    for k in range(3):\n        yield {term} + k"
    model = pick(
        _recursion(pick, "self.w * x", f"{effect}\nreturn CALL(x, n - 1) * 0.5"),
        _recursion(pick, "self.w * x", f"return {term} * 0.5 - CALL(x, n - 1)"),
        _recursion(pick, "self.w * x", f"return CALL(x, n - 1) * 0.5 + {term}"),
        _recursion(pick, "x", f"return CALL({term}, n - 1) * 0.5 + x"),
        Model("return ops.stack([each * self.w * x for each in self.stream(x)])", methods=stream),
        Model("for _, each in zip((1, 2), self.stream(x)):\n    x = each - self.w\nreturn x", methods=stream),
        Model(
            "terms = self.stream(x)\nfor each, _ in zip(terms, (1, 2)):\n    x = each - self.w\nreturn x",
            methods=stream,
        ),
        Model("return self.w * x + sum(self.stream(x))", methods=stream),
        Model("terms = self.stream(x)\nfor _ in (1, 2):\n    x = self.w * x - next(terms)\nreturn x", methods=stream),
        Model(f"done = any([({term}).sum() > -99 or k > 0 for k in (1, 2, 3)])\nreturn self.w * x * done"),
        Model(_joined(pick, "extra", "x.sum() > 0", term, 0) + "\nreturn x + extra"),
        Model(f"total = 0\nwhile n > 0:\n    total = total + {term}\n    n = n - 1\nreturn x + total"),
        Model(f"return self.w * x + (y := {term}) * y"),
    )
    methods = f"{count}\n\n{model.methods}" if init == hook else model.methods
    model = replace(model, init=init, methods=methods, dtypes=("float32",), is_differentiable=False)
    return replace(model, is_alike_in_graph=effect not in ("ops.randn(3)", "x.add_(1)"))


def aliases(pick):
    """Two names hold one buffer or one list."""
    update = pick("mask[k] = 1", "mask += k", "mask[k] += 2", "mask = mask + k")
    masks = f"def masks(x):\n    mask = x * 0\n    for k in range(3):\n        {update}\n        yield mask\n"
    branches = "def branches(x):\n    yield x\n    yield x * 2\n"
    change = pick("parts.append(3)", "parts.insert(2, 3)", "parts += [3]")
    return pick(
        Model("return ops.stack([(x * each).sum() for each in masks(x)])", helpers=masks, is_differentiable=False),
        Model("return sum(x * each for each in masks(x))", helpers=masks, is_differentiable=False),
        Model(
            "out = 0\nfor each in branches(x):\n    out += each\nreturn out * x",
            helpers=branches,
            is_differentiable=False,
        ),
        Model(
            "parts = [x, x]\nfill(parts)\ntotal = 0\nwhile n > 0:\n    total = total + parts[2]\n    n = n - 1\n"
            "return x * total",
            helpers=f"def fill(parts):\n    {change}\n",
        ),
        Model(
            f"parts = [x, x * 2, x * 3]\nkept = {pick('same(parts)', '[parts][0]', 'list(parts)')}\n"
            f"{pick('del parts[0]', 'del parts[:1]', 'parts.pop(0)')}\nreturn kept[0] + parts[0]",
            helpers="def same(items):\n    return items\n",
        ),
        Model("stack = [x * 2]\nreturn (top := stack.pop()) * top if stack else x"),
        _recursion(
            pick,
            "zero",
            "below = CALL(x, n - 1)\nbelow[0] = below[0] + 1\nreturn below + zero",
            before="zero = x * 0",
            is_differentiable=False,
        ),
        _recursion(pick, "x * 1", "x[0] = x[0] + n\nreturn x * 2 + CALL(x, n - 1)", is_differentiable=False),
    )


def bindings(pick):
    """A name that a rewrite writes or moves means something else there, or nothing."""
    late = "total = 0\nwhile n > 0:\n    total = total + x\n    n = n - 1\nreturn total"
    bare = "import mindspore as ms\nfrom mindspore import nn"
    first, second = pick(("ops", "numpy"), ("numpy", "ops"))
    shadow = pick("len", "ops", "range", "ms")
    return pick(
        Model(
            f"from mindspore.{first} import split\nreturn split(ops.tile(x, (2,)), 2)[0].sum() + self.other(x)",
            methods=f"def other(self, x):\n    from mindspore.{second} import split\n"
            "    return split(ops.tile(x, (2,)), 2)[0].sum()",
        ),
        Model("from math import e\nreturn x * e + gain()", helpers="e = 5\n\ndef gain():\n    return e\n"),
        Model(
            late,
            imports=bare,
            after="FIRST = Net()(ms.Tensor([1.0, 2.0]), ms.Tensor(2))\nfrom mindspore import ops",
        ),
        Model(
            "if context.get_context('device_target') == 'CPU':\n    return F.square(x)\nreturn x",
            imports=f"{bare}, context\nfrom mindspore.ops import functional as F",
        ),
        Model(
            "if self.a:\n    gate = x * 2\ny = (gate := x * 3) if self.b else x\nreturn y * gate",
            init=f"self.a, self.b = True, {pick(True, False)}",
        ),
        Model(
            f"{shadow} = 2\n" + _consumer(pick, "scales()").replace("return x", f"return {shadow} * x"),
            helpers="def scales():\n    for k in range(len(ops.ones(2, ms.int32))):\n        yield k + 1\n",
        ),
    )


def files(pick):
    """A generator of another file reads that file's globals and imports."""
    read = pick("GAIN", "GAIN", "gain()", "ops.abs(x).sum()", "SIZES[0]")
    library = (
        "from mindspore import ops\n\nGAIN = 2\nSIZES = (2, 3)\n\n"
        "def gain():\n    return GAIN\n\n"
        + pick("", "def set_gain(value):\n    global GAIN\n    GAIN = value\n\n")
        + f"def scales(x):\n    yield {read}\n    yield 3\n"
    )
    change = "library.set_gain(5)" if "set_gain" in library else pick("library.GAIN = 5", "")
    imported, call = pick(("from library import scales", "scales(x)"), ("import library", "library.scales(x)"))
    return Model(
        _consumer(pick, call),
        imports=f"import mindspore as ms\nfrom mindspore import nn\n{imported}",
        helpers=pick("", "", "GAIN = 7\n", "ops = None\n", "def gain():\n    return 7\n"),
        others={"library.py": library},
        tweak=f"import library\n{change}",
    )


def operands(pick):
    """An operand is not what the rewrite takes it for."""
    table = "self.table = Parameter(Tensor([1, 1, 1], self.w.dtype), name='table', requires_grad=False)"
    layers = pick("reversed(self.layers)", "list(self.layers)[::-1]", "reversed(list(self.layers))")
    gains = pick("dict(a=2, b=3)", "__import__('collections').OrderedDict(a=2, b=3)")
    reduced = pick("np.{}(x.asnumpy(), axis=0, keepdims=True)", "x.asnumpy().{}(axis=0, keepdims=True)")
    reduced = reduced.format(pick("sum", "max", "mean"))
    return pick(
        Model(
            f"return ops.scatter_add(self.table, n % 3, {pick('1.0', 'x.sum()')}) * x",
            init=table,
            dtypes=("float32",),
            is_differentiable=False,
        ),
        Model(
            "for key in reversed(self.gains):\n    x = x * self.gains[key] + 1\nreturn x", init=f"self.gains = {gains}"
        ),
        Model(
            f"for layer in {layers}:\n    x = layer(x)\nreturn x", init=f"self.layers = nn.CellList([{DENSE}, {DENSE}])"
        ),
        Model(
            f"return x * Tensor({reduced})",
            helpers="import numpy as np\n",
            is_differentiable=False,
        ),
        Model("if n in {0, 3}:\n    return x * 0\nreturn x"),
        Model(f"first, *rest = {pick('x', '{1: x, 2: x}', 'range(3)')}\nreturn x * first * len(rest + [1])"),
    )


def cost(pick):
    """The rewrite gives the right value with many times the work."""
    step = pick("ONE", "1")
    rest = pick(
        f"return CALL(x, n - {step}) + n",
        f"return CALL(x + 1, n - {step}) - x",
        f"return CALL(-x, n - {step}) + x * n",
    )
    helpers = f"ONE = Tensor({pick('1', 'np.array(1)')}, ms.int32)\n"
    return _recursion(pick, "x", rest, helpers=f"import numpy as np\n{helpers}", counts=(40, 0), dtypes=("int32",))


def all_clears(pick):
    """The rewrite keeps the eager value, and graph mode still rejects it."""
    grow = pick("ops.tile(x, (2,))", "x.sum()", "x.astype(ms.float16)", "x * 2")
    below = "def below(x, n):\n    while n > 0:\n        yield x\n        n = n - 1\n"
    model = pick(
        _recursion(pick, "x", f"return CALL({grow}, n - 1)"),
        _recursion(pick, pick("x.sum()", "n", "x"), "return CALL(x, n - 1) * x"),
        _recursion(pick, pick("0", "x.sum()", "x"), f"return CALL(x * 2, n - 1) + {pick('x', 'x.sum()')}"),
        _recursion(pick, "x", f"return ops.concat((CALL({pick('x', 'x * 2')}, n - 1), x))"),
        Model("found = []\nfor each in below(x, n):\n    found.append(each)\nreturn x * len(found)", helpers=below),
        Model("for each in below(x, n):\n    last = each\nreturn last", helpers=below, counts=(3, 1)),
        Model("for each, gain in zip(below(x, n), (2, 3, 4)):\n    x = each * gain\nreturn x", helpers=below),
        Model(
            f"while n > 0:\n    scratch = {grow}\n    x = x + scratch.sum()\n    del scratch\n    n = n - 1\nreturn x"
        ),
    )
    return replace(model, dtypes=("float32",), is_differentiable=False)


KINDS = {
    kind.__name__.replace("_", "-"): kind
    for kind in (arguments, overrides, numbers, effects, aliases, bindings, files, operands, cost, all_clears)
}
