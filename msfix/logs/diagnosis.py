"""From a failure to the user's line, and to the finding that explains it.

The message decides the rule, and the place decides the finding. A finding that has only one of the two is a suspect.
"""

import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath

from ..compilers import Compiler
from ..engine.batch import Task, plan
from ..engine.findings import Finding
from ..engine.passes import Outcome, with_consequences
from ..settings import Settings
from ..sources.store import Store
from .locating import Location, Locator
from .messages import Clue, clues, every_pattern, interpreted, likeliest_rules
from .places import Place, marks
from .reading import Failure
from .searching import Lead, Search
from .ties import Tie
from .versions import settings_to_try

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
    # The rules that can give this message.
    possible_rules: list[str] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    # Whether the findings are only suspects.
    is_guess: bool = False
    # The files and settings under which the findings appear.
    task: Task | None = None

    def repair(self) -> list[Outcome]:
        """Apply the fix of the cause, and those that it makes necessary. A suspect is left alone."""
        if not self.task or self.is_guess:
            return []
        task = replace(self.task, context=frozenset(self.task.files) - {each.path for each in self.findings})
        wanted = [each for each in self.findings if each.fix == "safe" or task.files[each.path].unsafe]
        found = [each for outcome in task.run() for each in outcome.found]
        return [outcome for outcome in task.run(with_consequences(wanted, found)) if outcome.applied or outcome.error]


def diagnose(failure: Failure, files: dict[Path, Settings], contents: Mapping[Path, bytes] | None = None) -> Diagnosis:
    """`contents` are those of the files that ran, where they differ from the disk."""
    store, contents = Store(), contents or {}
    for path, content in contents.items():
        store.add(path, content)
    if not any(place.compiled and place.is_users for place in failure.places):
        failure = replace(failure, places=_from_analysis_file(failure, files))
    locator = Locator(failure.places, files, store)
    own = [place for place in failure.places if locator.is_users(place)]
    compiled = [place for place in failure.places if place.compiled and not place.is_framework]
    found = clues(failure.text, failure.versions | Compiler.STRICT)
    diagnosis = Diagnosis(failure, possible_rules=likeliest_rules(found))
    diagnosis.library = compiled[-1] if compiled and compiled[-1] not in own else None
    if own:
        diagnosis.place, diagnosis.location = own[-1], locator.locate(own[-1])

    here = diagnosis.location.path if diagnosis.location else None
    stack = [locator.locate(place) for place in dict.fromkeys(own[:-1]) if place.compiled] if here else []
    stack += [diagnosis.location] if here and diagnosis.location else []
    tasks = [replace(task, contents=contents) for task in plan(files, fix=False) if not here or here in task.files]
    searches = [Search(task, diagnosis.place, stack, diagnosis.library) for task in tasks]
    _conclude(diagnosis, searches, found)
    # Where the code is at hand and has no such finding, the message alone is no evidence.
    if not diagnosis.findings and not here:
        diagnosis.rule = _only(["library-call"] if diagnosis.library else diagnosis.possible_rules)
    return diagnosis


def _conclude(diagnosis: Diagnosis, searches: list[Search], found: list[Clue]) -> None:
    """Take the first cause that any way of searching shows, or else the first suspects."""
    for leads, fits_message in _leads(diagnosis, searches, found):
        closest = [lead for lead in leads if lead.tie == leads[0].tie]
        is_cause = fits_message and _is_cause(diagnosis, closest)
        if is_cause or not diagnosis.findings:
            closest = closest[:1] if is_cause else closest
            diagnosis.findings = [lead.finding for lead in closest]
            diagnosis.task, diagnosis.is_guess = closest[0].task, not is_cause
            diagnosis.rule = _only([each.rule for each in diagnosis.findings]) if fits_message else None
        if is_cause:
            return


def _leads(diagnosis: Diagnosis, searches: list[Search], found: list[Clue]) -> Iterator[tuple[list[Lead], bool]]:
    """Lists of findings, the closest first, and whether the message points to them."""
    failure, place = diagnosis.failure, diagnosis.place
    if not searches:
        return
    configured = searches[0].settings
    attempts = list(settings_to_try(configured, failure.versions, failure.is_strict))
    # Where the compiler names the user's line, a finding that has nothing to do with it is not even a suspect.
    is_placed = bool(place and place.compiled) or bool(diagnosis.library)
    for settings in attempts if found else ():
        leads = sorted((lead for search in searches for lead in search.leads(found, settings)), key=Lead.order)
        if leads := [lead for lead in leads if lead.tie < Tie.NONE or lead.is_named or not is_placed]:
            yield leads, True
    if not (place and place.compiled and diagnosis.location and diagnosis.location.path):
        return
    if upstream := interpreted(failure.text):
        leads = searches[0].leads(upstream, replace(attempts[0], syntax_level="strict"))
        if leads := [lead for lead in leads if searches[0].scene.is_fed_by(lead.case)]:
            yield [lead._replace(tie=Tie.FEEDS) for lead in leads], True
    leads = searches[0].leads(every_pattern(), attempts[0], [diagnosis.location.path])
    if leads := [lead for lead in leads if lead.tie <= Tie.STATEMENT]:
        yield leads, False


def _is_cause(diagnosis: Diagnosis, closest: list[Lead]) -> bool:
    """Whether the place leaves no doubt, among findings that fit the message and are tied to it equally well."""
    tie, place = closest[0].tie, diagnosis.place
    if diagnosis.location and diagnosis.location.is_guess:
        return False
    if tie <= Tie.STATEMENT:
        return len({lead.finding.rule for lead in closest}) == 1
    # The compiler's own stack would have gone on to a finding that lies deeper.
    loosest = Tie.FEEDS if place and place.compiled and not closest[0].is_named else Tie.REACHED
    return tie <= loosest and len({(lead.finding.path, lead.finding.line) for lead in closest}) == 1


def _only(rules: list[str]) -> str | None:
    return rules[0] if len(set(rules)) == 1 else None


def _from_analysis_file(failure: Failure, files: dict[Path, Settings]) -> list[Place]:
    """The log's places with the marks of its analyze_fail file, if that is where it says or under a folder here."""
    named = PurePosixPath(failure.analysis_file.replace("\\", "/"))
    folders = dict.fromkeys(file.parent for file in files)
    paths = [Path(failure.analysis_file), *(folder.joinpath(*named.parts[-3:]) for folder in folders)]
    for path in filter(os.path.isfile, paths if failure.analysis_file else ()):
        try:
            with path.open("rb") as file:
                text = file.read(_MAX_ANALYSIS_BYTES).decode(errors="replace")
        except OSError:
            continue
        # The file marks each node of the failing call stack with an arrow.
        stack = [found[-1] for part in re.split(r"#-{8,}> *\d+", text)[1:] if (found := marks(part[:5000]))]
        frames = [place for place in failure.places if not place.compiled]
        return frames + stack + [place for place in failure.places if place.compiled]
    return failure.places
