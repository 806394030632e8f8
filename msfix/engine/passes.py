"""Apply fixes, look again, and stop when nothing changes."""

from bisect import bisect_left, insort
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import count
from pathlib import Path
from typing import NamedTuple

from ..analysis.facts import Facts
from ..analysis.observed import Observations
from ..errors import MsfixError, Refusal
from ..graph.imports import Importer
from ..graph.project import Project
from ..graph.reach import GraphCode
from ..graph.scopes import Function, Scope
from ..rewrite.building import outermost_function
from ..rewrite.editor import Patch
from ..sources.store import Store
from ..sources.text import Edit, Source
from .checking import Address, Case, Inspection, SettingsOf, address
from .findings import Finding
from .guards import edits_of, patched
from .history import History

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


class _Fixed(NamedTuple):
    """A file's text after one pass, and the cases that it repairs."""

    source: Source
    cases: list[Case]
    edits: list[Edit]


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
        self._facts: Facts | None = None

    def facts(self) -> Facts:
        if not self._facts:
            requested = sorted({name for path in self.given for name in self.settings_of(path).entries})
            self._facts = Facts(GraphCode(self.project, requested, self.observed.functions), self.observed.values)
        return self._facts

    def graph(self) -> GraphCode:
        return self.facts().graph

    def close(self) -> None:
        """Break the cycles that hold the syntax trees. A collection takes several times as long to free them."""
        if self._facts:
            vars(self._facts.graph).clear()
            self._facts.close()
        self.project.close()

    def observe(self, observed: Observed) -> None:
        self.observed, self._facts = observed, None

    def give(self, paths: Iterable[Path]) -> None:
        """Take other files for the given ones."""
        self.given, self._facts = list(paths), None
        self.project.give(self.given)

    def changed(self, path: Path) -> None:
        """Catch up with a file's new text in the store."""
        self.project.changed(path)
        self._facts = None

    def replace(self, source: Source) -> None:
        if source is not self.store.source(source.path):
            self.store.current[source.path] = source
            self.changed(source.path)

    def run(self, choose: Chooser | None = None, paths: Iterable[Path] | None = None) -> list[Outcome]:
        """Check `paths`, or else all the given files. With `choose`, fix them too."""
        originals = {path: self.store.source(path) for path in (self.given if paths is None else paths)}
        outcomes = {path: Outcome(path) for path in originals}
        histories: dict[Path, History] = {}
        due, focus, waiting = set(outcomes), set[Address](), set[Path]()
        for number in count():
            facts = self.facts()
            look = Inspection(facts, (path for path in outcomes if path in due), self.settings_of, focus)
            fixes = {path: self._pass(look, outcomes[path], choose, number) for path in look.cases}
            changed = {path: fix for path, fix in fixes.items() if fix}
            waiting = (waiting if focus else set()) | set(changed) | self._neighbours(changed.values())
            for path, fix in changed.items():
                if path not in histories:
                    histories[path] = History(self.store.documents[path], originals[path], outcomes[path].found)
                outcomes[path].applied += histories[path].add(map(look.finding, fix.cases), fix.edits)
                self.replace(fix.source)
            if changed:
                facts.close()
            # The fixed functions settle first. Then their whole files are looked at, and those of their neighbours.
            focus = {address(case.scope) for fix in changed.values() for case in fix.cases}
            due = set(changed) or {path for path in waiting if path in outcomes and not outcomes[path].error}
            if not due:
                break
        for path, outcome in outcomes.items():
            self._close(outcome, originals[path])
        return list(outcomes.values())

    def _pass(self, look: Inspection, outcome: Outcome, choose: Chooser | None, number: int) -> _Fixed | None:
        """Note one look at a file, and give its text after the chosen fixes, if there are any."""
        path, source = outcome.path, self.store.source(outcome.path)
        fixed = _fixed(look, source, choose) if choose and look.cases[path] else None
        if number == 0:
            outcome.found, outcome.functions = look.findings(path), look.functions[path]
        outcome.left = [] if fixed else look.findings(path)
        outcome.error = look.failures.get(path) or self.project.errors.get(path, "")
        if fixed and number >= MAX_PASSES:
            names = ", ".join(sorted({case.rule.name for case in fixed.cases}))
            outcome.error = f"the fix of {names} failed: it still changes after {MAX_PASSES} passes"
        return None if outcome.error else fixed

    def _neighbours(self, fixes: Iterable[_Fixed]) -> set[Path]:
        """The files of the graph code that leads to the fixed functions, or that they lead to."""
        graph = self.graph()
        scopes = (case.scope for fixed in fixes for case in fixed.cases)
        functions = {scope for scope in scopes if isinstance(scope, Function) and scope in graph}
        return {function.module.path for function in graph.upstream(functions) | graph.downstream(functions)}

    def _close(self, outcome: Outcome, original: Source) -> None:
        # A fix in another file can bring out a file's first finding.
        if outcome.found or outcome.applied or outcome.left:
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


def _fixed(look: Inspection, source: Source, choose: Chooser) -> _Fixed | None:
    """Apply the fixes of one pass. Where they fail a guard, halving finds the one to withdraw."""
    is_chosen = cache(lambda case: choose(look.finding(case), source))
    while cases := list(_compatible(look, source.path, is_chosen)):
        patches = [patch for case in cases if (patch := look.finding(case).patch)]
        if not isinstance(result := _tried(source, patches), Refusal):
            return _Fixed(result, cases, edits_of(source, patches))
        good, bad = 0, len(patches)
        while bad - good > 1:
            middle = (good + bad) // 2
            if isinstance(half := _tried(source, patches[:middle]), Refusal):
                bad, result = middle, half
            else:
                good = middle
        look.withdraw(cases[good], result)
    return None


def _tried(source: Source, patches: list[Patch]) -> Source | Refusal:
    try:
        return patched(source, patches)
    except Refusal as reason:
        return reason


def _compatible(look: Inspection, path: Path, is_chosen: Callable[[Case], bool]) -> Iterator[Case]:
    """The fixes for one pass: in each function those of one rule, and no two that touch the same text."""
    busy: dict[Scope, str] = {}
    taken: list[Edit] = []
    for case in sorted(look.cases[path], key=lambda each: (each.rule.order, each.rule.name)):
        function, rule = outermost_function(case.scope), case.rule
        if busy.get(function, rule.name) != rule.name:
            continue
        finding = look.finding(case)
        if not finding.patch or any(_collides(edit, taken) for edit in finding.patch.edits) or not is_chosen(case):
            continue
        busy[function] = "" if rule.one_at_a_time else rule.name
        for edit in finding.patch.edits:
            insort(taken, edit)
        yield case


def _collides(edit: Edit, taken: list[Edit]) -> bool:
    index = bisect_left(taken, edit)
    return any(other.start <= edit.end and edit.start <= other.end for other in taken[max(index - 2, 0) : index + 2])
