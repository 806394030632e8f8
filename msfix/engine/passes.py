"""Apply fixes, look again, and stop when nothing changes. The guards for every rule live here."""

from bisect import bisect_left, insort
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from ..analysis.observed import Observations
from ..errors import MsfixError
from ..graph.imports import Importer
from ..graph.project import Project
from ..graph.reach import GraphCode
from ..graph.scopes import Module, Scope
from ..rewrite.building import outermost_function
from ..rewrite.imports import requirement_edits
from ..sources.store import Store
from ..sources.text import Edit, Source
from .checking import Inspection, SettingsOf
from .findings import Finding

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
    # The file's bytes, kept only where it has findings.
    before: bytes = b""
    after: bytes = b""

    def fail(self, error: str) -> None:
        """The file stays as it was."""
        self.error, self.applied, self.left, self.after = error, [], self.found, self.before


@dataclass(frozen=True)
class Observed:
    """What an eager run showed."""

    # The functions that ran inside a network, by path and qualified name.
    functions: frozenset[tuple[Path, str]] = frozenset()
    values: Observations = field(default_factory=dict)


class Session:
    """A set of files that are checked, and perhaps fixed, together. Fixing changes `store`, never the disk."""

    def __init__(
        self,
        store: Store,
        given: Iterable[Path],
        settings_of: SettingsOf,
        importer: Importer | None = None,
        observed: Observed | None = None,
    ) -> None:
        self.store = store
        self.given = list(given)
        self.settings_of = settings_of
        self.observed = observed or Observed()
        self.project = Project(store, self.given, importer or Importer())
        self._requested = sorted({name for path in self.given for name in settings_of(path).entries})
        self._graph: GraphCode | None = None

    def graph(self) -> GraphCode:
        self._graph = self._graph or GraphCode(self.project, self._requested, self.observed.functions)
        return self._graph

    def changed(self, path: Path) -> None:
        """Catch up with a file's new text in the store."""
        self.project.changed(path)
        self._graph = None

    def replace(self, source: Source) -> None:
        if source is not self.store.source(source.path):
            self.store.current[source.path] = source
            self.changed(source.path)

    def run(self, choose: Chooser | None = None, paths: Iterable[Path] | None = None) -> list[Outcome]:
        """Check `paths`, or else all the given files. With `choose`, fix them too."""
        originals = {path: self.store.source(path) for path in (self.given if paths is None else paths)}
        look = self._inspect(originals)
        outcomes = {path: self._first_look(look, path) for path in originals}
        for number in range(MAX_PASSES + 1):
            fixed = {path: self._fixed(look, outcomes[path], choose, number) for path in look.cases} if choose else {}
            changed = {path: source for path, source in fixed.items() if source}
            for path in look.cases:
                outcomes[path].left = [] if path in changed else look.findings(path)
                outcomes[path].error = outcomes[path].error or look.failures.get(path, "")
            if not changed:
                break
            for source in changed.values():
                self.replace(source)
            look = self._inspect(path for path, each in outcomes.items() if _is_affected(each, changed))
        for path, outcome in outcomes.items():
            self._close(outcome, originals[path])
        return list(outcomes.values())

    def _inspect(self, paths: Iterable[Path]) -> Inspection:
        return Inspection(self.graph(), paths, self.settings_of, self.observed.values)

    def _first_look(self, look: Inspection, path: Path) -> Outcome:
        found = look.findings(path)
        error = look.failures.get(path) or self.project.errors.get(path, "")
        return Outcome(path, found, [], found, error, look.functions[path])

    def _fixed(self, look: Inspection, outcome: Outcome, choose: Chooser, number: int) -> Source | None:
        """A file's text after one pass, if that changes it."""
        if outcome.error or outcome.path in look.failures or not look.cases[outcome.path]:
            return None
        source = self.store.source(outcome.path)
        if not (chosen := list(_compatible(look, outcome.path, lambda finding: choose(finding, source)))):
            return None
        try:
            if number == MAX_PASSES:
                raise MsfixError(f"still changes after {MAX_PASSES} passes")
            result = applied(source, chosen)
        except (MsfixError, ValueError) as error:
            outcome.error = f"the fix of {', '.join(sorted({finding.rule for finding in chosen}))} failed: {error}"
            return None
        outcome.applied += chosen
        return result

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
            self.replace(original)


def _is_affected(outcome: Outcome, changed: Collection[Path]) -> bool:
    """A fix can end graph code in another file, so the findings whose chain it touches are looked at again."""
    chains = (link.path for finding in outcome.left for link in finding.chain)
    return not outcome.error and (outcome.path in changed or any(path in changed for path in chains))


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


def _compatible(look: Inspection, path: Path, choose: Callable[[Finding], bool]) -> Iterator[Finding]:
    """The fixes for one pass: in each function those of one rule, and no two that touch the same text."""
    busy: dict[Scope, str] = {}
    taken: list[Edit] = []
    for case in sorted(look.cases[path], key=lambda each: (each.rule.order, each.rule.name)):
        function, rule = outermost_function(case.scope), case.rule
        if busy.get(function, rule.name) != rule.name:
            continue
        finding = look.finding(case)
        if not finding.patch or any(_collides(edit, taken) for edit in finding.patch.edits) or not choose(finding):
            continue
        busy[function] = "" if rule.one_at_a_time else rule.name
        for edit in finding.patch.edits:
            insort(taken, edit)
        yield finding


def _collides(edit: Edit, taken: list[Edit]) -> bool:
    index = bisect_left(taken, edit)
    return any(other.start <= edit.end and edit.start <= other.end for other in taken[max(index - 2, 0) : index + 2])


def applied(source: Source, chosen: list[Finding]) -> Source:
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
