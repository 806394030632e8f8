"""Sends Python's file operations to the mirror, so that a script may save by any path and read back what it saved."""

from __future__ import annotations

import errno
import functools
import importlib
import os
import re
import shutil
import sys
import threading
from contextlib import suppress
from pathlib import PurePath
from types import ModuleType
from typing import Any, Callable, Iterator
from urllib.parse import quote, unquote, urlsplit

from .mirror import Mirror

READING = ("access", "chdir", "listdir", "scandir", "stat")
CHANGING = ("chflags", "chmod", "chown", "removexattr", "setxattr", "truncate", "utime")
# These act on a folder's entry and follow no link. The number says how many of their first arguments are paths.
NAMING = {"mkdir": 1, "mkfifo": 1, "remove": 1, "rmdir": 1, "unlink": 1, "link": 2, "rename": 2, "replace": 2}
DEVICES = ("/dev/", "/proc/", "\\\\.\\")
SHARED_MEMORY = "/dev/shm/"
PATH_KEYWORDS = ("file", "path", "src", "dst", "database", "filename")
# The interpreter itself works through these modules.
BUILT_IN = ("posix", "nt", "_io")


class Redirection:
    """Each method gives the path to use for one sort of access. Files in the `disposable` folders need no twin."""

    def __init__(self, mirror: Mirror, disposable: list[str]) -> None:
        self.mirror = mirror
        self.disposable = tuple(os.path.join(folder, "") for folder in disposable)
        self.removed: set[str] = set()
        self.thread = threading.local()

    def is_disposable(self, path: str) -> bool:
        return (path + os.sep).startswith(self.disposable) and not self.mirror.holds(path)

    def placed(self, path: str, place: Callable[..., str], *args: Any, **options: Any) -> str:
        if path.startswith(DEVICES) and not path.startswith(SHARED_MEMORY):
            return path
        folder, name = os.path.split(path)
        real = os.path.join(os.path.realpath(folder), name) if place == self.naming else os.path.realpath(path)
        if self.is_disposable(real):
            return path
        return place(real if self.is_disposable(path) else path, *args, **options)

    def reading(self, path: str, *_: Any, **__: Any) -> str:
        twin = self.mirror.twin(path)
        if not os.path.lexists(twin) and self.removed.isdisjoint([twin, *map(str, PurePath(twin).parents)]):
            return self.mirror.originals_in(path)
        return twin if self.mirror.holds(os.path.realpath(twin)) else path

    def changing(self, path: str, *_: Any, **__: Any) -> str:
        return self.mirror.private(path)

    def naming(self, path: str, *_: Any, **__: Any) -> str:
        folder, name = os.path.split(path)
        twin = os.path.join(self.mirror.private(folder), name)
        self.removed.add(twin)
        # A linked folder is unfolded, since it could not be removed or replaced as a folder otherwise.
        return self.mirror.private(twin) if os.path.isdir(twin) and not os.path.islink(path) else twin

    def opening(self, path: str, mode: str = "r", *_: Any, **__: Any) -> str:
        return self.changing(path) if set(mode) & set("wax+") else self.reading(path)

    def opening_raw(self, path: str, flags: int, *_: Any, **__: Any) -> str:
        return self.changing(path) if flags & (os.O_WRONLY | os.O_RDWR | os.O_CREAT) else self.reading(path)

    def redirected(self, function: Any, place: Callable[..., str], paths: slice = slice(1)) -> Any:
        def moved(path: Any, rest: Any, options: dict[str, Any]) -> Any:
            if not isinstance(path, (str, bytes, os.PathLike)) or os.fspath(path) in ("", ":memory:"):
                return path
            absolute = os.path.abspath(os.fsdecode(path))
            access = {key: options[key] for key in ("mode", "flags") if key in options}
            new = self.placed(absolute, place, *rest, **access)
            return path if new == absolute else os.fsencode(new) if isinstance(path, bytes) else new

        @functools.wraps(function)
        def call(*args: Any, **options: Any) -> Any:
            is_relative_to_handle = any(key.endswith("dir_fd") and options[key] is not None for key in options)
            if is_relative_to_handle or getattr(self.thread, "is_busy", False):
                return function(*args, **options)
            self.thread.is_busy = True
            try:
                given = list(args)
                given[paths] = [moved(each, args[1:], options) for each in args[paths]]
                options.update({key: moved(options[key], (), options) for key in PATH_KEYWORDS if key in options})
            finally:
                self.thread.is_busy = False
            return function(*given, **options)

        # Unlike a function, a partial object does not turn into a method where a class keeps it, as pathlib's do.
        replacement = functools.update_wrapper(functools.partial(call), function)
        for abilities in (os.supports_dir_fd, os.supports_fd, os.supports_follow_symlinks, os.supports_effective_ids):
            if function in abilities:
                abilities.add(replacement)
        return replacement

    def finder(self, entry: str) -> Any:
        """A path hook: a folder on `sys.path` that was copied is imported from the copy."""
        twin = self.mirror.twin(os.path.realpath(entry))
        is_copied = os.path.isdir(twin) and self.mirror.holds(os.path.realpath(twin))
        if self.mirror.holds(entry) or not is_copied:
            raise ImportError(entry)
        return sys.path_hooks[-1](twin)


def across_layers(rename: Any) -> Any:
    """An overlay is a file system of its own, so a rename that works outside the sandbox may have to copy."""

    def call(src: Any, dst: Any, **options: Any) -> None:
        try:
            rename(src, dst, **options)
        except OSError as error:
            if error.errno != errno.EXDEV:
                raise
            copy, remove = (shutil.copytree, shutil.rmtree) if os.path.isdir(src) else (shutil.copy2, os.unlink)
            copy(src, dst)
            remove(src)

    return call


def taking_uris(connect: Any, redirection: Redirection) -> Any:
    """SQLite's `connect`, which may be given its file as a URI."""
    connect_by_path = redirection.redirected(connect, redirection.changing)

    def call(database: Any, *args: Any, **options: Any) -> Any:
        if not (options.get("uri") and str(database).startswith("file:")):
            return connect_by_path(database, *args, **options)
        uri = urlsplit(str(database))
        place = redirection.reading if re.search(r"\bmode=(ro|memory)\b", uri.query) else redirection.changing
        path = redirection.redirected(str, place)(unquote(uri.path))
        return connect(f"file:{quote(path, safe='/:')}?{uri.query}", *args, **options)

    return call


def replacements(redirection: Redirection) -> Iterator[tuple[Any, Any]]:
    """Each function that takes a path, with the one that is to stand in for it."""

    def pair(function: Any, place: Callable[..., str], paths: slice = slice(1)) -> tuple[Any, Any]:
        able = across_layers(function) if function in (os.rename, os.replace) else function
        return function, redirection.redirected(able, place, paths)

    yield from (pair(getattr(os, name), redirection.reading) for name in READING)
    yield from (pair(getattr(os, name), redirection.changing) for name in CHANGING if hasattr(os, name))
    for name in filter(vars(os).__contains__, NAMING):
        yield pair(getattr(os, name), redirection.naming, slice(NAMING[name]))
    yield pair(os.symlink, redirection.naming, slice(1, 2))
    yield pair(os.open, redirection.opening_raw)
    yield pair(open, redirection.opening)
    yield pair(shutil.rmtree, redirection.changing)
    # These two open their files in native code. Not every interpreter has them.
    with suppress(ImportError):
        connect = importlib.import_module("sqlite3").connect
        yield connect, taking_uris(connect, redirection)
    with suppress(ImportError):
        safetensors = importlib.import_module("safetensors")
        yield pair(safetensors.serialize_file, redirection.changing, slice(1, 2))
        yield pair(safetensors.safe_open, redirection.reading)


def install(mirror: Mirror, disposable: list[str]) -> None:
    """A module that is already loaded may know a function under a name of its own, as bz2 knows `open`."""
    redirection = Redirection(mirror, disposable)
    stand_ins = {id(old): new for old, new in replacements(redirection)}
    owners: list[Any] = [
        each for name, each in sys.modules.items() if type(each) is ModuleType and name not in BUILT_IN
    ]
    # Before Python 3.11, pathlib keeps these functions in a class.
    owners += filter(None, [getattr(sys.modules["pathlib"], "_NormalAccessor", None)])
    for owner in owners:
        for name, value in list(vars(owner).items()):
            if id(value) in stand_ins:
                setattr(owner, name, stand_ins[id(value)])
    sys.path_hooks.insert(0, redirection.finder)
    sys.path_importer_cache.clear()
