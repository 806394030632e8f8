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
        recording, log = scratch.home.with_suffix(".pickle"), scratch.home.with_suffix(".log")
        command = [
            self.python,
            str(Path(__file__).with_name("recorder.py")),
            mode,
            str(recording),
            str(scratch.twin(self.script)),
        ]
        search = [
            str(scratch.twin(Path(os.path.abspath(each))))
            for each in os.environ.get("PYTHONPATH", "").split(os.pathsep)
            if each
        ]
        own = {
            "PYTHONDONTWRITEBYTECODE": "1",
            "PYTHONHASHSEED": "0",
            "PYTHONPATH": os.pathsep.join(search),
            "MSFIX_SCRATCH": str(scratch.home),
        }
        folder = scratch.twin(Path.cwd() if self.script.is_relative_to(Path.cwd()) else self.script.parent)
        with log.open("w+b") as output:
            process = subprocess.Popen(
                command,
                cwd=folder,
                env=os.environ | own,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
            try:
                status = process.wait(self.timeout)
            except subprocess.TimeoutExpired:
                return _Run(scratch, recording, f"it did not finish in {self.timeout:g} seconds")
            finally:
                _end(process)
            output.seek(max(0, log.stat().st_size - _LOG_TAIL))
            text = scratch.original(output.read().decode(errors="replace"))
        last_line = text.strip().rpartition("\n")[2]
        if not recording.exists():
            raise MsfixError(
                f"{self.python} cannot run MindSpore ({last_line}); name another interpreter with --python"
            )
        if status == 0 and recording.stat().st_size:
            return _Run(scratch, recording, "")
        failure = parse(text)
        if failure:
            failure.places = [place for place in failure.places if not place.path.endswith("verify/recorder.py")]
        return _Run(
            scratch,
            recording,
            f"{failure.kind}: {failure.message}" if failure else last_line or f"exit status {status}",
            failure,
        )

    def _judge(self, old: _Run, new: _Run, rewritten: Mapping[Path, bytes]) -> Verification:
        if new.error and old.error == new.error and not (new.failure and new.failure.weight > 1):
            return Verification(Verdict.NOTHING_COMPARED, f"{self.script.name} itself does not run: {old.error}")
        if new.error:
            return Verification(Verdict.STILL_FAILS, f"In graph mode, {new.error}", failure=new.failure)
        command = [self.python, str(Path(__file__).with_name("comparer.py")), str(self.tolerance), str(new.recording)]
        done = subprocess.run([*command, *([] if old.error else [str(old.recording)])], capture_output=True, text=True)
        if done.returncode:
            return Verification(Verdict.NOTHING_COMPARED, f"The results cannot be read: {done.stderr.strip()[-300:]}")
        result = json.loads(done.stdout.splitlines()[-1])
        loaded = set(map(Path, result["files"]))
        if not result["calls"]:
            return Verification(
                Verdict.NOTHING_COMPARED, f"{self.script.name} calls no Cell, gradient function or jit function."
            )
        if loaded & rewritten.keys() or (rewritten and not loaded & set(map(new.scratch.twin, rewritten))):
            return Verification(
                Verdict.NOTHING_COMPARED,
                f"{self.script.name} does not import the rewritten files, or does so by their absolute path.",
            )
        if old.error:
            is_known = bool(old.failure and "bprop" in old.failure.detail)
            verdict = (
                Verdict.NO_REFERENCE
                if is_known or (old.failure and old.failure.weight > 1)
                else Verdict.NOTHING_COMPARED
            )
            return Verification(
                verdict,
                f"The rewrite runs in graph mode. No reference exists, since the original fails in PyNative mode: {old.error}",
            )
        compared = (
            f"{result['calls']} call(s) and {result['parameters']} Parameter(s), with a tolerance of {self.tolerance:g}"
        )
        return Verification(
            Verdict.DIFFERS if result["differences"] else Verdict.SAME, f"Compared {compared}.", result["differences"]
        )


def _end(process: "subprocess.Popen[bytes]") -> None:
    """End a process and all that it started."""
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(process.pid)], capture_output=True)
    else:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
    process.wait()
