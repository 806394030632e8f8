"""The harness that runs programs on the compilers gives each one an answer, however its process ends."""

from harness.compilers import NEWEST, run

DIES_WHILE_ANSWERING = """\
import os
import signal


class Fatal:
    def __repr__(self):
        os.kill(os.getpid(), signal.SIGKILL)


def main():
    return Fatal()
"""


def test_a_process_that_dies_while_it_answers_has_crashed_and_the_other_programs_still_run():
    fatal = (DIES_WHILE_ANSWERING, "pynative", 60)
    others = {number: (f"def main():\n    return {number}\n", "pynative", 60) for number in range(8)}
    answers = run(NEWEST, [fatal, *others.values()], shared=True)
    assert answers[fatal]["crash"]
    assert [answers[job]["result"] for job in others.values()] == list(others)
