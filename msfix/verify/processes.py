"""Running a program so that nothing of it outlives its time limit, or msfix."""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from types import FrameType
from typing import IO

_ENDING_SIGNALS = [getattr(signal, name) for name in ("SIGHUP", "SIGTERM", "SIGINT") if hasattr(signal, name)]


@contextmanager
def running(
    command: Sequence[str], folder: Path, environment: Mapping[str, str], log: IO[bytes], seconds: float
) -> Iterator[Callable[[], int | None]]:
    """Start a program, and give a function that waits for its exit status, which is None where the time ran out."""
    deadline = time.monotonic() + seconds
    process = subprocess.Popen(
        command, cwd=folder, env=environment, stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True
    )

    def wait() -> int | None:
        try:
            return process.wait(max(0, deadline - time.monotonic()))
        except subprocess.TimeoutExpired:
            return None

    try:
        yield wait
    finally:
        _end(process)


def _end(leader: "subprocess.Popen[bytes]") -> None:
    """End a process that leads a session of its own, and all that it started."""
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(leader.pid)], capture_output=True)
    else:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(leader.pid, signal.SIGKILL)
    leader.wait()


@contextmanager
def unwinding_on_signals() -> Iterator[None]:
    """Turn a request to end into an exit that cleans up. A second request does not interrupt the cleaning."""

    def unwind(number: int, _: FrameType | None) -> None:
        for each in previous:
            signal.signal(each, signal.SIG_IGN)
        raise SystemExit(128 + number)

    # A signal that is ignored, as under nohup, stays so.
    previous = {each: handler for each in _ENDING_SIGNALS if (handler := signal.getsignal(each)) != signal.SIG_IGN}
    for each in previous:
        signal.signal(each, unwind)
    try:
        yield
    finally:
        for each, handler in previous.items():
            signal.signal(each, handler)
