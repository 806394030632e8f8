"""From a place in a text that fixes have changed back to the file as the user has it."""

from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import replace
from itertools import accumulate

from ..sources.documents import Document
from ..sources.text import Edit, Source
from .findings import Finding


class _Pass:
    def __init__(self, edits: Iterable[Edit]) -> None:
        self.edits = sorted(edits, key=lambda edit: edit[:2])
        shifts = accumulate((len(text) - (end - start) for start, end, text in self.edits), initial=0)
        # Where the text of each edit starts afterwards.
        self.starts = [edit.start + shift for edit, shift in zip(self.edits, shifts, strict=False)]

    def before(self, offset: int) -> tuple[int, int]:
        """The span that a character comes from: its own, or all that an edit has replaced."""
        if index := bisect_right(self.starts, offset):
            start, end, text = self.edits[index - 1]
            beyond = offset - self.starts[index - 1] - len(text)
            if beyond < 0:
                return start, end
            offset = end + beyond
        return offset, offset + 1


class History:
    """The passes over one file. `found` are the findings in its original `source`."""

    def __init__(self, document: Document, source: Source, found: Iterable[Finding]) -> None:
        self._document = document
        self._source = source
        self._passes: list[_Pass] = []
        self._unrepaired = {(finding.span, finding.rule): finding for finding in found}

    def add(self, repaired: Iterable[Finding], edits: Iterable[Edit]) -> list[Finding]:
        """Note one more pass, and give the findings that it repairs at their original places."""
        placed = list(map(self._placed, repaired))
        self._passes.append(_Pass(edits))
        return placed

    def _placed(self, finding: Finding) -> Finding:
        start, end = finding.span
        for each in reversed(self._passes):
            start, end = each.before(start)[0], each.before(max(start, end - 1))[1]
        start, end = self._claimed(finding, start, min(end, len(self._source.text)))
        (line, column), (end_line, end_column) = self._source.position(start), self._source.position(end)
        cell, shown_line = self._document.locate(self._source, line)
        return replace(
            finding,
            line=shown_line,
            column=column + 1,
            end_line=end_line - line + shown_line,
            end_column=end_column + 1,
            cell=cell,
            text=self._source.line(line),
            span=(start, end),
        )

    def _claimed(self, finding: Finding, start: int, end: int) -> tuple[int, int]:
        """An earlier fix may have moved the code as part of a larger piece. It was then found within that piece."""
        if not self._unrepaired.pop(((start, end), finding.rule), None):
            for (span, rule), first in self._unrepaired.items():
                if start <= span[0] <= end and (rule, first.message) == (finding.rule, finding.message):
                    return self._unrepaired.pop((span, rule)).span
        return start, end
