"""From a failure to the user's line, and to the finding that explains it."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath

from ..engine.batch import Task, plan
from ..engine.findings import Finding
from ..engine.passes import Outcome, with_consequences
from ..engine.registry import rules
from ..errors import MsfixError
from ..graph.scopes import Function, Module, Scope
from ..settings import Settings
from ..sources.store import Store
from .locating import Location, locate
from .reading import Failure, Place, marks

# A log does not name its version, so these are tried after the configured target, from new to old.
_OTHER_TARGETS = (("2.0", "lax"), ("1.9", "lax"), ("2.10", "strict"))
_MAX_ANALYSIS_BYTES = 20_000_000


@dataclass
class Diagnosis:
    failure: Failure
    # The innermost place in the user's code, and where it is here.
    place: Place | None = None
    location: Location | None = None
    # The place inside a library at which the compiler stopped.
    library: Place | None = None
    rule: str | None = None
    findings: list[Finding] = field(default_factory=list)
    # Whether only the place, and not the message, points to the findings.
    is_guess: bool = False
    # The files and settings under which the findings appear.
    task: Task | None = None

    def repair(self) -> list[Outcome]:
        """Apply the fix of the finding, and those that it makes necessary."""
        if not self.task:
            return []
        task = self.task
        wanted = [each for each in self.findings if each.fix == "safe" or task.files[each.path].unsafe]
        found = [each for outcome in task.run() for each in outcome.found]
        return [outcome for outcome in task.run(with_consequences(wanted, found)) if outcome.applied or outcome.error]


def diagnose(failure: Failure, files: dict[Path, Settings], contents: Mapping[Path, bytes] | None = None) -> Diagnosis:
    """`contents` are those of the files that ran, where they differ from the disk."""
    diagnosis, store, contents = Diagnosis(failure), Store(), contents or {}
    for path, content in contents.items():
        store.add(path, content)
    if not any(place.compiled and place.is_users for place in failure.places):
        failure.places += _from_analysis_file(failure, files)
    compiled = [place for place in failure.places if place.compiled and not place.is_framework]
    diagnosis.library = compiled[-1] if compiled and not compiled[-1].is_users else None
    diagnosis.place = next((place for place in reversed(failure.places) if place.is_users), None)
    diagnosis.location = diagnosis.place and locate(diagnosis.place, files, store)
    scope = _scope_at(diagnosis.location, store)
    is_compiled = bool(diagnosis.place and diagnosis.place.compiled)
    if scope or not is_compiled:
        for task, findings in _candidates(diagnosis, files, contents, scope if is_compiled else None):
            if findings:
                diagnosis.rule, diagnosis.findings, diagnosis.task = findings[0].rule, findings, task
                return diagnosis
    by_message = [
        name for name, rule in rules().items() if any(re.search(each, failure.message) for each in rule.messages[:1])
    ]
    diagnosis.rule = (
        "library-call" if diagnosis.library else by_message[0] if len(by_message) == 1 and not scope else None
    )
    return diagnosis


def _candidates(
    diagnosis: Diagnosis, files: dict[Path, Settings], contents: Mapping[Path, bytes], scope: Scope | None
) -> Iterator[tuple[Task, list[Finding]]]:
    """Findings that may explain the failure, the most convincing first."""
    failure, seen = diagnosis.failure, []
    for task in _attempts(files, scope):
        found = [each for outcome in replace(task, contents=contents).run() for each in outcome.found]
        seen.append((task, found))
        yield task, _nearest(diagnosis, [each for each in found if _explains(each.rule, failure)], scope)
    # The compiler names the use of a lambda or a layer, while the cause stands where it was made.
    for task, found in seen if not diagnosis.library else ():
        yield task, [each for each in found if _explains(each.rule, failure, 1) and not each.chain][:1]
    # A message that no rule knows may still come from a line that the configured target is known to fail on.
    diagnosis.is_guess = True
    for task, found in seen if failure.mode == "graph" and not diagnosis.library else ():
        if task.files.items() <= files.items():
            failing = [each for each in found if each.severity == "error" or rules()[each.rule].every_target]
            yield task, _nearest(diagnosis, failing, scope) if scope or len({each.path for each in found}) == 1 else []
    diagnosis.is_guess = False


def _from_analysis_file(failure: Failure, files: dict[Path, Settings]) -> list[Place]:
    """The marks in the analyze_fail file, if it is where the log says or in the same place under a folder here."""
    if not failure.analysis_file:
        return []
    named = PurePosixPath(failure.analysis_file.replace("\\", "/"))
    folders = dict.fromkeys(file.parent for file in files)
    for path in (Path(failure.analysis_file), *(folder.joinpath(*named.parts[-3:]) for folder in folders)):
        try:
            with path.open("rb") as file:
                text = file.read(_MAX_ANALYSIS_BYTES).decode(errors="replace")
        except (OSError, ValueError):
            continue
        # The file marks each node of the failing call stack with an arrow.
        return [found[0] for part in re.split(r"#-{8,}> *\d+", text)[1:] if (found := marks(part[:5000]))]
    return []


def _scope_at(location: Location | None, store: Store) -> Scope | None:
    try:
        return Module(store.source(location.path)).scope_at(location.line) if location and location.path else None
    except MsfixError:
        return None


def _attempts(files: dict[Path, Settings], scope: Scope | None) -> Iterator[Task]:
    """The settings to try. The last ones take the function that the log shows as graph code."""
    tasks = [task for task in plan(files, fix=False) if not scope or scope.module.path in task.files]
    is_function = isinstance(scope, Function) and not scope.is_generator
    for entries in [(), *([(f"{scope.module.name}.{scope.qualified_name}",)] if scope and is_function else [])]:
        for target in (None, *_OTHER_TARGETS):
            for task in tasks:
                changed = {each: replace(each, entries=each.entries + entries) for each in set(task.files.values())}
                if target:
                    changed = {
                        old: replace(new, target=target[0], syntax_level=target[1]) for old, new in changed.items()
                    }
                yield replace(task, files={path: changed[each] for path, each in task.files.items()})


def _explains(rule: str, failure: Failure, first: int | None = None) -> bool:
    return any(
        re.search(pattern, f"{failure.kind}: {failure.detail[:600]}") for pattern in rules()[rule].messages[:first]
    )


def _nearest(diagnosis: Diagnosis, findings: list[Finding], scope: Scope | None) -> list[Finding]:
    """Among the findings that fit the message, those that fit the place best."""
    if diagnosis.library:
        calls = [each for each in findings if each.rule == "library-call"]
        folder = set(PurePosixPath(diagnosis.library.path.removesuffix(".py")).parts[-3:])
        return [each for each in calls if folder & set(re.findall(r"\w+", each.message.split("`")[1]))] or calls
    findings = sorted(findings, key=lambda each: each.rule == "library-call")
    if not scope or not diagnosis.location:
        is_raised_here = diagnosis.place and diagnosis.place.function == "construct"
        here = [each for each in findings if diagnosis.location and (each.path, each.line) == diagnosis.location[:2]]
        return (here if is_raised_here else findings)[:1]
    line = diagnosis.location.line
    first, last = getattr(scope.node, "lineno", line), getattr(scope.node, "end_lineno", line)
    inside = [each for each in findings if each.path == scope.module.path and first <= each.line <= last]
    naming = [
        each
        for each in findings
        if f"`{scope.name}`" in each.message
        or any(link.path == scope.module.path and link.line == line for link in each.chain)
    ]
    return (sorted(inside, key=lambda each: abs(each.line - line)) or naming)[:1]
