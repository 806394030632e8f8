"""Notebooks, with the cells that people leave in them."""

import json

import pytest
from harness.fixtures import FOLDER
from harness.samples import BROKEN, MENDED

import msfix


def notebook(model, *more):
    imports, _, rest = model.partition("\n\n\n")
    sources = [
        ("markdown", "# 标题"),
        ("code", "%matplotlib inline\n!ls\n" + imports),
        ("code", "%%bash\nls -l"),
        ("code", "%%time\n" + rest.strip()),
        *(("code", text) for text in more),
    ]
    cells = [{"cell_type": kind, "metadata": {}, "source": text.splitlines(True)} for kind, text in sources]
    return json.dumps({"cells": cells, "nbformat": 4}, indent=1, ensure_ascii=False) + "\n"


def test_notebook(cli, put):
    path = put("n.ipynb", notebook(BROKEN))
    assert cli("n.ipynb").out.startswith("n.ipynb:cell 4:5:9")
    assert (cli("--write", "n.ipynb").returncode, path.read_text("utf-8")) == (0, notebook(MENDED))


def test_notebook_gets_its_import_in_the_cell_of_imports(cli, put):
    model = (FOLDER / "tensor-constant/example.py").read_text().partition("\n\n")[2].partition("\n\n\ndef main")[0]
    path = put("n.ipynb", notebook(model))
    cli("--write", "n.ipynb")
    assert path.read_text("utf-8") == notebook(msfix.fix(model).source)


@pytest.mark.parametrize(
    "odd",
    [
        "pip install mindspore",
        "ls ./data/",
        "现在训练模型，看看 loss。",
        "    x = 1\n    y = 2",
        "net = Net(",
        "x = 1\0",
    ],
    ids=["pip", "ls", "prose", "indented", "half-typed", "null"],
)
def test_a_cell_that_is_not_python_is_skipped_with_a_note(cli, put, odd):
    path = put("n.ipynb", notebook(BROKEN, odd))
    done = cli("--write", "n.ipynb")
    assert (done.returncode, path.read_text("utf-8")) == (0, notebook(MENDED, odd))
    assert "n.ipynb: skipped cell 5, which is not Python" in done.err


@pytest.mark.parametrize(
    "magics",
    [
        "!ls\nodd = (3\n% 2)",
        "!ls\nsame = (1\n!= 2)",
        "!pip install \\\n    mindspore \\\n  numpy",
        "!echo it's (here\nfiles = !ls\nnn.Cell?",
        "!ls\nfor each in (1, 2):\n    !echo $each\n    %time each",
        "%cd data\r\ntext = '''\r\n!ls\r\n'''",
    ],
)
def test_code_beside_magics_is_repaired(cli, put, magics):
    before, after = (notebook("", f"{magics}\n{model}") for model in (BROKEN, MENDED))
    path = put("n.ipynb", before)
    assert "skipped" not in cli("--write", "n.ipynb").err
    assert path.read_text("utf-8") == after
