"""Looking for the findings that may explain a log, in one group of files."""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

from ..analysis.control import end_position
from ..engine.batch import Task
from ..engine.checking import Case, Inspection
from ..engine.findings import Finding
from ..engine.registry import rules
from ..graph.scopes import Function, Scope, Site
from ..settings import Settings
from .feeding import statement_at
from .locating import Location
from .messages import Clue
from .places import Place
from .ties import Scene, Tie


class Lead(NamedTuple):
    look: Inspection
    case: Case
    tie: Tie
    distance: int
    # Whether the message names the very variable or attribute that the finding is about.
    is_named: bool
    # The files and settings under which it is found.
    task: Task

    @property
    def finding(self) -> Finding:
        return self.look.finding(self.case)

    def order(self) -> tuple[Tie, int]:
        return self.tie, self.distance


class Search:
    """`stack` holds the user's places in the compiler's call stack, and ends with that of `place`."""

    def __init__(self, task: Task, place: Place | None, stack: list[Location], library: Place | None) -> None:
        self._task = task
        self._load(stack)
        if place and place.compiled and self._stack and (entry := self._missed_entry(self._stack[-1].scope)):
            self._task = self._with(lambda settings: replace(settings, entries=(*settings.entries, entry)))
            self._load(stack)
        self.scene = Scene(self._graph, place, self._stack, library)
        self.settings = self._task.files[(stack and stack[-1].path) or next(iter(task.files))]

    def _load(self, stack: list[Location]) -> None:
        self._facts = self._task.session().facts()
        self._graph = self._facts.graph
        sites = [self._statement(location) for location in stack]
        self._stack = [site for site in sites if site] if sites and sites[-1] else []

    def _statement(self, location: Location) -> Site | None:
        module = self._graph.project.module(location.path) if location.path in self._task.files else None
        if not module:
            return None
        line = location.source_line
        scope = module.scope_at(line)
        around = [each for each in scope.statements if each.lineno <= line <= end_position(each)[0]]
        return statement_at(around[-1] if around else scope.node, scope) if around or scope.parent else None

    def _missed_entry(self, scope: Scope) -> str:
        """The name of a function that the log shows to be compiled, if reading the code did not."""
        is_missed = isinstance(scope, Function) and scope not in self._graph and not scope.is_generator
        return f"{scope.module.name}.{scope.qualified_name}" if is_missed else ""

    def _with(self, change: Callable[[Settings], Settings]) -> Task:
        changed = cache(change)
        return replace(self._task, files={path: changed(each) for path, each in self._task.files.items()})

    def leads(self, clues: list[Clue], tried: Settings, paths: Iterable[Path] | None = None) -> list[Lead]:
        """The findings of some patterns under the target and the syntax level of `tried`, the closest first."""
        task = self._with(lambda settings: replace(settings, target=tried.target, syntax_level=tried.syntax_level))
        others = tuple(rules().keys() - {clue.rule.name for clue in clues})
        narrowed = {each: replace(each, ignore=each.ignore + others) for each in set(task.files.values())}
        look = Inspection(self._facts, sorted(paths or self.scene.paths), lambda path: narrowed[task.files[path]])
        by_pattern = {clue.pattern: clue for clue in clues}
        leads = [
            Lead(look, case, self.scene.tie(case), self.scene.distance(case), bool(clue.name), task)
            for cases in look.cases.values()
            for case in cases
            if (clue := by_pattern.get(case.pattern)) and _mentions(case, clue.name)
        ]
        return sorted(leads, key=Lead.order)


def _mentions(case: Case, name: str) -> bool:
    return not name or name in re.findall(r"\w+", case.scope.module.source.segment(case.problem.node))
