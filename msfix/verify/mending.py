"""Trying repairs at the causes' lines, and keeping those after which the compiler gives the eager results."""

import ast
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from ..engine.checking import Case, Inspection
from ..engine.findings import Finding
from ..engine.guards import patched
from ..engine.passes import Observed, Outcome, Session, by_settings
from ..errors import Refusal
from ..settings import Settings
from ..sources.store import Store
from .causes import Cause, Search, Searcher
from .lines import line_before
from .repairs import RULE
from .repairs.scene import Scene

KEPT = "The run showed that it gives the eager values and gradients."


class Attempt(NamedTuple):
    cause: Cause
    repair: Finding
    # The text that the repair was made in, and the lines of it that it changes.
    source: bytes
    lines: range
    # The file's outcome before and after the repair, and the fixes that became possible through it.
    old: Outcome
    new: Outcome


def contents_of(outcomes: Iterable[Outcome]) -> dict[Path, bytes]:
    return {outcome.path: outcome.after for outcome in outcomes if outcome.applied and outcome.path.suffix == ".py"}


@dataclass(frozen=True)
class Mender:
    searcher: Searcher
    files: Mapping[Path, Settings]
    observed: Observed
    announce: Callable[[str], None]

    def mend(self, outcomes: list[Outcome]) -> tuple[list[Outcome], Search]:
        """The outcomes with the repairs that helped, which are `outcomes` itself if none did, and what is left."""
        search = self.searcher.search(contents_of(outcomes))
        rejected: set[tuple[Path, str, str]] = set()
        while search.is_sound and self.searcher.seconds_left:
            attempts = (each for cause in search.causes for each in self._attempts(cause, outcomes))
            if not (attempt := next((each for each in attempts if _identity(each.repair) not in rejected), None)):
                break
            self.announce(f"Trying a repair at {attempt.repair.path.name}:{attempt.repair.line}")
            mended = [attempt.new if outcome is attempt.old else outcome for outcome in outcomes]
            result = self.searcher.search(contents_of(mended), checks_gradients=True)
            if result.is_sound and not any(_is_in(cause, attempt) for cause in result.causes):
                outcomes, search = mended, self.searcher.without_unused_gradients(result)
            else:
                rejected.add(_identity(attempt.repair))
        return outcomes, search

    def _attempts(self, cause: Cause, outcomes: list[Outcome]) -> Iterator[Attempt]:
        old = next((each for each in outcomes if each.path.resolve() == cause.path and not each.error), None)
        if not old or not self.files[old.path].enables(RULE.name):
            return
        for repair in _repairs(self._session(old.path, outcomes), old.path, cause):
            session = self._session(old.path, outcomes)
            document = session.store.documents[old.path]
            try:
                source = patched(document.source, [repair.patch] if repair.patch else [])
            except Refusal:
                continue
            session.replace(source)
            [further] = session.run(by_settings(session.settings_of), [old.path])
            if not further.error:
                repairs = [*old.applied, replace(repair, fix="safe", help=KEPT), *further.applied]
                before = old.before if old.applied else document.data
                after = document.render(session.store.source(old.path))
                new = replace(old, applied=repairs, left=further.left, before=before, after=after)
                yield Attempt(cause, repair, document.data, range(repair.line, repair.end_line + 1), old, new)

    def _session(self, path: Path, outcomes: list[Outcome]) -> Session:
        """A session for one file. The run has shown what its callers pass, so they need not be read."""
        store = Store()
        for each, content in contents_of(outcomes).items():
            store.add(each, content)
        store.source(path)
        return Session(store, [path], self.files.__getitem__, observed=self.observed)


def _repairs(session: Session, path: Path, cause: Cause) -> Iterator[Finding]:
    """The repairs that fit the statements of a cause."""
    module = session.project.module(path)
    if not module:
        return
    scope = module.scope_at(cause.line)
    code = Scene(session.facts(), scope, cause.variables)
    inspection = Inspection(session.facts(), [], session.settings_of)
    first, last = cause.group or (cause.line, cause.line)
    for pattern in RULE.patterns:
        for node in code.nodes(*(kind for kind in pattern.triggers if issubclass(kind, ast.AST))):
            statement = scope.statement_of(node)
            if statement and statement.lineno <= last and first <= (statement.end_lineno or 0):
                cases = (Case(RULE, pattern, problem, scope, True) for problem in pattern.check(node, code))
                yield from (finding for finding in map(inspection.finding, cases) if finding.patch)


def _identity(repair: Finding) -> tuple[Path, str, str]:
    """The same for a repair after other lines have moved."""
    return repair.path, f"{repair.function[0]}: {repair.text}", f"{repair.column}: {repair.message}"


def _is_in(cause: Cause, attempt: Attempt) -> bool:
    """Whether a cause that is found after a repair lies in the repaired lines, or is where the old one was."""
    if cause.path != attempt.new.path.resolve():
        return False
    line = line_before(attempt.source, attempt.new.after, cause.line)
    return line == attempt.cause.line or line in attempt.lines
