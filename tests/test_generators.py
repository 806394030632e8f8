"""A generator's body is written out in another file, and many times in one function."""

import json
from itertools import pairwise

import pytest

import msfix

LIBRARY = "GAIN = 2\ndef scales(x):\n    for k in range(2):\n        yield x * k * GAIN\n"
SETTER = "def set_gain(value):\n    global GAIN\n    GAIN = value\n"
NET = "from mindspore import nn\n{}\nclass Net(nn.Cell):\n    def construct(self, x):\n        {}\n"


@pytest.mark.parametrize(
    ("library", "header", "body", "reason"),
    [
        (LIBRARY + SETTER, "", "return sum(scales(x))", "`GAIN` may change in its own file"),
        (LIBRARY, "import library\nlibrary.GAIN = 5", "return sum(scales(x))", "`GAIN` may change in its own file"),
        (LIBRARY, "GAIN = 7", "return sum(scales(x))", "`GAIN` means something else"),
        (LIBRARY, "", "GAIN = 7; return sum(scales(x)) * GAIN", "`GAIN` means something else"),
        (LIBRARY.replace("GAIN", "total"), "", "return sum(scales(x))", "`total` means something else"),
    ],
)
def test_a_global_of_another_file_is_neither_frozen_nor_mistaken(cli, put, library, header, body, reason):
    put("library.py", library)
    put("net.py", NET.format(f"from library import scales\n{header}", body))
    [finding] = json.loads(cli("--format", "json", "--select", "generator", ".").out)
    assert finding["fix"] is None
    assert reason in finding["help"]


def test_a_global_that_changes_is_read_through_its_module(cli, put):
    put("library.py", LIBRARY + SETTER)
    net = put("net.py", NET.format("import library", "return sum(library.scales(x))"))
    cli("--write", "--unsafe", ".")
    assert "total = total + x * k * library.GAIN" in net.read_text()


def test_all_loops_of_a_function_are_rewritten_at_once():
    """The fixes of one look neither overlap nor share a name, so the time grows in step with their number."""
    loops = "for value in scales(x):\n            x = x + value\n        " * 100
    source = NET.format(LIBRARY, loops + "return x")
    edits = [edit for finding in msfix.check(source) for edit in finding.edits]
    assert all(first.end < second.start for first, second in pairwise(edits))
    assert len({edit.text.partition(" = ")[0] for edit in edits}) == 100


def test_a_new_variable_does_not_hide_a_name_from_a_star_import():
    source = NET.format("from settings import *\n" + LIBRARY.replace("* GAIN", "* total"), "return sum(scales(x))")
    assert "summed = summed + x * k * total" in msfix.fix(source, select=["generator"], unsafe=True).source


def test_a_variable_keeps_its_value_where_the_generator_may_raise():
    body = "try:\n            x = sum(scales(2))\n        except ValueError:\n            pass\n        return x"
    assert "x = total" in msfix.fix(NET.format(LIBRARY, body), select=["generator"]).source
