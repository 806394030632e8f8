"""The command line: results, formats, settings and exit statuses."""

import json
import os
import subprocess
import sys

import pytest
from harness.fixtures import FOLDER
from harness.samples import BROKEN, MENDED, UNFIXABLE, cell

import msfix
from msfix.compilers import describe
from msfix.engine.registry import rules


def test_check_diff_and_write(cli, put):
    path = put("m.py", BROKEN)
    listed = cli("m.py")
    assert listed.returncode == 1
    assert (
        listed.out.startswith("m.py:8:9: error[del-statement]")
        and "^^^^^\n" in listed.out
        and "Net.construct" in listed.out
    )
    dry = cli("--diff", "m.py")
    assert (dry.returncode, path.read_text()) == (0, BROKEN)
    assert dry.out.startswith("--- a/m.py\n") and "del-statement" in dry.err
    assert (cli("--write", "m.py").returncode, path.read_text()) == (0, MENDED)
    assert cli("m.py").returncode == 0


def test_the_tour_shows_all_five_rewrites(cli):
    done = cli("--diff", FOLDER / "tour.py")
    assert done.returncode == 0
    assert all(f"[{name}]" in done.err for name, rule in rules().items() if rule.every_target)


def test_a_bad_file_does_not_stop_the_others(cli, put):
    good, _ = put("good.py", BROKEN), put("bad.py", BROKEN + "def (")
    done = cli("--write", ".", "missing.py")
    assert (done.returncode, good.read_text()) == (2, MENDED)
    assert "bad.py: line 10" in done.err and "missing.py: no such file" in done.err


def test_no_graph_code_mentions_entry(cli, put):
    put("m.py", "def f(x):\n    del x\n")
    assert "--entry" in cli("m.py").err
    assert "del-statement" in cli("--entry", "f", "m.py").out


def test_json_gives_each_fix_alone(cli, put):
    put("m.py", cell("中, b = x, x\ndel 中\n" + "x = x + 1\n" * 9 + "del b\nreturn x"))
    first, second = json.loads(cli("--format", "json", "m.py").out)
    assert (first["line"], first["column"], first["end_column"], first["fix"]) == (8, 9, 14, "safe")
    assert "+        中 = None" in first["diff"] and "b = None" not in first["diff"] and "b = None" in second["diff"]


def test_users_text_stays_text(cli, put):
    put("a,b%.py", cell("del x  # [bold]\x1b[2J"))
    assert "[bold]\\x1b[2J" in cli(".").out
    assert cli("--format", "github", ".").out.startswith("::error file=a%2Cb%25.py,")


def test_standard_input(cli):
    assert cli("--write", "-", stdin=BROKEN.encode()).out == MENDED
    assert cli("--stdin-filename", "pkg/m.py", "-", stdin=BROKEN.encode()).out.startswith("pkg/m.py:8")


def test_settings_come_from_the_nearest_pyproject(cli, put):
    for name in ("old/m.py", "old/skipped/m.py", "new/m.py"):
        put(name, cell("y: int = 1\nreturn x"))
    put("old/pyproject.toml", '[tool.msfix]\ntarget = "1.5"\nexclude = ["skipped"]\n')
    done = cli("--format", "json", ".")
    assert [row["path"] for row in json.loads(done.out)] == ["old/m.py"]
    assert "behave as 1.9" in done.err
    assert cli("--target", "2.7", ".").returncode == 0


@pytest.mark.parametrize(
    ("table", "said"),
    [
        ('taget = "2.0"', "did you mean 'target'"),
        ('select = ["recursoin"]', "did you mean 'recursion'"),
        ("target = 2.10", "in quotes"),
        ("[", "pyproject.toml"),
    ],
)
def test_bad_settings(cli, put, table, said):
    put("m.py", BROKEN)
    put("pyproject.toml", f"[tool.msfix]\n{table}\n")
    done = cli(".")
    assert done.returncode == 2 and said in done.err


@pytest.mark.parametrize(
    ("old", "new", "count"),
    [
        ("del x", "del x  # msfix: ignore[del-statement]", 0),
        ("del x", "del x  # msfix: ignore[walrus]", 1),
        ("self, x):", "self, x):  # msfix: ignore[walrus, del-statement]", 0),
        ("as ms", "as ms  # msfix: skip-file", 0),
        ("y = x + 1", "y = '# msfix: skip-file'", 1),
    ],
)
def test_suppression(old, new, count):
    assert len(msfix.check(BROKEN.replace(old, new))) == count


def test_skipped_folders(cli, put, tmp_path):
    for name in ("m.py", "ignored/m.py", "env/m.py", "env/pyvenv.cfg", "build/m.py"):
        put(name, BROKEN)
    put(".gitignore", "ignored/\n")
    subprocess.run(["git", "init", "-q"], cwd=tmp_path, check=True)
    assert [row["path"] for row in json.loads(cli("--format", "json", ".").out)] == ["m.py"]


def test_unsafe_fixes_wait_for_the_flag(cli, put):
    put("m.py", (FOLDER / "try-statement/example.py").read_text())
    assert (cli("--diff", "m.py").returncode, cli("--diff", "--unsafe", "m.py").returncode) == (1, 0)


def test_output_is_the_same_for_any_number_of_jobs(cli, put, tmp_path):
    for number in range(3):
        put(f"m{number}.py", BROKEN + UNFIXABLE + "# padding\n" * 40_000)
    alone = cli("--diff", "--jobs", "1", ".")
    code = "import multiprocessing as m, msfix.__main__ as c; m.set_start_method('spawn'); c.main()"
    spawned = subprocess.run(
        [sys.executable, "-c", code, "--diff", "--jobs", "2", "."], cwd=tmp_path, capture_output=True
    )
    assert (spawned.stdout, spawned.stderr) == (alone.stdout, alone.stderr)


def test_interactive_on_a_terminal(put, tmp_path):
    pty = pytest.importorskip("pty")
    path = put("m.py", cell("a = b = x\ndel a\nx = x + 1\ndel b\nreturn x"))
    master, terminal = pty.openpty()
    os.write(master, b"?\nn\ny\n")
    command = [sys.executable, "-m", "msfix", "--interactive", "m.py"]
    done = subprocess.run(
        command,
        cwd=tmp_path,
        stdin=terminal,
        stdout=terminal,
        stderr=terminal,
        env=os.environ | {"TERM": "xterm"},
        timeout=60,
    )
    assert done.returncode == 1 and b"Apply this fix" in os.read(master, 10_000)
    assert "del a" in path.read_text() and "b = None" in path.read_text()


def test_closed_pipe_and_ascii_console(cli, put, tmp_path):
    put("模型.py", cell("del x  # 释放\n" * 300))
    assert "\\u91ca" in cli(".", env={"PYTHONIOENCODING": "ascii"}).out
    with subprocess.Popen(
        [sys.executable, "-m", "msfix", "."], cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        process.stdout.close()
        assert b"Traceback" not in process.stderr.read()


def test_explain(cli):
    assert all(name in cli("--explain").out for name in ("recursion", "walrus"))
    text = cli("--explain", "del-statement").out
    assert "Unsupported statement 'Delete'" in text and "= None" in text.partition("After:")[2]


def test_explain_gives_each_pattern_its_own_advice_and_versions(cli):
    sections = " ".join(cli("--explain", "comparison").out.split()).split(" Pattern ")[1:]
    for pattern, section in zip(rules()["comparison"].patterns, sections, strict=True):
        assert pattern.advice in section and f"Fails on: {describe(pattern.fails)}." in section


def test_api():
    result = msfix.fix(BROKEN + UNFIXABLE, target="1.9")
    assert (result.source, [each.rule for each in result.remaining]) == (MENDED + UNFIXABLE, ["try-statement"])
    with pytest.raises(msfix.MsfixError, match="bad.py: line 1"):
        msfix.check("def (", "bad.py")


def test_repairs_are_listed_in_order_at_their_lines_on_disk(cli, put):
    gains = "def gains(x):\n    for gain in (1, 2):\n        yield x * gain\n\n\n"
    body = "y = x\nfor part in gains(x):\n    y = y + part\n    del part\ndel x\nreturn y"
    put("m.py", cell(body, "x: Tensor", gains))
    found = [line for line in cli("m.py").out.splitlines() if line.startswith("m.py:")]
    assert len(found) == 3
    assert [line for line in cli("--diff", "m.py").err.splitlines() if line.startswith("m.py:")] == found
