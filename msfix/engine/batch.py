"""A run over many paths: group the files, and analyse the groups, in parallel where that pays."""

import gc
import os
from collections.abc import Generator, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from ..errors import MsfixError
from ..graph.groups import Groups, Imports, imports_of
from ..graph.imports import Importer
from ..settings import Settings
from ..sources.store import Store
from ..sources.walk import absolute
from .configuration import Configurations
from .findings import Finding
from .passes import Chooser, Observed, Outcome, Session, by_settings
from .selection import select

# Starting a process costs about as much as analysing this much source.
PARALLEL_FROM_BYTES = 1_000_000
# Small tasks go to a worker together, up to about this much source.
BATCH_BYTES = 300_000
# About 50 MB of the cycles that earlier tasks have left.
COLLECT_FROM_OBJECTS = 500_000


@dataclass
class Results:
    """What became of some files, and what the user should know besides."""

    outcomes: list[Outcome] = field(default_factory=list)
    # The findings in other files, which the graph code of these reaches.
    outside: list[Finding] = field(default_factory=list)
    skipped_cells: dict[Path, tuple[int, ...]] = field(default_factory=dict)
    # The names in `Settings.entries` that stand for a function.
    entries: set[str] = field(default_factory=set)

    def add(self, other: "Results") -> None:
        self.outcomes += other.outcomes
        self.outside += other.outside
        self.skipped_cells |= other.skipped_cells
        self.entries |= other.entries


class _Start(NamedTuple):
    session: Session
    # The session looks its files' settings up here, so that more can be added.
    settings: dict[Path, Settings]
    errors: dict[Path, str]


@dataclass(frozen=True)
class Task:
    """A group of files, which are analysed together."""

    files: dict[Path, Settings]
    fix: bool
    # Parse the files without graph code too, so that their syntax errors are reported.
    parse: frozenset[Path] = frozenset()
    # The contents that do not come from the disk.
    contents: Mapping[Path, bytes] = field(default_factory=dict)
    # Those of the files that are only read, for their entry points and their calls.
    context: frozenset[Path] = frozenset()
    # The characters of source in all the files.
    size: int = 0
    observed: Observed | None = None
    importer: Importer = field(default_factory=Importer)
    # What `started` has done already. Such a task stays in its process.
    start: "_Start | None" = None

    @property
    def reported(self) -> list[Path]:
        return [path for path in self.files if path not in self.context]

    def run(self, choose: Chooser | None = None) -> list[Outcome]:
        return self.results(choose).outcomes

    def results(self, choose: Chooser | None = None, configurations: Configurations | None = None) -> Results:
        """With `configurations`, the files beyond this task that its graph code reaches are checked too."""
        session, settings, errors = self.start or self._start()
        session.observe(self.observed or Observed())
        store = session.store
        results = Results([Outcome(path, error=errors[path]) for path in self.reported if path in errors])
        paths = [path for path in self.reported if path not in errors]
        results.skipped_cells = {path: cells for path in paths if (cells := store.documents[path].skipped_cells)}
        try:
            outcomes = session.run(choose or (by_settings(settings.__getitem__) if self.fix else None), paths)
            results.entries = {name for name, found in session.graph().entries.requested.items() if found}
            if configurations and store.current.keys() - set(paths):
                outside = _reached(session, paths, configurations)
                settings |= outside
                others = session.run(None, outside) if outside else []
                results.outside = [finding for other in others for finding in other.found]
        except RecursionError:
            cause = "cannot be analysed: it or a file that it imports is nested too deeply"
            outcomes = [Outcome(path, error=cause) for path in paths]
        results.outcomes += outcomes
        return results

    def finish(self, configurations: Configurations) -> Results:
        """The results, with the memory given back for the next task."""
        start = self._start()
        results = replace(self, start=start).results(None, configurations)
        start.session.close()
        return results

    def session(self) -> Session:
        """One over the files that can be read."""
        return self._start().session

    def started(self) -> "Task":
        """This task with its files parsed and its names resolved, which no observation changes."""
        gc.disable()
        start = self._start()
        with suppress(RecursionError):  # `results` meets it again, and reports it.
            start.session.graph()
        return replace(self, start=start)

    def _start(self) -> _Start:
        store, settings, errors = Store(), dict(self.files), {}
        for path in self.files:
            try:
                if path in self.contents:
                    store.add(path, self.contents[path])
                source = store.source(path)
                if path in self.parse:
                    source.parse()
            except MsfixError as error:
                errors[path] = str(error)
        readable = (path for path in self.files if path not in errors)
        return _Start(Session(store, readable, settings.__getitem__, self.importer), settings, errors)


def _reached(session: Session, paths: list[Path], configurations: Configurations) -> dict[Path, Settings]:
    """The other files that hold graph code of `paths`, unless their configuration excludes them."""
    graph, reported = session.graph(), set(paths)
    starts = (function for function in graph.references if function.module.path in reported)
    reached = {function.module.path for function in graph.downstream(starts)}
    return select(sorted(reached.difference(paths)), configurations).files


def _run_batch(configurations: Configurations, tasks: list[Task]) -> Results:
    results = Results()
    # Syntax trees are many small objects that all stay alive, so collecting during a task only costs time.
    gc.disable()
    for task in tasks:
        if gc.get_count()[0] > COLLECT_FROM_OBJECTS:
            gc.collect()
        results.add(task.finish(configurations))
    return results


def plan(
    files: dict[Path, Settings], fix: bool, named: Iterable[Path] = (), context: Iterable[Path] = ()
) -> list[Task]:
    """Tasks that share no imports, so that memory holds one task's syntax trees at a time."""
    sizes: dict[Path, int] = {}

    def imports() -> Iterator[tuple[Path, Imports]]:
        for path in files:
            text = ""
            with suppress(MsfixError):
                text = Store().source(path).text if len(files) > 1 else ""
            sizes[path] = len(text)
            yield path, imports_of(text)

    groups, importer = Groups(Importer(), imports()), Importer()
    parse, only_read = frozenset(map(absolute, named)), frozenset(context)
    return [
        Task(
            {path: files[path] for path in group},
            fix,
            parse.intersection(group),
            context=only_read.intersection(group),
            size=sum(sizes[path] for path in group),
            importer=importer,
        )
        for group in groups
        if not only_read.issuperset(group)
    ]


def _batches(tasks: list[Task]) -> list[list[Task]]:
    """The largest first, so that no worker is left alone with one at the end."""
    batches: list[list[Task]] = []
    size = 0
    for task in sorted(tasks, key=lambda task: -task.size):
        if size + task.size > BATCH_BYTES or not batches:
            batches.append([])
            size = 0
        batches[-1].append(task)
        size += task.size
    return batches


def run_tasks(tasks: list[Task], configurations: Configurations, jobs: int | None) -> Generator[Results, None, None]:
    """The results of the tasks, in no particular order."""
    yield from (task.results(None, configurations) for task in tasks if task.start)
    tasks = [task for task in tasks if not task.start]
    if jobs is None:
        jobs = min(os.cpu_count() or 1, 8) if sum(task.size for task in tasks) > PARALLEL_FROM_BYTES else 1
    batches = _batches(tasks)
    work, workers = partial(_run_batch, configurations), min(jobs, len(batches))
    if workers <= 1:
        # What comes last need never be freed.
        yield from map(work, reversed(batches))
        return
    from .workers import in_parallel

    cause = "not checked, because its worker process died or was killed. If memory ran out, try --jobs 1"
    for batch, results in in_parallel(work, batches, workers):
        yield results or Results([Outcome(path, error=cause) for task in batch for path in task.reported])
