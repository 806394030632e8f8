"""Files as people save them, notebooks, and writing without losing a byte."""

import json
import os
import subprocess

import pytest
from harness.fixtures import FOLDER
from harness.samples import BROKEN, MENDED, cell

import msfix
from msfix.sources.documents import save

TOUR = (FOLDER / "tour.py").read_text("utf-8") + "# 模型\n"
FORMS = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "mixed": lambda text: text.replace("\n", "\r\n", 2).encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "gbk": lambda text: ("# coding: gbk\n" + text).encode("gbk"),
    "tabs": lambda text: text.replace("    ", "\t").encode(),
    "two spaces": lambda text: text.replace("    ", "  ").encode(),
    "form feed": lambda text: text.replace("\nclass", "\n\f\nclass").encode(),
    "no final newline": lambda text: text.rstrip().encode(),
}


@pytest.mark.parametrize("tool", [["git", "apply"], ["patch", "--binary", "-p1"]], ids=["git", "patch"])
@pytest.mark.parametrize("form", FORMS)
def test_each_form_is_kept_and_its_patch_applies(cli, put, tmp_path, form, tool):
    path = put("模型 一/m.py", FORMS[form](TOUR))
    subprocess.run(tool, cwd=tmp_path, input=cli("--diff", ".").stdout, check=True, capture_output=True)
    assert path.read_bytes() == FORMS[form](msfix.fix(TOUR).source)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ((BROKEN + "# 模型").encode("gbk"), "cannot be decoded"),
        (BROKEN.encode("utf-16"), "cannot be decoded"),
        (b"x = 1\0", "null bytes"),
        (b"x = " + b"(" * 5000, "too many nested"),
        (cell("return " + " + ".join(["x"] * 20_000)).encode(), "nested too deeply"),
        (b"#" * 6_000_000, "the limit"),
    ],
    ids=["gbk", "utf-16", "null", "brackets", "terms", "size"],
)
def test_refusals_name_the_file_and_the_cause(cli, put, content, cause):
    path = put("m.py", content)
    done = cli("--write", "m.py")
    assert done.returncode == 2 and "m.py: " in done.err and cause in done.err and path.read_bytes() == content


def test_write_keeps_the_mode_and_the_link(cli, put, tmp_path):
    real = put("real/m.py", BROKEN)
    real.chmod(0o751)
    (tmp_path / "link.py").symlink_to(real)
    cli("--write", "link.py")
    assert (real.read_text(), real.stat().st_mode & 0o777, (tmp_path / "link.py").is_symlink()) == (MENDED, 0o751, True)


def test_write_refuses_a_changed_or_installed_file(put):
    with pytest.raises(msfix.MsfixError, match="changed after"):
        save(put("m.py", "new"), b"old", b"fixed")
    with pytest.raises(msfix.MsfixError, match="installed"):
        save(put("site-packages/m.py", "old"), b"old", b"fixed")


def test_a_full_disk_leaves_the_original(cli, put, tmp_path):
    resource = pytest.importorskip("resource")
    path = put("m.py", BROKEN)
    done = cli(
        "--write",
        "m.py",
        env={"PYTHONDONTWRITEBYTECODE": "1"},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (50, 50)),
    )
    assert done.returncode == 2 and "cannot be written" in done.err
    assert (path.read_text(), os.listdir(tmp_path)) == (BROKEN, ["m.py"])


def notebook(model):
    imports, _, rest = model.partition("\n\n\n")
    sources = [
        ("markdown", "# 标题"),
        ("code", "%matplotlib inline\n!ls\n" + imports),
        ("code", "%%bash\nls -l"),
        ("code", "%%time\n" + rest.strip()),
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
