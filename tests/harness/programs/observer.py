"""Stands beside a project as the runner's model.py. It runs train.py, and counts the work of the project's own code."""

import dis
import os
import sys

import mindspore

FOLDER = os.path.dirname(__file__)
OPERATIONS = ("BINARY_", "INPLACE_", "UNARY_", "COMPARE_OP", "CALL", "FOR_ITER")


class Counter:
    """Counts operators, calls and the steps of `for` loops."""

    count = 0

    def enter(self, frame, event, argument):
        if not frame.f_code.co_filename.startswith(FOLDER):
            return None
        frame.f_trace_opcodes = True
        return self.step

    def step(self, frame, event, argument):
        if event == "opcode":
            self.count += dis.opname[frame.f_code.co_code[frame.f_lasti]].startswith(OPERATIONS)
        return self.step


def main():
    mindspore.set_seed(1)
    if hasattr(mindspore, "manual_seed"):
        mindspore.manual_seed(1)
    import train

    counter = Counter()
    if mindspore.get_context("mode") == mindspore.PYNATIVE_MODE:
        sys.settrace(counter.enter)
    try:
        return train.main(), counter.count
    finally:
        sys.settrace(None)
