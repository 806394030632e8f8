"""Runs one project under the runner, which gets this text with a line `FILES = {...}` added."""

import dis
import importlib
import os
import sys
import tempfile

import mindspore

FILES = {}
OPERATIONS = ("BINARY_", "INPLACE_", "UNARY_", "COMPARE_OP", "CALL")


class Counter:
    """Counts the operators and calls that the project's own code executes."""

    def __init__(self, folder):
        self.folder, self.count = folder, 0

    def enter(self, frame, event, argument):
        if not frame.f_code.co_filename.startswith(self.folder):
            return None
        frame.f_trace_opcodes = True
        return self.step

    def step(self, frame, event, argument):
        if event == "opcode":
            self.count += dis.opname[frame.f_code.co_code[frame.f_lasti]].startswith(OPERATIONS)
        return self.step


def main():
    mindspore.set_seed(1)
    mindspore.manual_seed(1) if hasattr(mindspore, "manual_seed") else None
    with tempfile.TemporaryDirectory() as folder:
        for name, source in FILES.items():
            with open(os.path.join(folder, name), "w", encoding="utf-8") as file:
                file.write(source)
        counter = Counter(folder)
        sys.path.insert(0, folder)
        try:
            train = importlib.import_module("train")
            if mindspore.get_context("mode") == mindspore.PYNATIVE_MODE:
                sys.settrace(counter.enter)
            return train.main(), counter.count
        finally:
            sys.settrace(None)
            sys.path.remove(folder)
            for name in FILES:
                sys.modules.pop(name[: -len(".py")], None)
