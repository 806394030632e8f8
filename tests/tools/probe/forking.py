"""Runs many small jobs in forks, so that a crash or a hang costs only the job that caused it."""

import json
import os
import resource
import signal

CPU_SECONDS_FOR_A_JOB = 20
SECONDS_FOR_A_JOB = 180
BYTES_FOR_A_FORK = 4 << 30
JOBS_IN_A_FORK = 40


def run_all(work, keys):
    """Yield each key with `work(key)`, or with None if the process died of it."""
    keys = list(keys)
    while keys:
        batch = keys[:JOBS_IN_A_FORK]
        answers = _run_batch(work, batch)
        # A job that died after others gets a fresh process first, since they may be to blame.
        answers = answers or [None]
        yield from zip(batch, answers)
        del keys[: len(answers)]


def _run_batch(work, keys):
    reading, writing = os.pipe()
    child = os.fork()
    if child == 0:
        try:
            silence = os.open(os.devnull, os.O_WRONLY)
            os.dup2(silence, 1)
            os.dup2(silence, 2)
            resource.setrlimit(resource.RLIMIT_DATA, (BYTES_FOR_A_FORK, BYTES_FOR_A_FORK))
            for key in keys:
                signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS_FOR_A_JOB)
                signal.alarm(SECONDS_FOR_A_JOB)
                os.write(writing, f"{json.dumps(work(key))}\n".encode())
        finally:
            os._exit(0)
    os.close(writing)
    with open(reading) as lines:
        answers = [json.loads(line) for line in lines]
    os.waitpid(child, 0)
    return answers
