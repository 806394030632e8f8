"""Files as people save them, and writing without losing a byte."""

import os
import subprocess
from pathlib import Path

import pytest
from harness.fixtures import FOLDER
from harness.samples import BROKEN, MENDED, cell

import msfix
from msfix.sources.saving import save
from msfix.sources.store import open_document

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


def test_write_keeps_a_hard_link(cli, put, tmp_path):
    first, second = put("a.py", BROKEN), tmp_path / "b.py"
    second.hardlink_to(first)
    assert cli("--write", ".").returncode == 0
    assert first.samefile(second) and second.read_text() == MENDED


def test_write_keeps_the_owner_and_renews_the_time(cli, put):
    path = put("m.py", BROKEN)
    os.utime(path, (0, 0))
    try:
        os.chown(path, 1234, 1234)
    except (AttributeError, OSError):
        pytest.skip("only root can give a file away")
    cli("--write", "m.py")
    assert (path.read_text(), path.stat().st_uid, path.stat().st_gid) == (MENDED, 1234, 1234)
    assert path.stat().st_mtime > 0


@pytest.mark.parametrize("names", [["m.py"], ["m.py", "n.py"]], ids=["replaced", "hard link"])
def test_a_full_disk_leaves_the_original(put, tmp_path, monkeypatch, names):
    if not os.path.exists("/dev/full"):
        pytest.skip("needs /dev/full")
    path, real_open, full = put("m.py", BROKEN), Path.open, [Path("/dev/full")]
    for name in names[1:]:
        (tmp_path / name).hardlink_to(path)

    def open_first_on_full_disk(file, mode="r", *arguments, **options):
        return real_open(full.pop() if full and mode == "r+b" else file, mode, *arguments, **options)

    monkeypatch.setattr(Path, "open", open_first_on_full_disk)
    with pytest.raises(msfix.MsfixError, match="cannot be written: No space left"):
        save(path, BROKEN.encode(), MENDED.encode())
    assert (path.read_text(), sorted(os.listdir(tmp_path))) == (BROKEN, names)


def test_an_extension_in_capitals(cli, put):
    put("A.PY", BROKEN)
    put("B.IPYNB", (FOLDER / "logs/trim.ipynb").read_text())
    assert "2 findings" in cli(".").err


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("m.py", "x = 1\xa0+ 2", "line 1: invalid non-printable character U+00A0"),
        ("m.py", "if x:\ny = 1", "line 2: expected an indented block after 'if' statement on line 1"),
        ("n.ipynb", "", "is not a Jupyter notebook of format 4: Expecting value: line 1 column 1 (char 0)"),
        ("n.ipynb", '{"worksheets": []}', "is not a Jupyter notebook of format 4: it lacks the key 'cells'"),
    ],
)
def test_a_broken_file_gets_its_own_cause_and_no_other(name, content, message):
    with pytest.raises(msfix.MsfixError) as raised:
        open_document(Path(name), content).source.parse()
    assert str(raised.value) == message
