"""A scratch copy of the user's tree, in which code is copied and data is only linked."""

import os
import shutil
from collections.abc import Collection, Mapping
from itertools import accumulate
from pathlib import Path

# A folder with more files than this is taken for a data set, and linked as a whole.
MAX_FILES = 5000


class Scratch:
    """`folders` are those that the script works in. Other folders around them are only linked."""

    def __init__(self, home: Path, folders: Collection[Path]) -> None:
        self.home = home
        self._folders = folders
        self._root = Path(os.path.commonpath(list(folders)))

    def twin(self, path: Path) -> Path:
        """The place of a path in the copy. A path outside it is its own twin."""
        return self.home / path.relative_to(self._root) if path.is_relative_to(self._root) else path

    def original(self, text: str) -> str:
        """Text with the user's paths in place of the copy's."""
        return text.replace(str(self.home), str(self._root))

    def fill(self, contents: Mapping[Path, bytes]) -> None:
        """Make the copy, with other contents for some files."""
        self._mirror(self._root, contents)

    def _mirror(self, folder: Path, contents: Mapping[Path, bytes]) -> None:
        self.twin(folder).mkdir()
        is_worked_in = any(folder.is_relative_to(each) for each in self._folders)
        for path in folder.iterdir():
            if path in contents:
                self.twin(path).write_bytes(contents[path])
            elif path.name in ("__pycache__", "rank_0", "kernel_meta"):
                continue
            elif not path.is_dir():
                self._add_file(path)
            elif any(each.is_relative_to(path) for each in (*self._folders, *contents)) or (
                is_worked_in and _is_small(path)
            ):
                self._mirror(path, contents)
            else:
                self.twin(path).symlink_to(path, target_is_directory=True)

    def _add_file(self, path: Path) -> None:
        if path.suffix == ".py" and path.is_file():
            shutil.copyfile(path, self.twin(path))
        else:
            (os.link if os.name == "nt" else os.symlink)(path, self.twin(path))


def _is_small(folder: Path) -> bool:
    is_own = not folder.is_symlink() and not folder.name.startswith(".") and os.access(folder, os.R_OK | os.X_OK)
    return is_own and all(total <= MAX_FILES for total in accumulate(len(files) + 1 for _, _, files in os.walk(folder)))
