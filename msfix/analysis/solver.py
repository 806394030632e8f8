"""Answers to questions that depend on each other, worked out on demand by a worklist."""

import heapq
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from itertools import islice
from typing import Generic, TypeVar

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")
Order = tuple[str, int, int, str]
# How many questions may wait on Python's stack. One that is answered there spares its asker a second attempt.
MAX_NESTING = 6


@dataclass
class _Visit(Generic[K]):
    key: K
    waits_for: list[K]
    # The earliest open question that this one leads back to, by its place among the open ones.
    earliest: int


class Solver(Generic[K, V]):
    """`compute` answers one question, and calls `get` for the others that it needs.

    A question that cannot be answered at once gives `nothing`, and the asker is computed again after it, so Python's
    stack stays small. Questions that need each other (Tarjan's components) start from `nothing` together, and are
    computed in `order` until none grows. Only finished answers are kept, so neither an exception nor the order of the
    queries leaves a trace.
    """

    def __init__(
        self, compute: Callable[[K], V], nothing: V, join: Callable[[V, V], V], order: Callable[[K], Order]
    ) -> None:
        self._compute = compute
        self._nothing = nothing
        self._join = join
        self._order = order
        self._answers: dict[K, V] = {}
        # While `compute` runs: the answers so far within one component, and the open questions that it has asked.
        self._so_far: dict[K, V] = {}
        self._asked: list[K] | None = None
        self._nesting = 0
        # The open questions that have had their first attempt, each with those that it waits for.
        self._tried: dict[K, list[K]] = {}

    def get(self, key: K) -> V:
        if key in self._answers:
            return self._answers[key]
        if self._asked is None:
            try:
                self._solve(key)
            finally:
                self._tried.clear()
        elif key in self._tried or self._nesting >= MAX_NESTING or self._try(key):
            self._asked.append(key)
            return self._so_far.get(key, self._nothing)
        return self._answers[key]

    def _try(self, key: K) -> list[K]:
        """Make the first attempt at a question, and give the open ones that keep it from being answered."""
        if key not in self._tried:
            self._tried[key] = []
            answer, self._tried[key] = self._attempt(key, {})
            if not self._tried[key]:
                self._answers[key] = answer
        return self._tried[key]

    def _attempt(self, key: K, so_far: dict[K, V]) -> tuple[V, list[K]]:
        asked: list[K] = []
        before = self._so_far, self._asked, self._nesting
        self._so_far, self._asked, self._nesting = so_far, asked, self._nesting + 1
        try:
            return self._compute(key), asked
        finally:
            self._so_far, self._asked, self._nesting = before

    def _solve(self, root: K) -> None:
        # Dicts keep their order, so this is also the stack of open questions.
        places: dict[K, int] = {}
        visits: list[_Visit[K]] = []

        def enter(key: K) -> None:
            if asked := self._try(key):
                places[key] = len(places)
                visits.append(_Visit(key, asked, places[key]))

        enter(root)
        while visits:
            visit = visits[-1]
            if visit.waits_for:
                needed = visit.waits_for.pop()
                if needed in places:
                    visit.earliest = min(visit.earliest, places[needed])
                elif needed not in self._answers:
                    enter(needed)
            elif visit.earliest < places[visit.key]:
                visits.pop()
                visits[-1].earliest = min(visits[-1].earliest, visit.earliest)
            else:
                component = list(islice(reversed(places), len(places) - visit.earliest))
                visit.waits_for = self._settle(component)
                if not visit.waits_for:
                    visits.pop()
                    for _ in component:
                        places.popitem()

    def _settle(self, component: list[K]) -> list[K]:
        """Answer questions that need each other. If that raises further ones, give those instead."""
        members = sorted(component, key=self._order) if len(component) > 1 else component
        so_far = dict.fromkeys(members, self._nothing)
        askers: dict[K, set[int]] = {key: set() for key in members}
        further: dict[K, None] = {}
        heap = list(range(len(members)))
        queued = set(heap)
        while heap:
            number = heapq.heappop(heap)
            queued.remove(number)
            key = members[number]
            answer, asked = self._attempt(key, so_far)
            for needed in asked:
                if needed in askers:
                    askers[needed].add(number)
                else:
                    further[needed] = None
            answer = self._join(so_far[key], answer)
            if answer != so_far[key]:
                so_far[key] = answer
                for asker in askers[key] - queued:
                    heapq.heappush(heap, asker)
                    queued.add(asker)
        if not further:
            self._answers.update(so_far)
        return list(further)
