"""Unified diffs that `git apply` and `patch -p1` accept."""

import difflib
import io
import os
import re
from collections.abc import Iterator

CONTEXT = 3
_HUNK_NUMBER = re.compile(rb"(?<=[-+])\d+")


def unified_diff(name: str, before: bytes, after: bytes) -> bytes:
    """The patch from one content of a file to another. Its lines keep the file's encoding and line ends."""
    if before == after:
        return b""
    old, new = io.BytesIO(before).readlines(), io.BytesIO(after).readlines()
    header = b"--- %s\n+++ %s\n" % (_label("a/" + name), _label("b/" + name))
    lines = (line for hunk in _changed_regions(old, new) for line in _hunks(old, new, *hunk))
    return header + b"".join(
        line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n" for line in lines
    )


def _label(name: str) -> bytes:
    raw = os.fsencode(name)
    special = re.compile(rb'[\x00-\x1f"\\]')
    if special.search(raw):
        return b'"%s"' % special.sub(lambda match: b"\\%03o" % match[0][0], raw)
    return raw + b"\t" if b" " in raw else raw


def _hunks(old: list[bytes], new: list[bytes], first: slice, second: slice) -> Iterator[bytes]:
    lines = list(difflib.diff_bytes(difflib.unified_diff, old[first], new[second], n=CONTEXT))
    for line in lines[2:]:
        if line.startswith(b"@@"):
            old_start, new_start = map(int, _HUNK_NUMBER.findall(line))
            line = line.replace(b"-%d" % old_start, b"-%d" % (old_start + first.start), 1)
            line = line.replace(b"+%d" % new_start, b"+%d" % (new_start + second.start), 1)
        yield line


def _changed_regions(old: list[bytes], new: list[bytes]) -> Iterator[tuple[slice, slice]]:
    """Cut both texts at long runs of equal lines, since difflib takes quadratic time on many changes."""
    run = 2 * CONTEXT
    i = j = 0
    while True:
        while i < len(old) and j < len(new) and old[i] == new[j]:
            i, j = i + 1, j + 1
        if i == len(old) and j == len(new):
            return
        back = min(CONTEXT, i, j)
        start = i - back, j - back
        i, j = _next_common_run(old, new, i, j, run)
        yield slice(start[0], i + CONTEXT), slice(start[1], j + CONTEXT)


def _next_common_run(old: list[bytes], new: list[bytes], i: int, j: int, run: int) -> tuple[int, int]:
    in_old: dict[tuple[bytes, ...], int] = {}
    in_new: dict[tuple[bytes, ...], int] = {}
    for step in range(max(len(old) - i, len(new) - j)):
        left, right = tuple(old[i + step : i + step + run]), tuple(new[j + step : j + step + run])
        in_old.setdefault(left, i + step)
        in_new.setdefault(right, j + step)
        for lines in (left, right):
            if len(lines) == run and lines in in_old and lines in in_new:
                return in_old[lines], in_new[lines]
    return len(old), len(new)
