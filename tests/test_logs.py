"""--from-log on stored and pasted logs. Logs of the newer compilers are made in test_compilers.py."""

import json
import shutil

import pytest
from harness.fixtures import FOLDER

LOGS = FOLDER / "logs"
DEL = (LOGS / "1.5-del.log").read_text()


@pytest.fixture
def ask(cli, tmp_path):
    shutil.copytree(LOGS / "project", tmp_path / "project")
    return lambda log, *paths: json.loads(
        cli("--from-log", "-", "--format", "json", *paths, stdin=log if isinstance(log, bytes) else log.encode()).out
    )


@pytest.mark.parametrize(
    ("name", "rule", "line"),
    [
        ("1.5-del", "del-statement", 8),
        ("pasted-one-line-windows", "del-statement", 8),
        ("1.5-join", "tensor-constant", 34),
        ("1.5-scatter-gradient", "scatter-gradient", 28),
        ("1.5-axis-out-of-range", None, 18),
    ],
)
def test_stored_logs(ask, name, rule, line):
    facts = ask((LOGS / f"{name}.log").read_bytes())
    assert (facts["mode"], facts["rule"], facts["path"], facts["line"], facts["doubt"]) == (
        "graph",
        rule,
        "project/model.py",
        line,
        None,
    )
    assert bool(facts["command"]) == bool(rule)


@pytest.mark.parametrize("name", ["1.5-yield-in-library", "pasted-from-a-forum"])
def test_a_failure_inside_a_library(ask, name):
    facts = ask((LOGS / f"{name}.log").read_bytes())
    assert facts["library"]["path"].endswith("ElementPath.py") and facts["command"] is None
    assert [each["path"] for each in facts["findings"]] == ["project/settings.py"]


@pytest.mark.parametrize(
    "pasted",
    [
        DEL.replace("\n", "\r\n\r\n"),
        DEL.replace("\n", " "),
        DEL.replace("RuntimeError", "\x1b[1;31mRuntimeError\x1b[0m"),
        "".join(f"[rank{rank}]: {line}\n" for line in DEL.splitlines() for rank in range(8)),
        "epoch 1, loss 0.5\n" * 200_000 + DEL * 8 + "Traceback (most recent call last):\nOSError: launcher\n",
        DEL.encode("utf-16"),
    ],
    ids=["padded", "flattened", "coloured", "ranks", "long", "utf-16"],
)
def test_pasted_forms(ask, pasted):
    facts = ask(pasted)
    assert (facts["message"], facts["line"], facts["rule"]) == ("Unsupported statement 'Delete'.", 8, "del-statement")


def test_changed_and_ambiguous_files(ask, put, tmp_path):
    model = (tmp_path / "project/model.py").read_text()
    put("project/model.py", "\n\n" + model)
    assert "now line 10" in ask(DEL)["doubt"]
    put("copy/project/model.py", "\n\n" + model)
    assert "ambiguous" in ask(DEL)["doubt"]


def test_write_repairs_only_the_cause(ask, cli, tmp_path):
    assert cli("--from-log", LOGS / "1.5-del.log", "--write").returncode == 0
    text = (tmp_path / "project/model.py").read_text()
    assert "shifted = None" in text and "total = 0" in text


def test_the_log_shows_graph_code_that_analysis_missed(ask, put):
    put("project/model.py", "\n" * 6 + "def hidden(shifted):\n    del shifted\n")
    assert "--entry model.hidden" in ask(DEL)["command"]


def test_the_analysis_file_is_read(ask, put):
    put(
        "project/rank_0/om/analyze_fail.dat",
        "#------------------------> 0\n  %1 = f()\n"
        "  # In file /home/user/project/model.py(18)/    return self.moments(x)/\n",
    )
    log = (LOGS / "1.5-axis-out-of-range.log").read_text().replace("In file", "in")
    assert ask(log)["line"] == 18


def test_text_without_an_error(cli):
    done = cli("--from-log", "-", stdin=b"Traceback (most recent call last):\nKeyError: 'lr'\n")
    assert done.returncode == 2 and "no MindSpore error" in done.err
