"""Small sources for the tests."""

import textwrap

HEADER = "import mindspore as ms\nfrom mindspore import Tensor, nn, ops\n\n\n"


def cell(body, signature="x", before=""):
    """A module with one Cell, whose `construct` has this body."""
    indented = textwrap.indent(textwrap.dedent(body).strip("\n"), " " * 8)
    return f"{HEADER}{before}class Net(nn.Cell):\n    def construct(self, {signature}):\n{indented}\n"


BROKEN = cell("y = x + 1\ndel x\nreturn y")
MENDED = BROKEN.replace("del x", "x = None")
UNFIXABLE = cell("try:\n    return x\nexcept ValueError:\n    return -x")
