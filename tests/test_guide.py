"""The guide's walk shows what msfix really prints. MSFIX_UPDATE=1 writes that into both languages."""

import os
import re
import shutil
import subprocess
import sys

import pytest
from harness.compilers import NEWEST
from harness.fixtures import FOLDER, ROOT

PAGES = [ROOT / "docs" / "guide.md", ROOT / "docs" / "guide.zh-CN.md"]
SESSION = re.compile(r"^(\$ msfix (.*)\n)((?s:.*?))(?=^```)", re.MULTILINE)


def without_times(text):
    return re.sub(r"[\d.,]+ m?s\b", "TIME", text)


@pytest.mark.slow
def test_the_walk_prints_what_the_guide_says_and_ends_in_an_export(tmp_path):
    shutil.copytree(FOLDER / "walk", tmp_path, dirs_exist_ok=True)
    printed = {}
    for _, arguments, _ in SESSION.findall(PAGES[0].read_text("utf-8")):
        command = [sys.executable, "-u", "-m", "msfix", *arguments.split()]
        done = subprocess.run(command, cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        printed[arguments] = done.stdout
    assert done.returncode == 0, done.stdout
    for page in PAGES:
        true = SESSION.sub(lambda session: session[1] + printed[session[2]], page.read_text("utf-8"))
        if os.environ.get("MSFIX_UPDATE"):
            page.write_text(true, "utf-8")
        assert without_times(page.read_text("utf-8")) == without_times(true)

    in_graph_mode = "import mindspore as ms; ms.set_context(mode=ms.GRAPH_MODE); import train"
    (tmp_path / "main.py").write_text(in_graph_mode)
    subprocess.run([NEWEST.python, "main.py"], cwd=tmp_path, check=True)
    assert (tmp_path / "scorer.mindir").exists()
