"""The whole of a verification: run, rewrite, run again, and where that fails find the causes and try repairs."""

import time
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from ..engine.findings import Finding
from ..engine.passes import Observed, Outcome
from ..settings import Settings
from .causes import Cause, Search, Searcher
from .mending import Mender, contents_of
from .observations import observed_in
from .revision import files_at
from .runs import Run, Runner
from .verdict import Judgement, Verdict, judge

# The reference run is observed in its first two steps, which slows them.
CALLS_FOR_TIMING = 3
_COMPILING = "Running the rewrite in graph mode"
# Rewrites the files, in memory.
Analyse = Callable[[Observed], list[Outcome]]


class Timing(NamedTuple):
    """Seconds. A step is the quickest call of the network that took longest."""

    compiling: float
    eager_step: float
    graph_step: float
    is_rough: bool


@dataclass
class Verification:
    judgement: Judgement
    outcomes: list[Outcome]
    observed: Observed
    # Their lines are those of the rewritten files.
    causes: list[Cause] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    timing: Timing | None = None

    def was_entered(self, finding: Finding) -> bool:
        """A finding about a class, or about its constructor, counts where any of its methods ran."""
        owner = finding.function[0].removesuffix(".__init__") + "."
        ran = (name for path, name in self.observed.functions if path == finding.path)
        return not self.observed.functions or any((name + ".").startswith(owner) for name in ran)


@dataclass(frozen=True)
class Verifier:
    runner: Runner
    files: Mapping[Path, Settings]
    # Does what needs no run, and gives the function that does the rest.
    start_analysis: Callable[[], Analyse]
    # Is told of each stage as it begins.
    announce: Callable[[str], None]

    def verify(self) -> Verification:
        options, started = self.runner.options, time.monotonic()
        original = files_at(options.against, self.runner.sandbox.folders) if options.against else {}
        self.announce(f"Running {options.script.name} in PyNative mode" + f", as of {options.against}" * bool(original))
        with self.runner.recording(original) as finish:
            analyse = self.start_analysis()
            reference = finish()
        observed = observed_in(reference, self.files)
        outcomes, compiled = self._rewrite_and_compile(analyse, observed, reference)
        result = self._judged(outcomes, observed, reference, compiled)
        if result.judgement.verdict not in (Verdict.DIFFERS, Verdict.STILL_FAILS):
            return result
        self.announce("Replaying the parts of the networks in graph mode")
        searcher = Searcher(self.runner, reference, started, needs_export=compiled.departs_in_export)
        mender = Mender(searcher, self.files, observed, self.announce)
        outcomes, search = mender.mend(result.outcomes)
        if outcomes is not result.outcomes:
            result = self._judged(outcomes, observed, reference, self._compiled(outcomes, reference))
        if result.judgement.verdict in (Verdict.DIFFERS, Verdict.STILL_FAILS):
            result.causes = [_with_rule(cause, outcomes) for cause in search.causes]
            result.notes = _notes(search)
        return result

    def _rewrite_and_compile(self, analyse: Analyse, observed: Observed, reference: Run) -> tuple[list[Outcome], Run]:
        """The files as they are start to compile during the analysis. That run is dropped if a file changes."""
        with self.runner.compiling({}, reference) as finish:
            outcomes = analyse(observed)
            if not contents_of(outcomes):
                self.announce(_COMPILING)
                return outcomes, finish()
        return outcomes, self._compiled(outcomes, reference)

    def _compiled(self, outcomes: list[Outcome], reference: Run) -> Run:
        self.announce(_COMPILING)
        with self.runner.compiling(contents_of(outcomes), reference) as finish:
            return finish()

    def _judged(self, outcomes: list[Outcome], observed: Observed, reference: Run, compiled: Run) -> Verification:
        judgement = judge(reference, compiled, contents_of(outcomes), self.runner.options)
        timing = _timing(reference, compiled) if judgement.verdict is Verdict.SAME else None
        return Verification(judgement, outcomes, observed, timing=timing)


def _with_rule(cause: Cause, outcomes: list[Outcome]) -> Cause:
    """The cause under the path that the user gave, and with the rule of a finding that is left at its lines."""
    for outcome in outcomes:
        if outcome.path.resolve() == cause.path:
            first, last = cause.group or (cause.line, cause.line)
            near = [each for each in outcome.left if each.line <= last and first <= each.end_line]
            nearest = min(near, key=lambda each: abs(each.line - cause.line), default=None)
            if not nearest:
                return replace(cause, path=outcome.path)
            return replace(cause, path=outcome.path, rule=nearest.rule, has_unsafe_fix=nearest.fix == "unsafe")
    return cause


def _notes(search: Search) -> list[str]:
    if not search.is_complete:
        return ["The search for causes did not finish, so there may be more. A larger --timeout gives it more time."]
    if search.eager.error:
        return [f"The rewritten code fails in PyNative mode too: {search.eager.error}"]
    if search.eager.differences:
        return ["The results differ in PyNative mode too, so the code has changed them, or they vary from run to run."]
    return []


def _timing(eager: Run, graph: Run) -> Timing:
    totals: Counter[int] = Counter()
    for network, (seconds, _) in zip(eager.networks, eager.seconds, strict=True):
        totals[network] += seconds  # type: ignore[assignment]
    calls = [call for call, network in enumerate(eager.networks) if network == totals.most_common(1)[0][0]]
    eager_step, graph_step = (
        min(run.seconds[call][0] - run.seconds[call][1] for call in calls) for run in (eager, graph)
    )
    compiling = sum(seconds for _, seconds in graph.seconds)
    return Timing(compiling, eager_step, graph_step, len(calls) < CALLS_FOR_TIMING)
