"""--from-log on stored and pasted logs. test_compiler_logs.py makes more of them on the real compilers."""

import io
import json
import re
import shlex
import shutil

import pytest
from harness.fixtures import FOLDER
from harness.samples import cell

from msfix.cli.log import facts
from msfix.engine.configuration import Configurations
from msfix.engine.selection import select
from msfix.logs.diagnosis import diagnose
from msfix.logs.reading import read

LOGS = FOLDER / "logs"
RECURSIVE = cell("if n == 0:\n    return n\nreturn self.construct(n - 1) + n", "n")


def stored(name):
    return (LOGS / f"{name}.log").read_text("utf-8")


DEL, XOR, NOTEBOOK = stored("1.5-del"), stored("2.10-xor"), stored("2.10-notebook")


@pytest.fixture
def project(tmp_path):
    return shutil.copytree(LOGS / "project", tmp_path / "project")


@pytest.fixture
def ask(tmp_path, monkeypatch):
    """The JSON fields for a log, with the scratch folder as PATH."""
    monkeypatch.chdir(tmp_path)

    def answer(log):
        failure = read(io.BufferedReader(io.BytesIO(log if isinstance(log, bytes) else log.encode())))
        return facts(diagnose(failure, select([tmp_path], Configurations({})).files))

    return answer


def cause(answer):
    """The rule, file and line that are called the cause."""
    assert not answer["guessed"]
    return [(answer["rule"], each["path"], each["line"]) for each in answer["findings"]]


@pytest.mark.parametrize(
    ("name", "rule", "file", "logged", "found"),
    [
        ("1.5-del", "del-statement", "model", 8, 8),
        ("pasted-one-line-windows", "del-statement", "model", 8, 8),
        ("1.5-join", "tensor-constant", "model", 34, 34),
        ("1.5-scatter-gradient", "scatter-gradient", "model", 28, 28),
        ("2.10-unbound", "unbound-name", "layers", 8, 9),
        ("2.10-equal-names", "cell-list", "layers", 18, 15),
        ("2.10-strict-attribute", "attribute-write", "layers", 27, 27),
        ("2.10-strict-numpy", "host-call", "layers", 33, 33),
        ("2.10-xor", "tensor-operator", "layers", 38, 38),
        ("2.10-downstream", "host-call", "layers", 47, 45),
        ("2.10-join", "tensor-constant", "layers", 54, 54),
    ],
)
def test_stored_logs(ask, project, name, rule, file, logged, found):
    answer, path = ask(stored(name)), f"project/{file}.py"
    assert (answer["mode"], answer["path"], answer["line"], answer["doubt"]) == ("graph", path, logged, None)
    assert cause(answer) == [(rule, path, found)]


def test_the_version_and_the_level_come_from_the_log(ask, project):
    old, strict = ask(DEL), ask(stored("2.10-strict-attribute"))
    assert (old["versions"], old["syntax_level"]) == ("1.9 or older", None) and "--target 1.9" in old["command"]
    assert (strict["versions"], strict["syntax_level"]) == ("2.9, 2.10", "strict")
    assert ask("MindSpore version: 2.10.0\n" + XOR)["versions"] == "2.10"


@pytest.mark.parametrize("name", ["1.5-yield-in-library", "pasted-from-a-forum"])
def test_a_failure_inside_a_library(ask, project, name):
    answer = ask(stored(name))
    assert answer["library"]["path"].endswith("ElementPath.py") and answer["command"] is None
    assert cause(answer) == [("library-call", "project/settings.py", 7)]


def test_a_project_that_ran_as_an_installed_package(ask, project):
    answer = ask(DEL.replace("/home/user/project", "/home/user/env/lib/python3.9/site-packages/project"))
    assert (answer["library"], cause(answer)) == (None, [("del-statement", "project/model.py", 8)])


def prefixed(prefix):
    return lambda log: "".join(f"{prefix.format(number)}{line}\n" for number, line in enumerate(log.splitlines(), 10))


FORMS = {
    "padded": lambda log: log.replace("\n", "\r\n\r\n"),
    "flattened": lambda log: log.replace("\n", " "),
    "coloured": lambda log: re.sub(r"\w+Error", "\x1b[1;31m\\g<0>\x1b[0m", log),
    "ranks": lambda log: "".join(f"[rank{rank}]: {line}\n" for line in log.splitlines() for rank in range(8)),
    "slurm": lambda log: "".join(f"{rank:2}: {line}\n" for line in log.splitlines() for rank in (1, 11)),
    "timestamp": prefixed("2026-12-26T10:15:{}.1234567Z "),
    "compose": lambda log: prefixed("train-1  | ")(log).replace("\n", "\ndb-1     | ready\n"),
    "quoted": prefixed("> "),
    "numbered": prefixed("{:>6}\t"),
    "pytest": lambda log: prefixed("E   ")(log[re.search(r"^\w+Error", log, re.MULTILINE).start() :]),
    "logged": lambda log: log.replace("Traceback (most", "2026-12-26 10:15:01,123 ERROR Traceback (most"),
    "long": lambda log: "epoch 1, loss 0.5\n" * 100_000 + log * 8 + "Traceback (most recent call last):\nOSError: x\n",
    "utf-16": lambda log: log.encode("utf-16"),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    ("log", "rule", "line"), [(DEL, "del-statement", 8), (XOR, "tensor-operator", 38)], ids=["del", "^"]
)
def test_pasted_forms(ask, project, form, log, rule, line):
    answer = ask(FORMS[form](log))
    assert (answer["line"], answer["doubt"], answer["rule"], answer["guessed"]) == (line, None, rule, False)
    assert answer["message"] == ask(log)["message"]


@pytest.mark.parametrize("encoding", ["utf-16", "utf-8-sig", "gbk"])
def test_a_path_in_chinese(ask, put, encoding):
    put("上采样/上.py", (LOGS / "project/model.py").read_text())
    log = DEL.replace("/home/user/project/model.py", "D:\\上采样\\上.py").encode(encoding)
    assert cause(ask(log)) == [("del-statement", "上采样/上.py", 8)]


@pytest.mark.parametrize(
    ("line", "rule"),
    [
        ("UnboundLocalError: The local variable 'last' defined in the 'for' loop body cannot be used", "unbound-name"),
        (
            "TypeError: In JIT strict mode, if need to modify a member attribute of a class with self.calls, "
            "the member attribute must be of the Parameter type.",
            "attribute-write",
        ),
        ("When handling script 'np.tanh(x.asnumpy()) in graph mode', the inputs should be constant", "host-call"),
        (
            "Cannot join the return values of different branches.",
            "tensor-constant",
        ),
        ("RuntimeError: The parameter weight , its name 'weight' already exists.", "cell-list"),
    ],
    ids=["unbound", "strict", "constant", "join", "exists"],
)
def test_one_line_gives_the_rule_and_only_suspects(ask, project, line, rule):
    answer = ask(line)
    assert (answer["rule"], answer["guessed"], answer["command"]) == (rule, True, None)


def test_the_message_decides_the_rule(ask, put):
    put("other.py", RECURSIVE)
    for log in (
        stored("1.5-scatter-gradient"),
        "RuntimeError: Illegal primitive: Primitive ScatterAdd's bprop not defined.",
    ):
        answer = ask(log)
        assert (answer["rule"], answer["findings"]) == ("scatter-gradient", [])


def test_a_suspect_is_never_written(cli, project):
    before = (project / "model.py").read_text()
    done = cli("--from-log", "-", "--write", stdin=b"RuntimeError: Unsupported statement 'Delete'.")
    assert (done.returncode, (project / "model.py").read_text()) == (1, before)
    assert "Suspect:   project/model.py:8" in done.out and "Cause" not in done.out and "--verify" in done.out


def test_a_finding_on_the_line_of_an_unknown_message_is_a_suspect(ask, project):
    answer = ask(DEL.replace("Unsupported statement 'Delete'.", "Out of memory."))
    assert (answer["rule"], answer["guessed"], answer["findings"][0]["line"]) == (None, True, 8)


def test_an_unknown_failure_points_to_verify(cli, project):
    said = cli("--from-log", LOGS / "1.5-axis-out-of-range.log").out
    assert "project/model.py:18: return self.moments(x)" in said and "does not know" in said and "--verify" in said


def on_disk(log):
    """The notebook's log from a kernel that saves each cell as a file, which the compiler can quote."""
    log = log.replace("5, 8~19\n", "5, 8~19\n        del shifted\n").replace(
        "4~18\n", "4~18\n    def construct(self, x):\n"
    )
    return re.sub(r"<ipython-input-[\w-]+>", "/tmp/ipykernel_4242/3141592653.py", log)


@pytest.mark.parametrize(
    "log",
    [NOTEBOOK, on_disk(NOTEBOOK), NOTEBOOK.replace("Cell In[3], line 1", "<ipython-input-3-0123456789ab> in <module>")],
    ids=["in memory", "ipykernel", "IPython 7"],
)
def test_a_notebook_log_is_matched_to_its_cell(ask, put, project, log):
    unrelated = ask(log)
    assert (unrelated["path"], unrelated["findings"], unrelated["rule"]) == (None, [], "del-statement")
    notebook = (LOGS / "trim.ipynb").read_text()
    put("trim.ipynb", notebook)
    put("other.ipynb", notebook.replace("Trim", "Crop"))
    answer = ask(log)
    assert (answer["cell"], answer["line"], cause(answer)) == (3, 5, [("del-statement", "trim.ipynb", 5)])


def test_a_notebook_that_the_log_does_not_quote_is_a_guess(ask, put):
    put("other.ipynb", (LOGS / "trim.ipynb").read_text().replace("Trim", "Crop"))
    assert ask(NOTEBOOK)["guessed"]


def test_changed_and_ambiguous_files(ask, put, project):
    model = (project / "model.py").read_text()
    put("project/model.py", "\n\n" + model)
    assert "now line 10" in ask(DEL)["doubt"]
    put("copy/project/model.py", "\n\n" + model)
    answer = ask(DEL)
    assert "ambiguous" in answer["doubt"] and not answer["findings"]


def test_write_repairs_only_the_cause(cli, project):
    assert cli("--from-log", LOGS / "1.5-del.log", "--write").returncode == 0
    text = (project / "model.py").read_text()
    assert "shifted = None" in text and "total = 0" in text


def test_the_log_shows_graph_code_that_analysis_missed(cli, put, project):
    path = put("project/model.py", "\n" * 6 + "def hidden(shifted):\n    del shifted\n")
    command = json.loads(cli("--from-log", LOGS / "1.5-del.log", "--format", "json").out)["command"]
    assert "--entry model.hidden" in command
    assert cli(*shlex.split(command)[1:]).returncode == 0 and "del" not in path.read_text()


def test_the_analysis_file_is_read(ask, put, project):
    put(
        "project/rank_0/om/analyze_fail.dat",
        "#------------------------> 0\n  %1 = f()\n"
        "  # In file /home/user/project/model.py(18)/    return self.moments(x)/\n",
    )
    assert ask(stored("1.5-axis-out-of-range").replace("In file", "in"))["line"] == 18


def test_text_without_an_error(cli):
    done = cli("--from-log", "-", stdin=b"Traceback (most recent call last):\nKeyError: 'lr'\n")
    assert done.returncode == 2 and "no MindSpore error" in done.err
