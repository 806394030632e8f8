"""Runs programs on this interpreter's MindSpore. Reads jobs as JSON lines, and answers each with one.

A program's main() builds a network, calls it and returns the result. MindSpore is imported once, and each program
runs in a fork, so a crash or an endless compile ends only that one.
"""

import json
import os
import signal
import sys
import tempfile
import traceback

import mindspore
import numpy


def plain(value):
    if isinstance(value, (tuple, list)):
        return [plain(item) for item in value]
    if isinstance(value, dict):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, mindspore.Tensor):
        array = value.asnumpy()
        return {"dtype": str(array.dtype), "value": array.tolist()}
    return value.tolist() if hasattr(value, "tolist") else value


def run(path, mode):
    context = mindspore.context
    context.set_context(mode=context.GRAPH_MODE if mode == "graph" else context.PYNATIVE_MODE, device_target="CPU")
    numpy.random.seed(0)
    module = sys.modules["program"] = type(sys)("program")
    module.__file__ = path
    try:
        with open(path, "rb") as file:
            exec(compile(file.read(), path, "exec"), vars(module))
        entry = getattr(module, "expected", module.main) if mode == "reference" else module.main
        return {"result": plain(entry())}
    except Exception:
        return {"error": traceback.format_exc()}


def in_fork(path, mode, seconds):
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile("w+") as answer:
        child = os.fork()
        if child == 0:
            try:
                os.chdir(folder)
                for stream in (1, 2):
                    os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
                signal.alarm(seconds)
                answer.write(json.dumps(run(path, mode), default=repr))
                answer.flush()
            finally:
                os._exit(0)
        os.waitpid(child, 0)
        answer.seek(0)
        return answer.read() or json.dumps({"error": "timed out or crashed"})


def in_process(path, mode, seconds):
    """Far quicker for many small programs in PyNative mode."""
    signal.signal(signal.SIGALRM, lambda *_: 1 / 0)
    signal.alarm(seconds)
    return json.dumps(run(path, mode), default=repr)


for line in sys.stdin.readlines():
    print("\nanswer " + (in_process if "--shared" in sys.argv else in_fork)(*json.loads(line)), flush=True)
