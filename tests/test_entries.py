"""Each way into graph code, and each look-alike, with the real compiler as the judge."""

import textwrap

import pytest
from harness.compilers import NEWEST, fault, run
from harness.samples import HEADER, cell

import msfix

HELPER = "def helper(x):\n    y = x * 2\n    del x\n    return y\n\n\n"


def program(result, definitions=""):
    main = f"def main():\n    x = ops.ones((2, 2))\n    return {result}\n"
    return f"import functools\n\n{HEADER}{HELPER}{textwrap.dedent(definitions)}\n\n{main}"


def net(body):
    return cell(body).removeprefix(HEADER)


def hooked(method, hook):
    return f"def hook{hook}\n\n\nlayer = nn.ReLU()\nlayer.{method}(hook)\n\n\n" + net("return layer(x)")


HOLDER = """
class Holder(nn.Cell):
    def __init__(self, step):
        super().__init__()
        self.step = step

    def construct(self, x):
        return self.step(x)
"""
WRAP = "def wrap(function):\n    def wrapper(x):\n        return function(x) + 1\n\n    return wrapper\n\n\n"
PLAIN = "class Plain:\n    def __call__(self, x):\n        return helper(x)\n\n\n"
PARTIAL_JIT = 'functools.partial(ms.jit, jit_level="O0")'
PROPERTY = """
class Base(nn.Cell):
    @property
    def gain(self):
        return helper(3)

    def construct(self, x):
        return x * self.gain
"""
COMPILED = {
    "vmap": program("ms.vmap(helper)(x)"),
    "jacrev": program("ms.jacrev(helper)(x)"),
    "jacfwd": program("ms.jacfwd(helper)(x)"),
    "jvp": program("ms.jvp(helper, x, x)"),
    "vjp": program("ms.vjp(helper, x)[1](x)"),
    "jit with options": program('ms.jit(jit_level="O0")(helper)(x)'),
    "jit by keyword": program("ms.jit(function=helper)(x)"),
    "jit under another name": program("fast(helper)(x)", 'fast = ms.jit(jit_level="O0")'),
    "partial of jit": program("step(x)", f"@{PARTIAL_JIT}\ndef step(x):\n    return helper(x)"),
    "partial of jit, called": program(f"{PARTIAL_JIT}(helper)(x)"),
    "forward hook": program("Net()(x)", hooked("register_forward_hook", "(cell, inputs, y):\n    return helper(y)")),
    "forward pre-hook": program(
        "Net()(x)", hooked("register_forward_pre_hook", "(cell, inputs):\n    return (helper(inputs[0]),)")
    ),
    "loss function": program("nn.WithLossCell(nn.ReLU(), loss)(x, x)", "def loss(a, b):\n    return helper(a) - b"),
    "handed to a Cell": program("Holder(helper)(x)", HOLDER),
    "wrapper": program("Net()(x)", WRAP + "step = wrap(helper)\n\n\n" + net("return step(x)")),
    "decorator": program(
        "Net()(x)",
        WRAP.replace("function(x) + 1", "helper(function(x))")
        + "@wrap\ndef step(x):\n    return x\n\n\n"
        + net("return step(x)"),
    ),
    "plain object": program("Holder(Plain())(x)", PLAIN + HOLDER),
    "property": program("Base()(x)", PROPERTY),
    "Cell of boost": program(
        "Net(4, nn.SGD([ms.Parameter(x, 'w')]))(x)",
        net("return helper(x)").replace("nn.Cell", "ms.boost.GradientAccumulation"),
    ),
    "Cell of parallel.nn": program(
        "Net(nn.ReLU(), 1)(x)",
        "from mindspore.parallel.nn import MicroBatchInterleaved\n\n\n"
        + net("return helper(x)").replace("nn.Cell", "MicroBatchInterleaved"),
    ),
}
NOT_COMPILED = {
    "trace": program("traced(x)", '@ms.jit(capture_mode="trace")\ndef traced(x):\n    return helper(x)'),
    "trace by a call": program('ms.jit(helper, capture_mode="trace")(x)'),
    "inherited property": program("Heir()(x)", PROPERTY + "\n\nclass Heir(Base):\n    pass\n"),
    "wrapper on the host": program("wrap(helper)(x)", WRAP),
}


def errors(source, **options):
    return [each.rule for each in msfix.check(source, **options) if each.severity == "error"]


@pytest.mark.parametrize("kind", COMPILED)
def test_graph_code_is_found(kind):
    assert errors(COMPILED[kind]) == ["del-statement"]


@pytest.mark.parametrize("kind", NOT_COMPILED)
def test_other_code_has_no_error(kind):
    assert not errors(NOT_COMPILED[kind])


def test_a_function_that_a_setting_picks_is_a_warning():
    source = program("Holder(STEPS[name])(x)", 'STEPS = {"double": helper, "same": ops.abs}\n' + HOLDER)
    assert [each.severity for each in msfix.check(source)] == ["warning"]


INDEXED = program(
    "Net()(x)", PLAIN.replace("__call__", "__getitem__") + "table = Plain()\n\n\n" + net("return table[x]")
)


def test_the_indexing_of_a_plain_object_is_a_warning():
    assert [each.severity for each in msfix.check(INDEXED)] == ["warning"]


FULL_GRAPH = program("step(x)", "@ms.jit(fullgraph=True)\ndef step(x):\n    return ms.Tensor(x.asnumpy() + 1)").replace(
    "    del x\n", ""
)


def test_fullgraph_means_the_strict_level():
    assert errors(FULL_GRAPH) and not errors(FULL_GRAPH.replace("fullgraph=True", "fullgraph=False"))


@pytest.mark.slow
def test_the_compiler_agrees():
    failing = {**COMPILED, "fullgraph": FULL_GRAPH, "indexed": INDEXED}
    working = {**NOT_COMPILED, "no fullgraph": FULL_GRAPH.replace("fullgraph=True", "fullgraph=False")}
    working |= {f"{kind}, fixed": msfix.fix(source).source for kind, source in COMPILED.items()}
    jobs = {kind: (source, "graph", 60) for kind, source in (failing | working).items()}
    answers = run(NEWEST, jobs.values())
    faults = {kind: fault(answers[job], answers[job]) for kind, job in jobs.items()}
    assert {kind: faults[kind] for kind in working if faults[kind]} == {}
    assert [kind for kind in failing if not faults[kind]] == []
