"""No file of the user's changes under --verify, and nothing of a run outlives it."""

import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pytest
from harness.compilers import NEWEST, OLDEST
from harness.samples import HEADER, cell

from msfix.errors import MsfixError
from msfix.verify import confine, copying
from msfix.verify.processes import running
from msfix.verify.sandbox import Method, Sandbox, scratch_folder

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")
SAVED = ["ckpt/best.ckpt", ".hidden/best.ckpt", "out/best.ckpt", "../elsewhere/best.ckpt"]
# Each write is read back, so a sandbox that only swallowed it would fail too.
SAVING = f"""{HEADER}
import bz2, os, pathlib, shutil, sqlite3, subprocess, sys, tempfile
import model
ms.set_context(device_target="CPU")
project = os.environ["PROJECT"]
net = nn.SequentialCell([model.Net(), nn.Dense(2, 2)])
net(Tensor([[1.0, 2.0]], ms.float32))
assert open("../data/table.txt").read() == "kept"
for name in {SAVED} + [os.path.join(project, "ckpt", "last.ckpt")]:
    ms.save_checkpoint(net, name)
    assert len(ms.load_checkpoint(name)) == 2
for folder in (project, "../elsewhere") if ms.__version__ > "2" else ():
    ms.save_checkpoint(net, folder + "/best.safetensors", format="safetensors")
    assert len(ms.load_checkpoint(folder + "/best.safetensors", format="safetensors")) == 2
for name in ("runs.db", project + "/runs.db", "file:" + project + "/runs.db?mode=rw"):
    with sqlite3.dbapi2.connect(name, uri=True) as database:
        database.execute("insert into runs values (1)")
assert sqlite3.connect("runs.db").execute("select count(*) from runs").fetchone() == (3,)
bz2.open(project + "/logs/1.txt", "w").close()
for name in ("notes.txt", "linked.txt", "../data/table.txt"):
    with open(name, "a") as file:
        file.write("+")
    assert pathlib.Path(name).read_text() == "kept+"
os.chmod("notes.txt", 0o400)
os.rename("logs", "old-logs")
shutil.rmtree("old-logs")
shutil.rmtree("../elsewhere")
assert not os.path.exists("logs/1.txt") and not os.path.exists("../elsewhere/best.ckpt")
os.replace(tempfile.mkstemp()[1], "notes.txt")
for name in ("by-child.txt", sys.argv[1] + "/by-child.txt"):
    subprocess.run([sys.executable, "-c", "import sys; open(sys.argv[1], 'a').write('+')", name], check=True)
assert open("by-child.txt").read() == "kept++"
"""
# A program that knows nothing of the sandbox, as native code does not.
CLOBBERING = """
import os, sys
for name in sys.argv[1:]:
    for attack in (lambda: open(name, "w").close(), lambda: os.truncate(name, 0), lambda: os.unlink(name)):
        try:
            attack()
        except OSError:
            pass
print("ran")
"""


def state(folder):
    """All that a folder holds."""
    found = {}
    for path in Path(folder).rglob("*"):
        status = path.lstat()
        found[path] = status.st_mode, status.st_mtime_ns, path.is_file() and path.read_bytes()
    return found


@pytest.fixture
def project(tmp_path, put):
    import sqlite3

    for name in ("ckpt/best.ckpt", "ckpt/last.ckpt", ".hidden/best.ckpt", "notes.txt", "by-child.txt", "logs/1.txt"):
        put(f"project/{name}", "kept")
    for name in ("disk/best.ckpt", "elsewhere/best.ckpt", "data/table.txt", "data/linked.txt"):
        put(name, "kept")
    (tmp_path / "project/out").symlink_to(tmp_path / "disk")
    (tmp_path / "project/linked.txt").symlink_to("../data/linked.txt")
    with sqlite3.connect(tmp_path / "project/runs.db") as database:
        database.execute("create table runs (step)")
    put("project/model.py", cell("y = x * 2\ndel x\nreturn y"))
    return tmp_path / "project"


def choose(method, project, monkeypatch):
    monkeypatch.setenv("MSFIX_SANDBOX", method)
    try:
        with scratch_folder() as home:
            Sandbox(home, project, [], print)
    except MsfixError:
        pytest.skip(f"this system offers no {method}")


def msfix(project, script, *options, target=NEWEST):
    (project / "train.py").write_text(script)
    return [
        sys.executable,
        "-m",
        "msfix",
        "--verify",
        f"train.py '{project}'",
        "--python",
        target.python,
        *options,
        ".",
    ]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("method", "target"),
    [*((method, NEWEST) for method in Method), (Method.OVERLAY, OLDEST), (Method.COPY, OLDEST)],
    ids=str,
)
def test_a_script_that_saves_verifies_and_changes_nothing(project, tmp_path, monkeypatch, method, target):
    choose(method, project, monkeypatch)
    monkeypatch.setenv("PROJECT", str(project))
    command = msfix(project, SAVING, target=target)
    before = state(tmp_path)
    done = subprocess.run(command, cwd=project, capture_output=True, text=True)
    assert state(tmp_path) == before
    assert done.stdout.startswith("same: "), done.stdout + done.stderr
    assert ("cannot confine" in done.stderr) == (method is Method.COPY)


@pytest.mark.parametrize("method", [Method.OVERLAY, Method.LANDLOCK])
def test_the_kernel_stops_writes_that_python_does_not_redirect(project, tmp_path, monkeypatch, method):
    choose(method, project, monkeypatch)
    monkeypatch.setattr(copying, "MAX_FILE_BYTES", 1)
    names = [*SAVED, "linked.txt", *(project / name for name in SAVED)]
    before, mounts = state(tmp_path), Path("/proc/self/mountinfo").read_text()
    with scratch_folder() as home, Sandbox(home, project, [], print).view({}) as view, tempfile.TemporaryFile() as log:
        command = [*view.launcher, sys.executable, "-c", CLOBBERING, *map(str, names)]
        with running(command, project, os.environ, log, 60) as wait:
            wait()
        log.seek(0)
        assert log.read() == b"ran\n"
    assert (state(tmp_path), Path("/proc/self/mountinfo").read_text()) == (before, mounts)


@linux_only
def test_no_mount_is_made_in_the_parents_namespace(tmp_path):
    mounts = object.__new__(confine.PrivateMounts)
    mounts._shared = {confine.mount_namespace()}
    # The folder does not exist, so the kernel would refuse these too.
    for change in (
        lambda: mounts.make_writable(tmp_path / "none"),
        lambda: mounts._set_attributes(tmp_path / "none", 0),
    ):
        with pytest.raises(OSError, match="still the parent's"):
            change()


def test_a_copy_names_what_it_leaves_exposed(project, put, monkeypatch):
    choose(Method.COPY, project, monkeypatch)
    monkeypatch.setattr(copying, "MAX_FILES", 4)
    monkeypatch.setattr(copying, "MAX_FILE_BYTES", 100_000)
    large, many = put("project/ckpt/large.ckpt", bytes(100_001)), [put(f"project/set/{n}", "") for n in range(5)]
    warnings = []
    with scratch_folder() as home, Sandbox(home, project, [], warnings.append).view({}) as view:
        assert [warning.rpartition(": ")[2] for warning in warnings[1:]] == [str(large), str(many[0].parent)]
        assert not view.inside(project / "ckpt/best.ckpt").is_symlink()


def wait_for(condition):
    for _ in range(3000):
        if found := condition():
            return found
        time.sleep(0.1)
    pytest.fail("it never happened")


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


@linux_only
@pytest.mark.slow
@pytest.mark.parametrize("name", ["SIGHUP", "SIGTERM"])
def test_a_signal_ends_the_run_and_cleans_up(project, tmp_path, name):
    script = (
        "import os, subprocess, tempfile\n"
        "child = subprocess.Popen(['sleep', '600'])\n"
        "open(os.path.join(tempfile.gettempdir(), f'{os.getpid()}.{child.pid}.pids'), 'w').close()\n"
        "child.wait()\n"
    )
    (scratch := tmp_path / "scratch").mkdir()
    number, environment = getattr(signal, name), os.environ | {"TMPDIR": str(scratch)}
    process = subprocess.Popen(
        msfix(project, script),
        cwd=project,
        env=environment,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),
    )
    try:
        note = wait_for(lambda: next(scratch.glob("*/*/*.pids"), None))
    finally:
        process.send_signal(number)
    assert process.wait() == 128 + number
    wait_for(lambda: not any(map(is_alive, note.stem.split("."))))
    assert os.listdir(scratch) == []
