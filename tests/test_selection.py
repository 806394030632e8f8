"""Which files a run reads, reports and writes, and what it says of the rest."""

import json
import re
import shlex
import subprocess
import sys

import pytest
from harness.fixtures import ROOT
from harness.samples import BROKEN, MENDED, cell

HELPER = "def trim(x):\n    y = x + 1\n    del x\n    return y\n"
MODEL = cell("return trim(x)", before="from helper import trim\n\n\n")
TEMPLATE = b"[project]\nname = {{ cookiecutter.name }}\n"


def paths(done):
    return [row["path"] for row in json.loads(done.out)]


@pytest.mark.parametrize(
    "content",
    [
        TEMPLATE,
        TEMPLATE + b'dependencies = ["msfix"]\n# [tool.msfix]\n',
        "# 模型\n".encode("gbk"),
        "[a]".encode("utf-16"),
    ],
    ids=["template", "mention", "gbk", "utf-16"],
)
def test_a_pyproject_for_other_tools_may_be_anything(cli, put, content):
    put("pyproject.toml", content)
    put("m.py", BROKEN)
    assert paths(cli("--format", "json", ".")) == ["m.py"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (TEMPLATE + b"[tool.msfix]\n", "line 2"),
        ("[tool.msfix]  # 模型".encode("gbk"), "Save it as UTF-8"),
        ("[tool.msfix]".encode("utf-16"), "Save it as UTF-8"),
    ],
    ids=["template", "gbk", "utf-16"],
)
def test_a_broken_configuration_costs_only_its_folder(cli, put, content, cause):
    put("part/pyproject.toml", content)
    for name in ("part/a.py", "part/b.py", "m.py"):
        put(name, BROKEN)
    done = cli("--format", "json", ".")
    assert (done.returncode, paths(done), done.err.count("part/pyproject.toml: ")) == (2, ["m.py"], 1)
    assert cause in done.err
    put("pyproject.toml", '[tool.msfix]\nexclude = ["part"]\n')
    assert cli(".").returncode == 1


def test_findings_outside_the_given_paths_are_mentioned(cli, put):
    helper = put("helper.py", HELPER)
    put("model.py", MODEL)
    done = cli("--write", "model.py")
    assert "1 finding outside the given paths, in helper.py" in done.err
    assert (done.returncode, helper.read_text()) == (0, HELPER)
    assert "outside" not in cli(".").err
    put("pyproject.toml", '[tool.msfix]\nexclude = ["helper.py"]\n')
    assert "outside" not in cli("model.py").err


def test_the_hook_reads_the_project_and_writes_only_its_files(cli, put):
    hook = (ROOT / ".pre-commit-hooks.yaml").read_text()
    options = shlex.split(re.search(r"entry: msfix(.*)", hook)[1])
    helper, other = put("helper.py", HELPER), put("untracked.py", BROKEN)
    put("model.py", MODEL)
    put("half_typed.py", BROKEN + "def (")
    done = cli(*options, "--write", "helper.py")
    assert (done.returncode, other.read_text()) == (0, BROKEN) and "x = None" in helper.read_text()
    assert "pass_filenames: false" not in hook


def test_a_mistyped_entry_is_named(cli, put):
    put("m.py", BROKEN + HELPER)
    said = cli("--entry", "trin,m.trim,Net.construct", "m.py").err
    assert re.findall("The entry '(.*)' names no function", said) == ["trin"]


def test_a_skipped_link_is_named_unless_its_files_are_checked(cli, put, tmp_path):
    put("shared/m.py", BROKEN)
    put("project/train.py", "")
    (tmp_path / "project/models").symlink_to(tmp_path / "shared")
    assert "project/models: skipped this symbolic link" in cli("project").err
    assert "skipped" not in cli(".").err
    assert paths(cli("--format", "json", "project/models")) == ["project/models/m.py"]


@pytest.mark.parametrize("given", [["../lib"], ["../lib", "."], ["link"]], ids=["outside", "both", "link"])
def test_a_patch_of_files_elsewhere_says_where_it_applies(put, tmp_path, given):
    path, _ = put("lib/m.py", BROKEN), put("app/n.py", BROKEN)
    here = tmp_path / "app"
    (here / "link").symlink_to(tmp_path / "lib")
    done = subprocess.run([sys.executable, "-m", "msfix", "--diff", *given], cwd=here, capture_output=True, text=True)
    command = shlex.split(re.search("patch -p1 .*", done.stderr)[0])
    subprocess.run(command, cwd=here, input=done.stdout, text=True, check=True, capture_output=True)
    assert path.read_text() == MENDED


@pytest.mark.parametrize("name", ["a\n::error::b.py", "::error::b.py"])
@pytest.mark.parametrize("content", [BROKEN, BROKEN + "def ("], ids=["finding", "error"])
def test_a_file_name_starts_no_workflow_command(cli, put, name, content):
    put(name, content)
    done = cli(".")
    assert "::error::b.py" in done.out + done.err
    assert not re.search(r"^\s*::", done.out + done.err, re.MULTILINE)


def test_json_gives_a_file_name_as_it_is(cli, put):
    put("a\nb.py", BROKEN)
    assert paths(cli("--format", "json", ".")) == ["a\nb.py"]
