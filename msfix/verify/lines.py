"""Following lines from a file to its rewrite and back."""

from difflib import SequenceMatcher


def line_before(before: bytes, after: bytes, line: int) -> int:
    """The line that a line of the rewrite came from. A new line goes with the ones that it has replaced."""
    for _, old_start, old_stop, start, stop in _blocks(before, after):
        if start < line <= stop:
            return max(1, min(old_start + line - start, max(old_stop, old_start + 1)))
    return line


def _blocks(before: bytes, after: bytes) -> list[tuple[str, int, int, int, int]]:
    old, new = ([line.strip() for line in text.splitlines()] for text in (before, after))
    return list(SequenceMatcher(None, old, new, autojunk=False).get_opcodes())
