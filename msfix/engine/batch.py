"""A run over many paths: collect the files, group them, and analyse the groups, in parallel where that pays."""

import gc
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from ..errors import MsfixError
from ..graph.imports import Importer
from ..settings import Settings
from ..sources.store import Store
from ..sources.walk import files_under
from .configuration import Configurations
from .passes import Analysis, Chooser, Outcome, by_settings

# Starting a process costs about as much as analysing this much source.
PARALLEL_FROM_BYTES = 1_000_000
# Small groups are analysed together, up to about this much source.
TASK_BYTES = 300_000
# About 400 MB of earlier tasks' syntax trees.
COLLECT_FROM_OBJECTS = 3_000_000


def collect(paths: Iterable[Path], configurations: Configurations) -> tuple[dict[Path, Settings], list[Outcome]]:
    """The files to analyse, each once and with its settings, and an outcome for each path that is of no use."""
    files: dict[Path, Settings] = {}
    unusable: list[Outcome] = []
    seen: set[str] = set()

    def on_error(error: OSError) -> None:
        unusable.append(Outcome(Path(error.filename), error=f"cannot be read: {error.strerror}"))

    for path in (Path(os.path.abspath(each)) for each in paths):
        if not os.path.isdir(path) and not os.path.isfile(path):
            unusable.append(
                Outcome(path, error="is not a regular file" if os.path.exists(path) else "no such file or folder")
            )
            continue
        for file in files_under(path, on_error) if path.is_dir() else [path]:
            configuration = configurations.of(file.parent)
            if not configuration.excludes(file) and (real := os.path.realpath(file)) not in seen:
                seen.add(real)
                files[file] = configuration.settings
    return files, unusable


@dataclass(frozen=True)
class Task:
    """Files that are analysed in one go."""

    files: dict[Path, Settings]
    fix: bool
    # Parse the files without graph code too, so that their syntax errors are reported.
    parse: frozenset[Path]
    # The contents that do not come from the disk.
    contents: Mapping[Path, bytes] = field(default_factory=dict)

    def run(self, choose: Chooser | None = None) -> list[Outcome]:
        store, failed = Store(), {}
        for path in self.files:
            try:
                if path in self.contents:
                    store.add(path, self.contents[path])
                source = store.source(path)
                if path in self.parse:
                    source.parse()
            except MsfixError as error:
                failed[path] = Outcome(path, error=str(error))
        settings_of = self.files.__getitem__
        analysis = Analysis(store, (path for path in self.files if path not in failed), settings_of)
        try:
            return [*failed.values(), *analysis.run(choose or (by_settings(settings_of) if self.fix else None))]
        except RecursionError:
            cause = "cannot be analysed: it or a file that it imports is nested too deeply"
            return [*failed.values(), *(Outcome(path, error=cause) for path in analysis.given)]


def _run_task(task: Task) -> list[Outcome]:
    # Syntax trees are many small objects that all stay alive, so collecting during a task only costs time.
    gc.disable()
    if gc.get_count()[0] > COLLECT_FROM_OBJECTS:
        gc.collect()
    return task.run()


def plan(files: dict[Path, Settings], fix: bool, named: Iterable[Path] = ()) -> list[Task]:
    """Tasks that share no imports, so that memory holds one task's syntax trees at a time."""
    sizes: dict[Path, int] = {}

    def texts() -> Iterator[tuple[Path, str]]:
        for path in files:
            text = ""
            with suppress(MsfixError):
                text = Store().source(path).text if len(files) > 1 else ""
            sizes[path] = len(text)
            yield path, text

    batches: list[list[Path]] = []
    size = TASK_BYTES
    for group in Importer().groups(texts()):
        group_size = sum(sizes[path] for path in group)
        if size + group_size > TASK_BYTES or not batches:
            batches.append([])
            size = 0
        batches[-1] += group
        size += group_size
    parse = frozenset(Path(os.path.abspath(path)) for path in named)
    return [Task({path: files[path] for path in batch}, fix, parse.intersection(batch)) for batch in batches]


def run_tasks(tasks: list[Task], jobs: int | None, on_progress: Callable[[int], None]) -> list[Outcome]:
    """All outcomes, sorted by path. `on_progress` is told of each number of files done."""
    outcomes: list[Outcome] = []
    for done in _results(tasks, jobs):
        outcomes += done
        on_progress(len(done))
    return sorted(outcomes, key=lambda outcome: outcome.path)


def _results(tasks: list[Task], jobs: int | None) -> Iterator[list[Outcome]]:
    if jobs is None and len(tasks) > 1:
        is_large = sum(os.path.getsize(path) for task in tasks for path in task.files) > PARALLEL_FROM_BYTES
        jobs = min(os.cpu_count() or 1, 8) if is_large else 1
    workers = min(jobs or 1, len(tasks))
    if workers <= 1:
        yield from map(_run_task, tasks)
        return
    from concurrent.futures import ProcessPoolExecutor

    with ProcessPoolExecutor(workers) as pool:
        yield from pool.map(_run_task, sorted(tasks, key=lambda task: -len(task.files)))
