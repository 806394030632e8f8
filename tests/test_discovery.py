"""Which functions are graph code, in one file and across files."""

import json

import pytest
from harness.samples import HEADER, cell

import msfix
from msfix.engine.passes import Observed, Session
from msfix.settings import Settings
from msfix.sources.store import Store

HELPER = "def helper(x):\n    del x\n"
CALLS = "class Net({}):\n    def construct(self, x):\n        return helper(x)\n"


@pytest.mark.parametrize(
    "use",
    [
        CALLS.format("nn.LossBase"),
        "from mindspore.nn import Cell as Base\nclass Mine(Base): pass\n" + CALLS.format("Mine"),
        "@ms.jit\ndef f(x):\n    return ops.HyperMap()(helper, x)",
        "from mindspore import ms_function as compiled\n@compiled\ndef f(x):\n    return helper(x)",
        "slope = ops.GradOperation()\ndef main():\n    return slope(helper)",
        "ms.value_and_grad(fn=helper)",
        "class A(nn.Cell):\n    def __init__(self, f):\n        self.f = f\n"
        "    def construct(self, x):\n        return self.f(x)\nA(helper)",
    ],
)
def test_graph_code(use):
    assert [each.line for each in msfix.check(HEADER + HELPER + use, select=["del-statement"])] == [6]


@pytest.mark.parametrize(
    "use",
    [
        "from torch import nn as tnn\n" + CALLS.format("tnn.Module"),
        CALLS.format("object"),
        CALLS.format("nn.Cell").replace("self, x", "self, x, helper"),
        "@ms.jit(capture_mode='bytecode')\ndef f(x):\n    return helper(x)",
        "from numba import jit\n@jit\ndef f(x):\n    return helper(x)",
    ],
)
def test_not_graph_code(use):
    assert not msfix.check(HEADER + HELPER + use)


def test_a_function_that_a_run_saw_inside_a_network(put):
    path = put("net.py", cell("return globals()[self.name](x)", before=HELPER))
    for functions, lines in (frozenset(), []), (frozenset({(path, "helper")}), [6]):
        [outcome] = Session(Store(), [path], lambda _: Settings(), observed=Observed(functions)).run()
        assert [each.line for each in outcome.found if each.rule == "del-statement"] == lines


def test_a_snippet_without_imports():
    assert "ops.zeros_like(x)" in (new := msfix.fix(cell("return x if x > 0 else 0").removeprefix(HEADER)).source)
    assert "import" not in new


def test_a_finding_says_what_it_assumes():
    assert "takes `n` for a Tensor" in msfix.check(cell("k = 0\nwhile k < n:\n    k += 1\nreturn k", "n"))[0].message


@pytest.mark.parametrize(
    "line",
    [
        "from src.ops.util import helper",
        "from ..ops import helper",
        "from ..ops.util import *",
        "import src.ops.util as u\nhelper = u.helper",
    ],
)
def test_across_files(cli, put, line):
    put("app/src/ops/util.py", HELPER)
    put("app/src/ops/__init__.py", "from .util import helper\n")
    put("app/src/base.py", "from mindspore import nn\nclass Base(nn.Cell): pass\n")
    put("app/src/nets/net.py", f"from src.base import Base\n{line}\n" + CALLS.format("Base"))
    assert [row["path"] for row in json.loads(cli("--format", "json", ".").out)] == ["app/src/ops/util.py"]
    assert cli("--write", "app/src/nets").returncode == 0 and cli(".").returncode == 1


def test_a_caller_in_another_file_decides_the_kind(cli, put):
    put("net.py", cell("k = 0\nwhile k < n:\n    x = x[1:]\n    k += 1\nreturn x", "x, n"))
    assert cli(".").returncode == 1
    put("train.py", "from net import Net\nnet = Net()\ndef main(x):\n    return net(x, 2)\n")
    assert cli(".").returncode == 0


def test_a_generator_from_another_file_brings_its_names(cli, put):
    put("util.py", "from mindspore import ops\nGAIN = 2\ndef parts(x):\n    yield ops.abs(x) * GAIN\n")
    path = put(
        "net.py",
        "from mindspore import nn\nfrom util import parts\n"
        + CALLS.format("nn.Cell").replace("helper(x)", "sum(parts(x))"),
    )
    assert cli("--write", ".").returncode == 0
    assert path.read_text().startswith("from mindspore import nn, ops\nfrom util import GAIN, parts\n")
