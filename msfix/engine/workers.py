"""Running jobs in other processes, none of which outlives this one.

The standard pools do not serve: one killed worker breaks or hangs them, and with them every other job.
"""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection, wait
from typing import TypeVar

Job = TypeVar("Job")
Answer = TypeVar("Answer")
_STOPS = (signal.SIGINT, signal.SIGTERM)


def in_parallel(
    work: Callable[[Job], Answer], jobs: Iterable[Job], workers: int
) -> Iterator[tuple[Job, Answer | None]]:
    """Each job as it ends, with its answer, or with None if its worker died."""
    pending = deque(jobs)
    processes: list[multiprocessing.Process] = []
    idle: list[Connection] = []
    busy: dict[Connection, Job] = {}

    def start() -> Connection:
        ours, theirs = multiprocessing.Pipe()
        process = multiprocessing.Process(target=_serve, args=(work, theirs), daemon=True)
        with theirs, _stops_deferred():
            process.start()
            processes.append(process)
        return ours

    try:
        while pending or busy:
            while pending and len(busy) < workers:
                worker = idle.pop() if idle else start()
                busy[worker] = pending.popleft()
                with suppress(OSError):  # A dead worker shows when its answer is due.
                    worker.send(busy[worker])
            ready = wait(list(busy))
            for worker in [each for each in busy if each in ready]:
                answer = None
                with suppress(EOFError, OSError):
                    answer = worker.recv()
                    idle.append(worker)
                yield busy.pop(worker), answer
    finally:
        for process in processes:
            process.kill()
            process.join()


@contextmanager
def _stops_deferred() -> Iterator[None]:
    """Python drops the exception of a signal that arrives during a fork, so hold such signals back until after it."""
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, _STOPS)
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _serve(work: Callable[[Job], Answer], connection: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to answer.
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    if hasattr(signal, "pthread_sigmask"):
        signal.pthread_sigmask(signal.SIG_UNBLOCK, _STOPS)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    with suppress(EOFError, ConnectionError):
        while True:
            connection.send(work(connection.recv()))


def _end_with_parent() -> None:
    """A parent that is killed outright cannot end its workers."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
