"""Unified diffs that `git apply` and `patch -p1` accept."""

import difflib
import io
import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence

Opcode = tuple[str, int, int, int, int]


def unified_diff(name: str, before: bytes, after: bytes) -> bytes:
    """The patch from one content of a file to another. Its lines keep the file's encoding and line ends."""
    if before == after:
        return b""
    old, new = io.BytesIO(before).readlines(), io.BytesIO(after).readlines()
    header = b"--- %s\n+++ %s\n" % (_label("a/" + name), _label("b/" + name))
    lines = (line for group in _Matcher(old, new).get_grouped_opcodes() for line in _hunk(group, old, new))
    return header + b"".join(
        line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n" for line in lines
    )


def _label(name: str) -> bytes:
    raw = os.fsencode(name)
    special = re.compile(rb'[\x00-\x1f"\\]')
    if special.search(raw):
        return b'"%s"' % special.sub(lambda match: b"\\%03o" % match[0][0], raw)
    return raw + b"\t" if b" " in raw else raw


def _hunk(group: Sequence[Opcode], old: list[bytes], new: list[bytes]) -> Iterator[bytes]:
    ranges = ((group[0][1], group[-1][2]), (group[0][3], group[-1][4]))
    yield b"@@ -%s +%s @@\n" % tuple(b"%d,%d" % (start + (end > start), end - start) for start, end in ranges)
    for tag, i, j, k, m in group:
        yield from (b" " + line if tag == "equal" else b"-" + line for line in old[i:j])
        yield from (b"+" + line for line in new[k:m] if tag != "equal")


class _Matcher(difflib.SequenceMatcher[bytes]):
    """difflib takes quadratic time on many changes, so it is given only the gaps between lines that occur once."""

    def __init__(self, old: list[bytes], new: list[bytes]) -> None:
        super().__init__(None, [], [])
        self._old, self._new = old, new

    def get_matching_blocks(self) -> list[difflib.Match]:
        old, new = self._old, self._new
        blocks, i, j = [difflib.Match(0, 0, 0)], 0, 0
        for a, b in (*self._anchors(), (len(old), len(new))):
            is_equal = old[i:a] == new[j:b]
            gap = (
                [(0, 0, a - i)] if is_equal else difflib.SequenceMatcher(None, old[i:a], new[j:b]).get_matching_blocks()
            )
            for start, other, size in (*((i + x, j + y, size) for x, y, size in gap), (a, b, int(a < len(old)))):
                if (start, other) == (blocks[-1].a + blocks[-1].size, blocks[-1].b + blocks[-1].size):
                    blocks[-1] = blocks[-1]._replace(size=blocks[-1].size + size)
                elif size:
                    blocks.append(difflib.Match(start, other, size))
            i, j = a + 1, b + 1
        return [*blocks, difflib.Match(len(old), len(new), 0)]

    def _anchors(self) -> Iterator[tuple[int, int]]:
        in_old, in_new = Counter(self._old), Counter(self._new)
        places = {line: index for index, line in enumerate(self._new) if in_new[line] == 1 == in_old[line]}
        last = -1
        for index, line in enumerate(self._old):
            if places.get(line, -1) > last:
                yield index, (last := places[line])
