"""Where a run happens: a view of the user's files in which the script may write, and changes nothing of theirs."""

import json
import os
import shutil
import stat
import subprocess
import sys
import tempfile
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from enum import StrEnum
from itertools import chain, islice
from pathlib import Path

from ..errors import MsfixError
from .agent.mirror import Mirror
from .copying import MAX_FILES, copy_project

MIRROR = "msfix-mirror"
_CONFINE = Path(__file__).with_name("confine.py")


class Method(StrEnum):
    """The ways to protect the user's files, the best first."""

    OVERLAY = "overlay"
    LANDLOCK = "landlock"
    COPY = "copy"


@dataclass(frozen=True)
class View:
    """The files as one run sees them."""

    # The words that go before the run's command.
    launcher: list[str]
    # Takes the writes from Python that go anywhere but into the `overlaid` folders.
    mirror: Mirror
    overlaid: list[Path]

    def inside(self, path: Path) -> Path:
        """The name by which the run knows a file. Without overlays, it works in the mirror."""
        return path if self.overlaid else Path(self.mirror.twin(os.path.realpath(path)))


class Sandbox:
    """`folders` are those of the project, and a run starts in `folder`. All that it writes ends up under `home`."""

    def __init__(self, home: Path, folder: Path, folders: Collection[Path], warn: Callable[[str], None]) -> None:
        self.home = home
        self.folder = folder
        self.folders = _outermost(each.resolve() for each in (folder, *folders))
        self._linked = [target for each in self.folders for target in _linked_folders(each)]
        self._warn = warn
        self._has_warned = False
        self.method = self._choose()

    def _choose(self) -> Method:
        wanted = os.environ.get("MSFIX_SANDBOX")
        for method in Method:
            if wanted in (None, "", method) and self._works(method):
                return method
        raise MsfixError(f"MSFIX_SANDBOX={wanted} names no method that works here; leave it unset, or choose 'copy'")

    def _works(self, method: Method) -> bool:
        if method is Method.COPY or not os.path.exists("/proc/self/ns/mnt"):
            return method is Method.COPY
        with scratch_folder(self.home / "layers") as scratch:
            launcher = self._launcher(method, scratch, self.folder, {})
            return subprocess.run(launcher, stdin=subprocess.DEVNULL, capture_output=True).returncode == 0

    @contextmanager
    def view(self, contents: Mapping[Path, bytes]) -> Iterator[View]:
        """A fresh view, with other contents for some files."""
        with scratch_folder(self.home / "layers") as scratch:
            mirror = Mirror(str(scratch / MIRROR))
            os.mkdir(mirror.root)
            if self.method is Method.OVERLAY:
                yield View(
                    self._launcher(self.method, scratch, self.folder, contents), mirror, self._overlaid(contents)
                )
                return
            linked = copy_project(mirror, self.folders, contents)
            if self.method is Method.LANDLOCK:
                folder = Path(mirror.twin(os.path.realpath(self.folder)))
                yield View(self._launcher(self.method, scratch, folder, {}), mirror, [])
            else:
                self._name_exposed(linked)
                yield View([], mirror, [])

    def _overlaid(self, contents: Mapping[Path, bytes]) -> list[Path]:
        return _outermost([*self.folders, *self._linked, *(path.resolve().parent for path in contents)])

    def _launcher(self, method: Method, scratch: Path, folder: Path, contents: Mapping[Path, bytes]) -> list[str]:
        staged = {str(path): str(scratch / f"{number}.py") for number, path in enumerate(contents)}
        for path, content in contents.items():
            Path(staged[str(path)]).write_bytes(content)
        plan = {
            "method": method,
            "namespace": os.readlink("/proc/self/ns/mnt"),
            "home": str(self.home),
            "layers": str(scratch.relative_to(self.home)),
            "folder": str(folder),
            "folders": [str(each) for each in self._overlaid(contents)],
            "contents": staged,
        }
        (scratch / "plan.json").write_text(json.dumps(plan))
        return [sys.executable, "-I", "-S", str(_CONFINE), str(scratch / "plan.json")]

    def _name_exposed(self, linked: list[Path]) -> None:
        if not self._has_warned:
            self._has_warned = True
            self._warn(
                "This system cannot confine the script, so it runs on a copy. Writes from Python go to the copy. "
                "Native code and other programs can still write by an absolute path, or outside the project."
            )
            for path in linked:
                self._warn(f"Too large to copy, and exposed to those as well: {path}")


def _outermost(folders: Iterable[Path]) -> list[Path]:
    unique = set(folders)
    return sorted(folder for folder in unique if unique.isdisjoint(folder.parents))


def _linked_folders(project: Path) -> Iterator[Path]:
    """Where the links near the top of a project lead: its output and its data often lie on another disk."""
    for path in islice(chain(project.glob("*"), project.glob("*/*")), MAX_FILES):
        if os.path.islink(path) and os.path.isdir(path):
            yield path.resolve()


@contextmanager
def scratch_folder(parent: Path | None = None) -> Iterator[Path]:
    if parent:
        parent.mkdir(exist_ok=True)
    folder = Path(tempfile.mkdtemp(prefix="msfix-", dir=parent)).resolve()
    try:
        yield folder
    finally:
        _unlock(str(folder))
        shutil.rmtree(folder, ignore_errors=True)


def _unlock(folder: str) -> None:
    """Let a folder's contents be removed. A link is left alone, since its permissions are those of the user's file."""
    with suppress(OSError):
        os.chmod(folder, stat.S_IRWXU)
        for entry in list(os.scandir(folder)):
            if Mirror.is_link(entry.path):
                continue
            if entry.is_dir():
                _unlock(entry.path)
            elif sys.platform == "win32":
                os.chmod(entry.path, stat.S_IWRITE)
