"""A folder that mirrors the whole file system. It starts as links, and a link becomes a copy when it is needed."""

from __future__ import annotations

import os
import re
import shutil
import sys
from contextlib import suppress


class Mirror:
    def __init__(self, root: str) -> None:
        self.root = root

    def holds(self, path: str) -> bool:
        return path.startswith(self.root + os.sep)

    def twin(self, path: str) -> str:
        """The place of an absolute path in the mirror."""
        if self.holds(path):
            return path
        drive, rest = os.path.splitdrive(path)
        top = "@" + drive.replace(":", "=").replace("\\", "+")
        return os.path.normpath(os.path.join(self.root, top, rest.lstrip(os.sep)))

    def originals_in(self, text: str) -> str:
        """Text with the real path in place of each twin."""
        twins = re.escape(self.root + os.sep) + r"@([^/\\]*)"
        return re.sub(twins, lambda top: top.group(1).replace("=", ":").replace("+", "\\"), text)

    def private(self, path: str) -> str:
        """The twin of a path, made such that writing to it, or into it, reaches no real file."""
        original = self.originals_in(os.path.realpath(self.twin(path))) or os.sep
        parent, name = os.path.split(original)
        twin = os.path.join(self.private(parent), name) if name else self.twin(original)
        if self.is_link(twin) or not name and not os.path.exists(twin):
            self._unshare(original, twin)
        return twin

    @staticmethod
    def is_link(path: str) -> bool:
        if sys.platform != "win32":
            return os.path.islink(path)
        if os.path.isfile(path):
            return os.stat(path).st_nlink > 1
        return os.path.exists(path) and not os.path.samestat(os.stat(path), os.lstat(path))

    def _unshare(self, original: str, twin: str) -> None:
        if not os.path.isdir(original):
            os.unlink(twin)
            if os.path.isfile(original):
                shutil.copy2(original, twin)
            return
        if os.path.lexists(twin):
            os.unlink(twin)
        os.mkdir(twin)
        for name in os.listdir(original) if os.access(original, os.R_OK) else []:
            with suppress(OSError):  # What cannot be linked is read from its own place.
                self._link(os.path.join(original, name), os.path.join(twin, name))

    def _link(self, original: str, twin: str) -> None:
        """A link of the user's leads to its target's twin. Windows allows symbolic links only to administrators."""
        target = self.twin(os.path.realpath(original)) if os.path.islink(original) else original
        if sys.platform != "win32":
            os.symlink(target, twin)
        elif os.path.isdir(original):
            import _winapi

            _winapi.CreateJunction(original, twin)
        else:
            os.link(original, twin)
