"""Shapes and dtypes in terms of other values, and the zeros that are written from them."""

import ast
import textwrap

import pytest
from test_analysis import load

import msfix
from msfix.analysis.proof import Proof
from msfix.analysis.shapes import shapes

HEADER = "import mindspore as ms\nfrom mindspore import Tensor, nn, ops\nclass Net(nn.Cell):\n"


def network(body):
    return f"{HEADER} def construct(self, x: Tensor, y: Tensor, n: Tensor):\n{textwrap.indent(body, '  ')}\n"


@pytest.mark.parametrize(
    ("body", "keeps_shape", "keeps_dtype"),
    [
        ("return x, x * y", True, True),
        ("return x * y, x", False, False),
        ("return x.mean(), x", True, True),
        ("return x.sum(), x", True, False),
        ("return x * 0.5, x", True, False),
        ("return x[0], x[1]", True, True),
        ("return x[1:], x[2:]", False, True),
        ("return x > 0, x.astype(ms.float16)", True, True),
        ("return y.astype(ms.float32), y.astype(ms.float16)", True, False),
        ("return ops.zeros(x.shape, y.dtype), x + y", True, True),
        ("return ops.where(n > 0, x, y), n + x + y", True, True),
        ("old = x\nx = self.layer(x)\nreturn old, x", False, False),
        ("old = x\nwhile n > 0:\n x = x + y\nreturn old, x", True, True),
        ("old = x\nwhile n > 0:\n x = x + y\nreturn x, old", False, False),
        ("old = x\nwhile n > 0:\n if n > 1:\n  x = y\n  continue\n x = x + 1\nreturn old, x", False, False),
        ("old = x\nif n > 0:\n x = y\n return x\nreturn old, x", True, True),
        ("old = x\nz = (x := y)\nreturn old, x", False, False),
    ],
)
def test_whether_one_value_leaves_the_layout_of_another(body, keeps_shape, keeps_dtype):
    source = network(body)
    facts, module = load(source)
    code = Proof(facts, module.scope_at(source.count("\n")))
    first, second = map(shapes(code).of, code.nodes(ast.Return)[-1].value.elts)
    assert (first.of_shape <= second.of_shape, first.of_dtype <= second.of_dtype) == (keeps_shape, keeps_dtype)


@pytest.mark.parametrize(
    ("partner", "zeros"),
    [
        ("ops.relu(x) * 2", "ops.zeros_like(x)"),
        ("(x * x).mean()", "ops.zeros((), x.dtype)"),
        ("x[2]", "ops.zeros(x.shape[1:], x.dtype)"),
        ("x.astype(ms.float16)", "ops.zeros(x.shape, ms.float16)"),
        ("x.astype(y.dtype)", "ops.zeros(x.shape, y.dtype)"),
        ("x.astype(ms.float32).mean()", "Tensor(0, ms.float32)"),
        ("x * y", "ops.zeros_like(x) + ops.zeros_like(y)"),
    ],
)
def test_a_zero_is_written_without_computing_its_partner(partner, zeros):
    assert f"else {zeros}\n" in msfix.fix(network(f"return {partner} if n > 0 else 0")).source


def test_more_loops_than_the_engine_makes_passes_are_all_repaired():
    result = msfix.fix(network("k = 0\nwhile k < n:\n k += 1\n" * 210 + "return x"))
    assert (len(result.fixed), result.remaining) == (210, [])
