"""Run a script on the original and on the rewritten code, and say what came of it."""

import json
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path
from typing import NamedTuple

from ..errors import MsfixError
from ..logs.reading import Failure, parse
from .scratch import Scratch

_LOG_TAIL = 1 << 19
_RECORDER = Path(__file__).with_name("recorder.py")
_COMPARER = Path(__file__).with_name("comparer.py")


class Verdict(Enum):
    SAME = "same"
    NO_REFERENCE = "no reference"
    DIFFERS = "differs"
    STILL_FAILS = "still fails"
    NOTHING_COMPARED = "nothing compared"


@dataclass
class Verification:
    verdict: Verdict
    reason: str
    differences: list[str] = field(default_factory=list)
    failure: Failure | None = None


class _Run(NamedTuple):
    scratch: Scratch
    recording: Path
    # What went wrong, or "" where the script ran to its end.
    error: str
    failure: Failure | None = None

    @property
    def fails_in_network(self) -> bool:
        return bool(self.failure and (self.failure.weight > 1 or "bprop" in self.failure.detail))


@dataclass(frozen=True)
class Verifier:
    script: Path
    python: str
    tolerance: float
    timeout: float

    def verify(self, folders: Iterable[Path], rewritten: Mapping[Path, bytes]) -> Verification:
        folders = {self.script.parent, *folders, *([Path.cwd()] if self.script.is_relative_to(Path.cwd()) else [])}
        try:
            with tempfile.TemporaryDirectory(prefix="msfix-", ignore_cleanup_errors=True) as home:
                old = self._run("pynative", Scratch(Path(home).resolve() / "original", folders), {})
                new = self._run("graph", Scratch(Path(home).resolve() / "rewritten", folders), rewritten)
                return self._judge(old, new, rewritten)
        except OSError as error:
            raise MsfixError(f"cannot run {self.script.name}: {error}") from error

    def _run(self, mode: str, scratch: Scratch, contents: Mapping[Path, bytes]) -> _Run:
        scratch.fill(contents)
        recording = scratch.home.with_suffix(".pickle")
        try:
            status, output = self._execute(mode, scratch, recording)
        except subprocess.TimeoutExpired:
            return _Run(scratch, recording, f"it did not finish in {self.timeout:g} seconds")
        last_line = output.strip().rpartition("\n")[2]
        if not recording.exists():
            raise MsfixError(f"{self.python} cannot run MindSpore ({last_line}); name another one with --python")
        if status == 0 and recording.stat().st_size:
            return _Run(scratch, recording, "")
        if failure := parse(output):
            failure.places = [place for place in failure.places if not place.path.endswith("verify/recorder.py")]
            return _Run(scratch, recording, f"{failure.kind}: {failure.message}", failure)
        return _Run(scratch, recording, last_line or f"exit status {status}")

    def _execute(self, mode: str, scratch: Scratch, recording: Path) -> tuple[int, str]:
        """The exit status of the script in the copy, and the end of its output."""
        folder = Path.cwd() if self.script.is_relative_to(Path.cwd()) else self.script.parent
        with tempfile.TemporaryFile() as log:
            process = subprocess.Popen(
                [self.python, _RECORDER, mode, recording, scratch.twin(self.script)],
                cwd=scratch.twin(folder),
                env=_environment(scratch),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
            try:
                status = process.wait(self.timeout)
            finally:
                _end(process)
            log.seek(max(0, log.seek(0, os.SEEK_END) - _LOG_TAIL))
            return status, scratch.original(log.read().decode(errors="replace"))

    def _judge(self, old: _Run, new: _Run, rewritten: Mapping[Path, bytes]) -> Verification:
        if new.error and old.error == new.error and not new.fails_in_network:
            return self._nothing(f"itself does not run: {old.error}")
        if new.error:
            return Verification(Verdict.STILL_FAILS, f"In graph mode, {new.error}", failure=new.failure)
        recordings = [new.recording] if old.error else [new.recording, old.recording]
        done = subprocess.run([self.python, _COMPARER, str(self.tolerance), *recordings], capture_output=True)
        if done.returncode:
            return self._nothing(f"gave results that cannot be read: {done.stderr.decode(errors='replace')[-300:]}")
        result = json.loads(done.stdout.splitlines()[-1])
        loaded = set(map(Path, result["files"]))
        if not result["calls"]:
            return self._nothing("calls no Cell, gradient function or jit function.")
        if loaded & rewritten.keys() or (rewritten and not loaded & set(map(new.scratch.twin, rewritten))):
            return self._nothing("does not import the rewritten files, or does so by their absolute path.")
        if old.fails_in_network:
            reason = "The rewrite runs in graph mode. No reference exists, since the original fails in PyNative mode"
            return Verification(Verdict.NO_REFERENCE, f"{reason}: {old.error}")
        if old.error:
            return self._nothing(f"fails in PyNative mode, outside its networks: {old.error}")
        compared = f"{result['calls']} call(s) and {result['parameters']} Parameter(s)"
        reason = f"Compared {compared}, with a tolerance of {self.tolerance:g}."
        return Verification(Verdict.DIFFERS if result["differences"] else Verdict.SAME, reason, result["differences"])

    def _nothing(self, why: str) -> Verification:
        return Verification(Verdict.NOTHING_COMPARED, f"{self.script.name} {why}")


def _environment(scratch: Scratch) -> dict[str, str]:
    search = filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))
    return os.environ | {
        "PYTHONDONTWRITEBYTECODE": "1",
        "PYTHONHASHSEED": "0",
        "PYTHONPATH": os.pathsep.join(str(scratch.twin(Path(os.path.abspath(each)))) for each in search),
        "MSFIX_SCRATCH": str(scratch.home),
    }


def _end(process: "subprocess.Popen[bytes]") -> None:
    """End a process and all that it started."""
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(process.pid)], capture_output=True)
    else:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
    process.wait()
