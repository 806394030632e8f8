"""Writing a file so that nothing but its content changes, and a failure leaves the original whole."""

import os
import shutil
import tempfile
from pathlib import Path

from ..errors import MsfixError


def save(path: Path, before: bytes, after: bytes) -> None:
    """Put `after` in the place of `before`."""
    real = path.resolve()
    if {"site-packages", "dist-packages"} & set(real.parts):
        raise MsfixError("belongs to an installed package, and msfix writes to none")
    try:
        if real.read_bytes() == after:
            return  # It was written under another of its names.
        if not os.access(real, os.W_OK):
            raise MsfixError("is read-only")
        if real.stat().st_nlink > 1 or not _replace(real, before, after):
            _overwrite(real, before, after)
    except OSError as error:
        raise MsfixError(f"cannot be written: {error.strerror}") from error


def _replace(path: Path, before: bytes, after: bytes) -> bool:
    """Swap in a new file, in one step. False where that one cannot be given the owner of the old."""
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".msfix-") as folder:
        draft = Path(folder, path.name)
        draft.touch()
        old, new = path.stat(), draft.stat()
        try:
            if (old.st_uid, old.st_gid) != (new.st_uid, new.st_gid):
                os.chown(draft, old.st_uid, old.st_gid)
        except OSError:
            return False
        _write(draft, after)
        shutil.copystat(path, draft)
        os.utime(draft)
        _require_unchanged(path, before)
        draft.replace(path)
    return True


def _overwrite(path: Path, before: bytes, after: bytes) -> None:
    """Write into the file itself, which keeps its owner and its other names."""
    _require_unchanged(path, before)
    try:
        _write(path, before.ljust(len(after), b"\n"))  # A full disk shows here, while the old text still stands.
        _write(path, after)
    except BaseException:
        _write(path, before)
        raise


def _write(path: Path, content: bytes) -> None:
    with path.open("r+b") as file:
        file.write(content)
        file.truncate()
        file.flush()
        os.fsync(file.fileno())


def _require_unchanged(path: Path, before: bytes) -> None:
    if path.read_bytes() != before:
        raise MsfixError("changed after msfix read it; run msfix again")
