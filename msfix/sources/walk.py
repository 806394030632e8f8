"""Finding the Python files and notebooks under a folder."""

import os
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path

from ..errors import MsfixError

_NEVER_SOURCE = {"__pycache__", "node_modules", "site-packages", "dist-packages", "rank_0", "kernel_meta"}
_BUILD_OUTPUT = {"build", "dist"}


def absolute(path: Path) -> Path:
    try:
        return Path(os.path.abspath(path))
    except FileNotFoundError as error:
        raise MsfixError(f"{path}: the working folder no longer exists") from error


def files_under(
    folder: Path,
    on_error: Callable[[OSError], None] | None = None,
    on_link: Callable[[Path], None] = lambda link: None,
) -> Iterator[Path]:
    """Sorted, and without hidden folders, environments, build output and what git ignores.

    A symbolic link to a folder is not followed, but handed to `on_link`.
    """
    ignored = _ignored_by_git(folder)
    for parent, folders, files in os.walk(folder, onerror=on_error):
        here = Path(parent)
        folders[:] = sorted(name for name in folders if here / name not in ignored and not _is_skipped(here / name))
        for name in folders:
            if os.path.islink(here / name):
                on_link(here / name)
        for name in sorted(files):
            is_source = name.lower().endswith((".py", ".ipynb"))
            if is_source and (path := here / name) not in ignored and os.path.isfile(path):
                yield path


def _is_skipped(folder: Path) -> bool:
    name = folder.name
    if name.startswith(".") or name in _NEVER_SOURCE or name.endswith(".egg-info"):
        return True
    if name in _BUILD_OUTPUT and not os.path.exists(folder / "__init__.py"):
        return True
    return os.path.exists(folder / "pyvenv.cfg") or os.path.exists(folder / "conda-meta")


def _ignored_by_git(folder: Path) -> set[Path]:
    command = "git -c core.fsmonitor= ls-files -z --others --ignored --exclude-standard --directory".split()  # noqa: SIM905
    try:
        listing = subprocess.run(command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True).stdout
    except OSError:
        return set()  # There is no git, or no way into the folder, which the walk reports.
    return {folder / os.fsdecode(name) for name in listing.split(b"\0") if name}
