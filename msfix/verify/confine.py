"""Starts a command that the Linux kernel keeps from changing any file outside one folder.

usage: confine.py PLAN COMMAND...

PLAN is JSON, written by `sandbox.py`. This is a program of its own, because confinement cannot be undone.
"""

import ctypes
import json
import os
import re
import shutil
import signal
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

CLONE_NEWNS, CLONE_NEWUSER = 0x20000, 0x10000000
MS_BIND, MS_REC, MS_PRIVATE = 0x1000, 0x4000, 0x40000
AT_FDCWD, AT_RECURSIVE, MOUNT_ATTR_RDONLY = -100, 0x8000, 1
PR_SET_PDEATHSIG, PR_SET_NO_NEW_PRIVS = 1, 38
# These calls have the same number on every architecture.
MOUNT_SETATTR, LANDLOCK_CREATE_RULESET, LANDLOCK_ADD_RULE, LANDLOCK_RESTRICT_SELF = 442, 444, 445, 446
# Writing to a file, and the eleven rights from removing a folder to truncating a file.
LANDLOCK_WRITES = 0b111_1111_1111_0010
LANDLOCK_RULE_PATH_BENEATH = 1
# Data loaders keep their locks and queues here.
SHARED_MEMORY = Path("/dev/shm")

libc = ctypes.CDLL(None, use_errno=True)


def checked(result: int) -> int:
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


def syscall(*arguments: object) -> int:
    return checked(libc.syscall(*(ctypes.c_long(each) if isinstance(each, int) else each for each in arguments)))


def mount_namespace() -> str:
    return os.readlink("/proc/self/ns/mnt")


class PrivateMounts:
    """A table of mounts that only this process and its children see. No mount is changed in any other way."""

    def __init__(self, parent_namespace: str) -> None:
        self._shared = {parent_namespace, mount_namespace()}
        user, group = os.getuid(), os.getgid()
        # Only an administrator can do without a user namespace.
        if libc.unshare(CLONE_NEWNS) < 0:
            checked(libc.unshare(CLONE_NEWUSER | CLONE_NEWNS))
            Path("/proc/self/setgroups").write_text("deny")
            Path("/proc/self/uid_map").write_text(f"{user} {user} 1")
            Path("/proc/self/gid_map").write_text(f"{group} {group} 1")
        self.mount("none", Path("/"), flags=MS_REC | MS_PRIVATE)

    def _require_private(self) -> None:
        if mount_namespace() in self._shared:
            raise OSError("the mount namespace is still the parent's")

    def mount(self, source: Path | str, target: Path, kind: str = "", flags: int = 0, options: str = "") -> None:
        self._require_private()
        checked(libc.mount(os.fsencode(source), bytes(target), kind.encode(), ctypes.c_ulong(flags), options.encode()))

    def make_all_read_only(self) -> None:
        self._set_attributes(Path("/"), AT_RECURSIVE, add=MOUNT_ATTR_RDONLY)

    def make_writable(self, folder: Path) -> None:
        self.mount(folder, folder, flags=MS_BIND | MS_REC)
        self._set_attributes(folder, 0, remove=MOUNT_ATTR_RDONLY)

    def _set_attributes(self, folder: Path, flags: int, add: int = 0, remove: int = 0) -> None:
        self._require_private()
        attributes = (ctypes.c_uint64 * 4)(add, remove)
        syscall(MOUNT_SETATTR, AT_FDCWD, bytes(folder), flags, attributes, ctypes.sizeof(attributes))


def handle(folder: Path) -> str:
    """A name for a folder that outlives a mount over it, and has no character that mount options would split at."""
    return f"/proc/self/fd/{os.open(folder, os.O_PATH)}"


def mount_points() -> Iterator[Path]:
    for line in Path("/proc/self/mountinfo").read_bytes().splitlines():
        yield Path(os.fsdecode(re.sub(rb"\\([0-7]{3})", lambda code: bytes([int(code[1], 8)]), line.split()[4])))


def overlay(mounts: PrivateMounts, home: Path, layers: str, folders: list[Path]) -> None:
    """Make every mount read-only, then cover each folder with a layer in `home` that takes the writes."""
    if hidden := {parent for point in mount_points() for parent in point.parents}.intersection(folders):
        raise OSError(f"an overlay would hide a mount in {min(hidden)}")
    writable = [folder for folder in folders if os.access(folder, os.W_OK)]
    mounts.make_all_read_only()
    for folder in filter(Path.is_dir, (SHARED_MEMORY, home)):
        mounts.make_writable(folder)
    real_home = Path(handle(home))
    for folder in folders:
        layer = Path(tempfile.mkdtemp(dir=real_home / layers))
        for name in ("upper", "work"):
            (layer / name).mkdir()
        places = f"lowerdir={handle(folder)},upperdir={handle(layer / 'upper')},workdir={handle(layer / 'work')}"
        mounts.mount("overlay", folder, "overlay", options=f"{places},userxattr")
    mounts.mount(real_home, home, flags=MS_BIND)
    for folder in writable:
        os.rmdir(tempfile.mkdtemp(dir=folder))  # Fails if the script could not save there.


def put_in_place(staged: dict[str, str]) -> None:
    for path, content in staged.items():
        real = Path(path).resolve()
        real.parent.mkdir(parents=True, exist_ok=True)
        real.unlink(missing_ok=True)
        shutil.copyfile(content, real)


def landlock(home: Path, folders: list[Path]) -> None:
    """Forbid writing anywhere but in `home` and to devices. A kernel that cannot forbid truncating refuses this."""
    if any(folder.is_relative_to(SHARED_MEMORY) for folder in folders):
        raise OSError(f"the project lies in {SHARED_MEMORY}, which has to stay writable")
    rights = ctypes.c_uint64(LANDLOCK_WRITES)
    ruleset = syscall(LANDLOCK_CREATE_RULESET, ctypes.byref(rights), ctypes.sizeof(rights), 0)
    for folder in (home, "/dev", "/proc"):
        rule = bytes(rights) + bytes(ctypes.c_int32(os.open(folder, os.O_PATH)))
        syscall(LANDLOCK_ADD_RULE, ruleset, LANDLOCK_RULE_PATH_BENEATH, rule, 0)
    checked(libc.prctl(PR_SET_NO_NEW_PRIVS, *map(ctypes.c_ulong, (1, 0, 0, 0))))
    syscall(LANDLOCK_RESTRICT_SELF, ruleset, 0)


def main(plan_file: str, *command: str) -> None:
    plan = json.loads(Path(plan_file).read_bytes())
    folders = [Path(each) for each in plan["folders"]]
    try:
        if plan["method"] == "overlay":
            overlay(PrivateMounts(plan["namespace"]), Path(plan["home"]), plan["layers"], folders)
            put_in_place(plan["contents"])
        else:
            landlock(Path(plan["home"]), folders)
        libc.prctl(PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL))
        os.chdir(plan["folder"])
        if command:
            os.execv(command[0], command)
    except OSError as error:
        sys.exit(f"{plan['method']}: {error}")


if __name__ == "__main__":
    main(*sys.argv[1:])
