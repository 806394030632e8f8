"""One run of the user's script in the sandbox, and what it reports."""

import json
import os
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

from ..errors import MsfixError
from ..logs.reading import Failure, parse
from .agent.job import MINDIR_LABEL, Job
from .agent.mirror import Mirror
from .processes import running, unwinding_on_signals
from .sandbox import MIRROR, Sandbox, View, scratch_folder
from .script import Script

_LOG_TAIL = 1 << 19
_AGENT = Path(__file__).with_name("agent")


@dataclass(frozen=True)
class Options:
    script: Script
    python: str
    tolerance: float = 1e-4
    timeout: float = 300
    steps: int = 5
    # The git revision that holds the original, where that is not the files as they are.
    against: str | None = None
    # Whether the networks must export to MindIR too.
    is_strict: bool = False


@dataclass
class Run:
    # What went wrong, or "" where the script ran to its end or was stopped after its steps.
    error: str = ""
    failure: Failure | None = None
    # False where the process crashed or ran out of time.
    has_reported: bool = False
    calls: int = 0
    parameters: int = 0
    differences: list[str] = field(default_factory=list)
    was_stopped: bool = False
    takes_gradients: bool = False
    # The number of Cells that were exported to MindIR.
    exported: int = 0
    has_failed_to_export: bool = False
    # For each call, the number of its network, its time in seconds, and the part of that which went into compiling.
    networks: list[int] = field(default_factory=list)
    seconds: list[tuple[float, float]] = field(default_factory=list)
    # What the observer saw of each of the user's functions.
    functions: list[dict[str, Any]] = field(default_factory=list)
    # The real paths of the modules that were imported as the view has them, and of those that bypassed it.
    files: set[Path] = field(default_factory=set)
    bypassed: set[Path] = field(default_factory=set)

    @property
    def departs_in_export(self) -> bool:
        return self.has_failed_to_export or any(each.startswith(MINDIR_LABEL) for each in self.differences)

    @property
    def fails_in_network(self) -> bool:
        return bool(self.failure and (self.failure.weight > 1 or "bprop" in self.failure.detail))


@contextmanager
def sandboxed_runner(options: Options, folders: Iterable[Path], warn: Callable[[str], None]) -> Iterator["Runner"]:
    """A runner for a project in `folders`. Whatever ends it, nothing of its runs is left."""
    script = options.script
    folders = [*folders, script.path.parent if script.path else script.folder]
    try:
        with unwinding_on_signals(), scratch_folder() as home:
            yield Runner(options, Sandbox(home, script.folder, folders, warn))
    except OSError as error:
        raise MsfixError(f"cannot run {script.name}: {error}") from error


class Runner:
    def __init__(self, options: Options, sandbox: Sandbox) -> None:
        if not (python := shutil.which(options.python)):
            raise MsfixError(f"{options.python}: no such interpreter")
        self._python = os.path.abspath(python)
        self.options = options
        self.sandbox = sandbox
        self._recording = str(sandbox.home / "recording.pickle")

    def recording(self, contents: Mapping[Path, bytes]) -> AbstractContextManager[Callable[[], Run]]:
        """Start the reference run, in PyNative mode, which records the results."""
        orders = {"recording": self._recording, "is_reference": True, "exports": self.options.is_strict}
        return self._started(contents, self.options.timeout, mode="pynative", **orders)

    def compiling(self, contents: Mapping[Path, bytes], reference: Run) -> AbstractContextManager[Callable[[], Run]]:
        """Start a run in graph mode, as far as the reference ran, whose results are compared with it."""
        exports = self.options.is_strict and not reference.error
        return self._started(
            contents, self.options.timeout, mode="graph", exports=exports, **self._following(reference)
        )

    def searching(self, contents: Mapping[Path, bytes], reference: Run, seconds: float, **orders: Any) -> Run:
        """Run in PyNative mode, as far as the reference ran, and then try the parts of the networks."""
        with self._started(contents, seconds, mode="pynative", **self._following(reference), **orders) as finish:
            return finish()

    def _following(self, reference: Run) -> dict[str, Any]:
        return {
            "recording": "" if reference.error else self._recording,
            "calls": reference.calls if reference.was_stopped else 0,
        }

    @contextmanager
    def _started(self, contents: Mapping[Path, bytes], seconds: float, **orders: Any) -> Iterator[Callable[[], Run]]:
        """`orders` are fields of the job. The function waits for the run, which ends with the block in any case."""
        sandbox = self.sandbox
        with sandbox.view(contents) as view, scratch_folder(sandbox.home) as scratch, tempfile.TemporaryFile() as log:
            job_file, report = scratch / "job.json", scratch / "report.json"
            job_file.write_text(json.dumps(self._job(view, report, orders)._asdict()))
            command = [*view.launcher, self._python, str(_AGENT / "start.py"), str(job_file)]

            def finish() -> Run:
                if (status := wait()) is None:
                    return Run(f"it did not finish in {seconds:g} seconds")
                return self._ended(status, view, report, log)

            with running(command, view.inside(sandbox.folder), self._environment(view, scratch), log, seconds) as wait:
                yield finish

    def _ended(self, status: int, view: View, report: Path, log: IO[bytes]) -> Run:
        log.seek(max(0, log.seek(0, os.SEEK_END) - _LOG_TAIL))
        output = view.mirror.originals_in(log.read().decode(errors="replace"))
        last_line = output.strip().rpartition("\n")[2]
        if not report.exists():
            raise MsfixError(f"{self._python} cannot run MindSpore ({last_line}); name another one with --python")
        run = _reported(json.loads(report.read_bytes() or b"{}"), view)
        if status or not run.has_reported:
            run.failure = _failure(output)
            summary = f"{run.failure.kind}: {run.failure.message}" if run.failure else last_line
            run.error = f"it was ended by signal {-status}" if status < 0 else summary or f"exit status {status}"
        return run

    def _job(self, view: View, report: Path, orders: Mapping[str, Any]) -> Job:
        script = self.options.script
        start = [str(view.inside(script.path))] if script.path else ["-m", script.module]
        return Job(
            command=[*start, *(self._argument(each, view) for each in script.arguments)],
            folders=[str(view.inside(folder)) for folder in self.sandbox.folders],
            disposable=[str(folder) for folder in (self.sandbox.home, *view.overlaid)],
            mirror=view.mirror.root,
            report=str(report),
            tolerance=self.options.tolerance,
            steps=self.options.steps,
            **orders,
        )

    def _argument(self, word: str, view: View) -> str:
        """An absolute path into the project leads into the view, so that native code follows it there too."""
        option, path = word.split("=", 1) if word.startswith("-") and "=" in word else ("", word)
        if not os.path.isabs(path) or not any(map(Path(os.path.realpath(path)).is_relative_to, self.sandbox.folders)):
            return word
        return f"{option}=" * bool(option) + str(view.inside(Path(path))) + os.sep * path.endswith(os.sep)

    def _environment(self, view: View, scratch: Path) -> dict[str, str]:
        search = filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))
        settings = {
            "PYTHONDONTWRITEBYTECODE": "1",
            "PYTHONHASHSEED": "0",
            "PYTHONPATH": os.pathsep.join(map(os.path.abspath, search)),
            "PWD": str(view.inside(self.sandbox.folder)),
            "TMPDIR": str(scratch),
        }
        if self.options.is_strict:
            settings["MS_DEV_JIT_SYNTAX_LEVEL"] = "0"
        return os.environ | settings


def original_path(name: str) -> Path:
    """The real path of a file that a run has named, perhaps in a mirror that is gone by now."""
    root, found, _ = name.partition(f"{os.sep}{MIRROR}{os.sep}@")
    return Path(os.path.realpath(Mirror(os.path.join(root, MIRROR)).originals_in(name) if found else name))


def _reported(report: dict[str, Any], view: View) -> Run:
    files, bypassed = set[Path](), set[Path]()
    for name in report.pop("files", ()):
        is_in_view = view.overlaid or view.mirror.holds(name)
        (files if is_in_view else bypassed).add(original_path(name))
    for function in report.get("functions", ()):
        function["path"] = original_path(function["path"])
    return Run(**report, has_reported=bool(report), files=files, bypassed=bypassed)


def _failure(output: str) -> Failure | None:
    if failure := parse(output):
        failure.places = [place for place in failure.places if Path(place.path).parent != _AGENT]
    return failure
