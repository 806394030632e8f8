"""Chooses the statements to try, and narrows each departure down to its line.

A function that agrees in both modes clears all that it calls. In one that departs, the search finds the first statement
that does, looks into that statement's blocks and calls, and goes on behind it with the eager values.
"""

from __future__ import annotations

from typing import Callable, NamedTuple, Sequence

from ..job import Job
from ..ownership import Ownership
from ..source import Statement
from .journal import Journal
from .part import Part
from .tracer import Call
from .trial import Departure, Trial


class Block:
    """The statements of a block that ran. They are addressed by their indices, and a `stop` is never included."""

    def __init__(self, call: Call, statements: Sequence[Statement]) -> None:
        self.call, self._all = call, list(statements)
        self.ran = [statement for statement in statements if call.samples[statement]]
        self.has_wrong_value = False

    def part(self, start: int, stop: int, omitted: Sequence[Statement]) -> Part:
        first, last = self._all.index(self.ran[start]), self._all.index(self.ran[stop - 1])
        return Part(self.call, self._all[first : last + 1], self._all[last + 1 :], omitted)

    def never_run(self, index: int) -> list[Statement]:
        """What the compiler reads with a statement but did not run: other branches, or what follows a return."""
        read = self._all[self._all.index(self.ran[index]) :] if index == len(self.ran) - 1 else [self.ran[index]]
        return [each for statement in read for each in statement.walk() if not self.call.samples[each]]


class Found(NamedTuple):
    """The statements from `start` to `last` depart, and do not without the last."""

    start: int
    last: int
    departure: Departure


class Search:
    def __init__(self, job: Job, ownership: Ownership) -> None:
        self._job, self._ownership = job, ownership
        self._journal = Journal(job.journal, job.trial_seconds)
        # Whether a cause was found in a call. One that is still being searched counts as free of them.
        self._has_cause: dict[Call, bool] = {}
        self._numbers: dict[Call, int] = {}

    def run(self, roots: dict[Call, str], blames_whole: bool) -> None:
        found = [self._search_call(call) for call in roots]
        if roots and blames_whole and not any(found):
            call, network = next(iter(roots.items()))
            parts = ", ".join(dict.fromkeys(each.function.name for each in roots))
            message = f"every part works alone, and the whole does not: the smallest group that fails is {network}"
            self._note(call, call.function.path, call.function.line, Departure("whole", message, f"Its parts: {parts}"))

    def _search_call(self, call: Call) -> bool:
        if call not in self._has_cause:
            self._has_cause[call], self._numbers[call] = False, len(self._numbers)
            self._has_cause[call] = self._search_block(Block(call, call.function.body))
        return self._has_cause[call]

    def _search_block(self, block: Block) -> bool:
        """A statement that cannot be replayed, or that is known to depart, is only looked into."""
        call, start, found = block.call, 0, []
        for index, statement in enumerate(block.ran):
            if statement in call.differentiating or any(map(self._has_cause.get, call.calls_in(statement))):
                found += [self._search_range(block, start, index), self._search_inside(call, statement)]
                start = index + 1
        return any([*found, self._search_range(block, start, len(block.ran))])

    def _search_range(self, block: Block, start: int, stop: int) -> bool:
        found = self._first_departure(block, start, stop) if start < stop else None
        if found:
            self._note_lead(block, found)
            self._search_range(block, start, found.last)  # The stages after the one that departed may depart earlier.
            if not self._search_inside(block.call, block.ran[found.last]):
                self._blame(block, found)
            self._search_range(block, found.last + 1, stop)
        return bool(found)

    def _search_inside(self, call: Call, statement: Statement) -> bool:
        in_calls = [self._search_call(callee) for callee in call.callees[statement]]
        return any([*in_calls, *[self._search_block(Block(call, block)) for block in statement.blocks]])

    def _first_departure(self, block: Block, start: int, stop: int) -> Found | None:
        for stage in self._job.stages:
            departure = self._try(block, start, stop, stage)
            if departure:
                # A lost write makes each read of a later step wrong as well, which would only distract.
                block.has_wrong_value |= departure.is_wrong_value and not departure.is_in_later_step
                return self._narrow(block, Found(start, stop - 1, departure))
        return None

    def _narrow(self, block: Block, found: Found) -> Found:
        """Bisect. Where the compiler names a line, the statements before and up to that one are tried first."""
        low = found.start
        while low < found.last:
            named = [index for index in range(low, found.last + 1) if _names(found.departure, block, index)]
            middle = min(named[0], found.last - 1) if named else (low + found.last) // 2
            departure = self._try(block, found.start, middle + 1, found.departure.stage)
            if departure and departure.is_in_later_step <= found.departure.is_in_later_step:
                found = found._replace(last=middle, departure=departure)
            else:
                low = middle + 1
        return found

    def _blame(self, block: Block, found: Found) -> None:
        """Note a statement in which nothing departs alone, or the smallest group of statements that ends with it."""
        call, departure, stop = block.call, found.departure, found.last + 1
        first = _last_that(found.start, stop, lambda start: bool(self._try(block, start, stop, found.departure.stage)))
        statement = block.ran[found.last]
        if first == found.last:
            line = self._line_never_run(block, found)
            place = (call.function.path, line) if line else self._place(call, statement, departure)
            self._note(call, *place, departure, statement)
            return
        # A wrong value shows where it is made. A failure or a lost gradient comes from a value that was made earlier.
        line = statement.first if departure.is_wrong_value else block.ran[first].first
        group = block.ran[first].first, statement.last
        self._note(call, call.function.path, line, departure, statement, group)

    def _line_never_run(self, block: Block, found: Found) -> int:
        """The first statement that did not run and without which the rest works, or 0."""
        unused = block.never_run(found.last)

        def works_with(count: int) -> bool:
            return not self._try(block, found.last, found.last + 1, found.departure.stage, unused[count:])

        return unused[_last_that(0, len(unused), works_with)].first if unused and works_with(0) else 0

    def _place(self, call: Call, statement: Statement, departure: Departure) -> tuple[str, int]:
        """The compiler's innermost line, if it is in this function or in code of the user's that was not tried."""
        tried = [each.function for each in self._has_cause]
        for path, line in reversed(departure.places):
            is_tried = any(function.path == path and function.around(line) for function in tried)
            is_here = path == call.function.path and line >= statement.first and call.function.around(line)
            if is_here or (not is_tried and self._ownership.owns_file(path)):
                return path, line
        return call.function.path, statement.first

    def _try(
        self, block: Block, start: int, stop: int, stage: str, omitted: Sequence[Statement] = ()
    ) -> Departure | None:
        function = block.call.function
        lines = f"{block.ran[start].first}-{block.ran[stop - 1].last} without {len(omitted)}"
        key = f"{self._numbers[block.call]} {function.name} {lines} {stage}"

        def run(before_compiling: Callable[[], None]) -> Departure | None:
            trial = Trial(block.part(start, stop, omitted), function.path, self._job.tolerance)
            return trial.run(stage, before_compiling, self._journal.errors)

        departure = self._journal.result(key, stage, run)
        return None if departure and departure.is_in_later_step and block.has_wrong_value else departure

    def _note_lead(self, block: Block, found: Found) -> None:
        """The line to name if the time runs out before a cause is found."""
        function, departure = block.call.function, found.departure
        message = f"in {function.name}, {departure.message}, here or in what this statement runs"
        lead = {"path": function.path, "line": block.ran[found.last].first, "message": message}
        self._journal.note(
            lead={**lead, "detail": departure.detail, "group": (), "stage": departure.stage, "sorts": {}}
        )

    def _note(
        self,
        call: Call,
        path: str,
        line: int,
        departure: Departure,
        at: Statement | None = None,
        group: tuple[int, ...] = (),
    ) -> None:
        is_inside = path == call.function.path and (line == call.function.line or call.function.around(line))
        where = f"in {call.function.name}" if is_inside else f"in code that {call.function.name} calls"
        cause = {"path": path, "line": line, "message": f"{where}, {departure.message}", "detail": departure.detail}
        sorts = call.samples[at][0].sorts if at and is_inside else {}
        self._journal.note(cause={**cause, "group": group, "stage": departure.stage, "sorts": sorts})


def _names(departure: Departure, block: Block, index: int) -> bool:
    return any(path == block.call.function.path and block.ran[index].holds(line) for path, line in departure.places)


def _last_that(start: int, stop: int, holds: Callable[[int], bool]) -> int:
    """The last index for which something holds that holds for `start`. That is most often the very last one."""
    if start == stop - 1 or holds(stop - 1):
        return stop - 1
    stop -= 1
    while start < stop - 1:
        middle = (start + stop) // 2
        start, stop = (middle, stop) if holds(middle) else (start, middle)
    return start
