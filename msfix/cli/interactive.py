"""--interactive: show each fix and ask."""

import sys
from collections import Counter
from pathlib import Path

from ..engine.findings import Finding
from ..engine.passes import Chooser
from ..sources.diffs import unified_diff
from ..sources.text import Source
from . import formats
from .terminal import diff_parts, show, tell

_HELP = "y: apply this fix; n: skip it; a: apply it and all later ones; q: skip the rest, and write those accepted"


class Asker:
    """Chooses among the fixes that `allowed` permits. A declined fix is not offered again in a later pass."""

    def __init__(self, allowed: Chooser) -> None:
        self._allowed = allowed
        self._for_all: bool | None = None
        self._declined: Counter[tuple[Path, str, str, str]] = Counter()
        # The places of findings that look alike, in each text. One text may be looked at twice.
        self._met: dict[tuple[Source, tuple[Path, str, str, str]], dict[tuple[int, int], int]] = {}

    def __call__(self, finding: Finding, source: Source) -> bool:
        key = finding.path, finding.rule, finding.function[0], finding.text.strip()
        met = self._met.setdefault((source, key), {})
        ordinal = met.setdefault(finding.span, len(met))
        if not self._allowed(finding, source) or ordinal < self._declined[key]:
            return False
        accepted = self._ask(finding, source) if self._for_all is None else self._for_all
        self._declined[key] += not accepted
        return accepted

    def _ask(self, finding: Finding, source: Source) -> bool:
        patch = unified_diff(
            formats.patch_name(finding.path), source.text.encode(), source.edited(finding.edits).text.encode()
        )
        show([*formats.headline(finding), *diff_parts(patch.decode(errors="replace"))], sys.stderr)
        if finding.fix == "unsafe":
            tell(f"Unsafe: {finding.help}", "yellow")
        while True:
            show([("Apply this fix [y,n,a,q,?]? ", "bold blue")], sys.stderr)
            answer = (sys.stdin.readline() or "q").strip().lower()[:1]
            if answer in ("a", "q"):
                self._for_all = answer == "a"
            if answer in ("y", "n", "a", "q"):
                return answer in "ya"
            tell(_HELP)
