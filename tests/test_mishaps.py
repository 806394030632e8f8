"""What goes wrong around a run: processes, streams and folders. None of it gives a traceback or a false status."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from harness.samples import BROKEN, MENDED, cell

from msfix.engine.batch import plan, run_tasks
from msfix.engine.configuration import Configurations
from msfix.engine.selection import select

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs /proc, /dev/full and signals")
COMMAND = [sys.executable, "-m", "msfix"]


def until(condition):
    deadline = time.monotonic() + 120
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return result


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


@pytest.fixture
def busy(put, tmp_path):
    """A run whose two workers have much left to do, and their process ids."""
    for number in range(3):
        put(f"m{number}.py", cell("x = x + 1\n" * 20 + "return x") * 100 + "# padding\n" * 30_000)
    with subprocess.Popen(
        [*COMMAND, "--jobs", "2", "."],
        cwd=tmp_path,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # A shell's background job ignores it.
    ) as run:
        children = Path(f"/proc/{run.pid}/task/{run.pid}/children")
        yield run, until(lambda: len(pids := children.read_text().split()) == 2 and [int(pid) for pid in pids])
        run.kill()


def test_a_killed_worker_costs_only_its_files(busy):
    run, workers = busy
    os.kill(workers[0], signal.SIGKILL)
    said = run.communicate()[1]
    assert "in 2 files" in said
    assert run.returncode == 2 and said.count("worker process died") == 1 and "Traceback" not in said


@pytest.mark.parametrize(("number", "status"), [(signal.SIGTERM, 143), (signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_no_worker_outlives_the_run(busy, number, status):
    run, workers = busy
    run.send_signal(number)
    assert "Traceback" not in run.communicate(timeout=120)[1] and run.returncode == status
    until(lambda: not any(map(is_alive, workers)))


def test_a_file_that_vanishes_costs_only_itself(put, tmp_path):
    gone, kept = (put(name, BROKEN + "# padding\n" * 40_000) for name in ("gone.py", "kept.py"))
    configurations = Configurations({})
    tasks = plan(select([tmp_path], configurations).files, fix=False)
    gone.unlink()
    outcomes = {each.path: each for part in run_tasks(tasks, configurations, None) for each in part.outcomes}
    assert "No such file" in outcomes[gone].error and outcomes[kept].found


@pytest.mark.parametrize("arguments", [["m.py"], ["--diff", "m.py"], ["--format", "json", "m.py"], ["--explain"]])
def test_a_full_standard_output(put, tmp_path, arguments):
    put("m.py", BROKEN)
    with open("/dev/full", "w") as full:
        done = subprocess.run([*COMMAND, *arguments], cwd=tmp_path, stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 2
    assert done.stderr.endswith("msfix: standard output cannot be written: No space left on device\n")


@pytest.mark.parametrize("redirection", [">&-", "2>&-", "2>/dev/full"])
def test_a_stream_that_nobody_reads_changes_nothing(put, tmp_path, redirection):
    path = put("m.py", BROKEN)
    done = subprocess.run(["sh", "-c", f'"$@" --write m.py {redirection}', "sh", *COMMAND], cwd=tmp_path)
    assert (done.returncode, path.read_text()) == (0, MENDED)


def test_a_deleted_working_folder(put, tmp_path):
    def run(path):
        script = 'mkdir gone && cd gone && rmdir ../gone && exec "$@"'
        return subprocess.run(["sh", "-c", script, "sh", *COMMAND, path], cwd=tmp_path, capture_output=True, text=True)

    relative, absolute = run("."), run(put("m.py", BROKEN))
    assert (relative.returncode, relative.stderr) == (2, "msfix: .: the working folder no longer exists\n")
    assert absolute.returncode == 1 and absolute.stdout.startswith(f"{tmp_path}/m.py:8:9")
