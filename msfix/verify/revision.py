"""The Python files as a git revision has them, for `--against`."""

import os
import subprocess
from collections.abc import Iterable
from pathlib import Path

from ..errors import MsfixError


def files_at(revision: str, folders: Iterable[Path]) -> dict[Path, bytes]:
    """The revision's content of each file that has changed or gone since. Neither the index nor the files change."""
    contents = {}
    tops = {Path(os.fsdecode(line.removesuffix(b"\n"))) for line in map(_top_of, folders) if line}
    if not tops:
        raise MsfixError(f"--against {revision}: the files are in no git repository")
    for top in sorted(tops):
        tree = _git(top, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{tree}}")
        if tree.returncode:
            raise MsfixError(f"--against {revision}: no such revision in {top}")
        name = tree.stdout.decode().strip()
        changed = _git(top, "diff-index", "--name-only", "--no-renames", "--diff-filter=MD", "-z", name, "--", "*.py")
        for path in map(os.fsdecode, changed.stdout.split(b"\0")[:-1]):
            if not (top / path).is_symlink():
                contents[top / path] = _git(top, "cat-file", "blob", f"{name}:{path}").stdout
    return contents


def _top_of(folder: Path) -> bytes:
    return _git(folder, "rev-parse", "--show-toplevel").stdout


def _git(folder: Path, *arguments: str) -> "subprocess.CompletedProcess[bytes]":
    try:
        return subprocess.run(["git", *arguments], cwd=folder, stdin=subprocess.DEVNULL, capture_output=True)
    except OSError as error:
        raise MsfixError(f"--against needs git: {error}") from error
