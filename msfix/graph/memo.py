"""Remembered answers that do not depend on the order of the questions, and that are dropped when their input changes.

A question may lead back to itself, as `x = x.next` does. It then sees its own answer so far, which starts as an empty
list, and whatever read that is worked out again until nothing changes. A long chain of questions is cut and resumed in
the same way, so there is no limit on depth.
"""

from collections import deque
from collections.abc import Callable, Hashable, Iterable
from functools import wraps
from typing import Any, Protocol, TypeVar, cast

# How many questions may wait on Python's stack.
MAX_NESTING = 30
# An answer that still changes after this many revisions swings between two values, and is left as it is.
MAX_REVISIONS = 1000

F = TypeVar("F", bound=Callable[..., Any])


class _Answer:
    __slots__ = ("is_active", "is_queued", "is_stale", "owner", "question", "readers", "revisions", "value")

    def __init__(self, owner: object, question: tuple[Any, ...]) -> None:
        self.owner = owner
        self.question = question
        self.value: Any = []
        # One may be listed twice. A set would take four times the room.
        self.readers: list[_Answer] = []
        self.revisions = 0
        self.is_active = self.is_queued = self.is_stale = False


class Memo:
    """The answers of the `remembered` methods of one project, each with the answers that were made from it."""

    def __init__(self) -> None:
        self.answers: dict[tuple[Any, ...], _Answer] = {}
        self.active: list[_Answer] = []
        # What the innermost new question still has to work out: other new ones first, and then revisions in turn.
        # So an answer that gathers a thousand others is revised once they are all there, and not a thousand times.
        self._queue: deque[_Answer] = deque()
        # For each module, the answers to questions about its scopes.
        self._about: dict[object, list[_Answer]] = {}
        self._dropped = 0

    def add(self, owner: object, question: tuple[Any, ...]) -> _Answer:
        answer = self.answers[question] = _Answer(owner, question)
        if len(question) > 1 and (module := getattr(question[1], "module", None)):
            self._about.setdefault(module, []).append(answer)
        if len(self.active) >= MAX_NESTING:
            answer.is_queued = True
            self._queue.appendleft(answer)
            return answer
        outer, self._queue = self._queue, deque()
        try:
            self._work_out(answer)
            while self._queue:
                self._work_out(self._queue.popleft())
        except BaseException:
            self.clear()  # Some answers are only half made.
            raise
        finally:
            self._queue = outer
        return answer

    def clear(self) -> None:
        for answer in self.answers.values():
            answer.readers.clear()
        for table in (self.answers, self.active, self._about):
            table.clear()

    def _revise(self, answer: _Answer) -> None:
        if answer.is_active:
            answer.is_stale = True
        elif answer.question and not answer.is_queued:
            answer.is_queued = True
            self._queue.append(answer)

    def _work_out(self, answer: _Answer) -> None:
        method, *arguments = answer.question
        answer.is_active, answer.is_queued = True, False
        self.active.append(answer)
        value = method(answer.owner, *arguments)
        self.active.pop()
        answer.is_active = False
        if answer.is_stale:
            answer.is_stale = False
            self._revise(answer)
        if answer.readers and not _same(value, answer.value) and answer.revisions < MAX_REVISIONS:
            answer.revisions += 1
            for reader in answer.readers:
                self._revise(reader)
        answer.value = value

    def forget(self, method: Callable[..., Any], *arguments: Hashable) -> None:
        """Drop one answer, and all that were made from it."""
        if answer := self.answers.get((vars(method)["__wrapped__"], *arguments)):
            self._drop([answer])

    def forget_about(self, module: object) -> None:
        """Drop the answers about a module that has been replaced, so that its syntax tree can be freed."""
        self._drop(self._about.pop(module, ()))

    def _drop(self, answers: Iterable[_Answer]) -> None:
        pending = list(answers)
        while pending:
            answer = pending.pop()
            if answer.question:
                del self.answers[answer.question]
                pending += answer.readers
                answer.question, answer.value, answer.readers = (), None, []
                self._dropped += 1
        if self._dropped > len(self.answers):
            self._sweep()

    def _sweep(self) -> None:
        """Let go of the dropped answers that others still list, which would pile up in an editor."""
        self._dropped = 0
        for answer in self.answers.values():
            answer.readers = [reader for reader in dict.fromkeys(answer.readers) if reader.question]
        for answers in self._about.values():
            answers[:] = [answer for answer in answers if answer.question]


def _same(new: object, old: object) -> bool:
    return set(new) == set(old) if isinstance(new, list) and isinstance(old, list) else new == old


class _Owner(Protocol):
    memo: Memo


def remembered(method: F) -> F:
    """Keep a method's answers in `self.memo`. The answers are shared, so nobody may change one."""

    @wraps(method)
    def ask(owner: _Owner, *arguments: Hashable) -> Any:
        memo, question = owner.memo, (method, *arguments)
        answer = memo.answers.get(question) or memo.add(owner, question)
        if memo.active and not (answer.readers and answer.readers[-1] is memo.active[-1]):
            answer.readers.append(memo.active[-1])
        return answer.value

    return cast(F, ask)
