"""Apply fixes, look again, and stop when nothing changes. The guards for every rule live here."""

from bisect import bisect_left, insort
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from ..errors import MsfixError
from ..graph.imports import Importer
from ..graph.project import Project
from ..graph.reach import GraphCode
from ..graph.scopes import Module
from ..rewrite.imports import requirement_edits
from ..sources.store import Store
from ..sources.text import Edit, Source
from .checking import Check, SettingsOf
from .findings import Finding
from .registry import rules

MAX_PASSES = 200
# Picks the fixes to apply, given a finding and the source that it was found in.
Chooser = Callable[[Finding, Source], bool]


@dataclass
class Outcome:
    """What became of one file."""

    path: Path
    found: list[Finding] = field(default_factory=list)
    applied: list[Finding] = field(default_factory=list)
    left: list[Finding] = field(default_factory=list)
    error: str = ""
    functions: int = 0
    older: int = 0
    # The file's bytes, kept only where it has findings.
    before: bytes = b""
    after: bytes = b""

    def fail(self, error: str) -> None:
        """The file stays as it was."""
        self.error, self.applied, self.left, self.after = error, [], self.found, self.before


class Analysis:
    """A set of files that are checked, and perhaps fixed, together. Fixing changes `store`, never the disk."""

    def __init__(
        self, store: Store, given: Iterable[Path], settings_of: SettingsOf, importer: Importer | None = None
    ) -> None:
        self.store = store
        self.given = list(given)
        self.settings_of = settings_of
        self.importer = importer or Importer()

    def graph(self, roots: Iterable[Path]) -> GraphCode:
        roots = list(roots)
        entries = dict.fromkeys(name for path in roots for name in self.settings_of(path).entries)
        return GraphCode(Project(self.store, self.given, self.importer), roots, entries)

    def run(
        self, choose: Chooser | None = None, paths: Iterable[Path] | None = None, roots: Iterable[Path] | None = None
    ) -> list[Outcome]:
        """Check `paths`, starting from the entry points in `roots`; both default to all. With `choose`, fix too."""
        paths = self.given if paths is None else list(paths)
        check = Check(self.graph(self.given if roots is None else roots), paths, self.settings_of)
        outcomes = {path: self._first_look(check, path) for path in paths}
        originals = {path: self.store.source(path) for path in paths}
        for number in range(MAX_PASSES + 1):
            changed = {path for path in check.findings if choose and self._fix(outcomes[path], choose, number)}
            if not changed:
                break
            # A fix can end graph code in another file, so look again at the findings whose chain it touches.
            again = [
                path
                for path, outcome in outcomes.items()
                if path in changed
                or (not outcome.error and any(link.path in changed for each in outcome.left for link in each.chain))
            ]
            check = Check(self.graph(check.graph.roots_for(again)), again, self.settings_of)
            for path in again:
                outcomes[path].left = check.findings[path]
                outcomes[path].error = check.failures.get(path, "")
        for path, outcome in outcomes.items():
            self._close(outcome, originals[path])
        return list(outcomes.values())

    def _first_look(self, check: Check, path: Path) -> Outcome:
        error = check.failures.get(path) or check.graph.project.errors.get(path, "")
        found = check.findings[path]
        return Outcome(path, found, [], found, error, check.functions[path], check.older[path])

    def _fix(self, outcome: Outcome, choose: Chooser, number: int) -> bool:
        source = self.store.source(outcome.path)
        chosen = [] if outcome.error else list(_compatible(outcome.left, lambda finding: choose(finding, source)))
        if not chosen:
            return False
        try:
            if number == MAX_PASSES:
                raise MsfixError(f"still changes after {MAX_PASSES} passes")
            self.store.current[outcome.path] = _applied(source, chosen)
        except (MsfixError, ValueError) as error:
            outcome.error = f"the fix of {', '.join(sorted({finding.rule for finding in chosen}))} failed: {error}"
            return False
        outcome.applied += chosen
        return True

    def _close(self, outcome: Outcome, original: Source) -> None:
        if outcome.found:
            document = self.store.documents[outcome.path]
            outcome.before = outcome.after = document.data
            try:
                if outcome.applied and not outcome.error:
                    outcome.after = document.render(self.store.source(outcome.path))
            except MsfixError as error:
                outcome.error = str(error)
        if outcome.error:
            outcome.fail(outcome.error)
            self.store.current[outcome.path] = original


def by_settings(settings_of: SettingsOf) -> Chooser:
    """Choose each safe fix, and each unsafe one that the settings allow."""
    return lambda finding, source: finding.fix == "safe" or settings_of(finding.path).unsafe


def with_consequences(wanted: Iterable[Finding], found: Iterable[Finding]) -> Chooser:
    """Choose some of the findings that were found, and the safe fixes for all that turns up only after them."""
    first_look, known = list(wanted), {(each.rule, each.text) for each in found}
    sources: dict[Path, Source] = {}

    def choose(finding: Finding, source: Source) -> bool:
        if sources.setdefault(finding.path, source) is source:
            return finding in first_look
        return finding.fix == "safe" and (finding.rule, finding.text) not in known

    return choose


def _compatible(findings: list[Finding], choose: Callable[[Finding], bool]) -> Iterator[Finding]:
    """The fixes for one pass: in each function those of one rule, and no two that touch the same text."""
    busy: dict[tuple[str, int], str] = {}
    taken: list[Edit] = []
    for finding in sorted(findings, key=lambda each: (rules()[each.rule].order, each.rule)):
        if not finding.patch or busy.get(finding.function, finding.rule) != finding.rule:
            continue
        if any(_collides(edit, taken) for edit in finding.patch.edits) or not choose(finding):
            continue
        busy[finding.function] = "" if rules()[finding.rule].one_at_a_time else finding.rule
        for edit in finding.patch.edits:
            insort(taken, edit)
        yield finding


def _collides(edit: Edit, taken: list[Edit]) -> bool:
    index = bisect_left(taken, edit)
    return any(other.start <= edit.end and edit.start <= other.end for other in taken[max(index - 2, 0) : index + 2])


def _applied(source: Source, chosen: list[Finding]) -> Source:
    patches = [finding.patch for finding in chosen if finding.patch]
    imports = requirement_edits(Module(source), (each for patch in patches for each in patch.requirements))
    result = source.edited([*imports, *(edit for patch in patches for edit in patch.edits)])
    before, after = (Counter(map(str.strip, each.comments.values())) for each in (source, result))
    if lost := before - after:
        raise MsfixError(f"it would lose the comment {next(iter(lost))!r}")
    if result.text == source.text:
        raise MsfixError("it changes nothing")
    result.parse()
    return result
