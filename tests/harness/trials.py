"""A fixture on one compiler: what msfix says of it, and the runs that show whether that is true."""

from collections import defaultdict
from functools import cache, cached_property

import msfix

from .compilers import NEWEST, OLDEST, fault, run

# Some originals compile without end, so one that msfix reports gets little time.
REPORTED_SECONDS, SECONDS = 12, 120


class Trial:
    def __init__(self, target, fixture):
        self.target, self.fixture = target, fixture

    def _fixed(self, *ignored):
        # Widening is meant to change the dtype, so it is tried only on its own fixtures.
        ignore = sorted({"int32-overflow"} - {self.fixture.rule} | set(ignored))
        return self.fixture.fixed(unsafe=True, ignore=ignore, **self.target.options)

    @cached_property
    def result(self):
        return self._fixed()

    @cached_property
    def original(self):
        """The fixture with the other rules' fixes applied, so that no failure of theirs stands in for its own."""
        if all(finding.rule == self.fixture.rule for finding in self.result.fixed):
            return self.fixture.source
        return self._fixed(self.fixture.rule).source

    @cached_property
    def findings(self):
        return msfix.check(self.original, self.fixture.path, **self.target.options)

    @property
    def errors(self):
        return [finding for finding in self.findings if finding.severity == "error"]

    @property
    def is_reported(self):
        return any(finding.rule == self.fixture.rule for finding in self.findings)

    @cached_property
    def runs(self):
        """Map a name to (compiler, job), for each run that can prove msfix wrong."""
        runs = {"reference": (NEWEST, (self.fixture.source, "reference", SECONDS))}
        # A warning is right whether or not the program fails. The newest compiler runs it for the log.
        if self.errors or not self.is_reported or self.target == NEWEST:
            is_hopeless = self.findings and self.target.version in ("1.9", "2.0")
            runs["before"] = self.target, (self.original, "graph", REPORTED_SECONDS if is_hopeless else SECONDS)
        if self.result.fixed:
            # Most targets get the same text, and PyNative mode differs little between the versions.
            runs["eager"] = OLDEST if self.target == OLDEST else NEWEST, (self.result.source, "pynative", SECONDS)
            if not any(finding.severity == "error" for finding in self.result.remaining):
                runs["after"] = self.target, (self.result.source, "graph", SECONDS)
        return runs

    def answer(self, name):
        compiler, job = self.runs[name]
        return run(compiler, [job])[job]

    def fault(self, name):
        """How a run departs from the reference, or None."""
        return fault(self.answer(name), self.answer("reference"))


trial_of = cache(Trial)


def run_together(trials):
    """Make the runs of many trials, starting each compiler once."""
    jobs = defaultdict(list)
    for trial in trials:
        for compiler, job in trial.runs.values():
            jobs[compiler].append(job)
    for compiler, batch in jobs.items():
        run(compiler, batch)
