"""Runs programs on this interpreter's MindSpore: runner.py JOBS WORKERS.

JOBS is a JSON file that holds groups of (folder, mode, seconds). MindSpore is imported once and each group runs in a
fork, so a crash or an endless compile ends only that group. The program is the folder's model.py, and its answer
goes to answer.json beside it. The seconds are CPU time, so a busy machine gives the same answers as an idle one.
"""

import json
import os
import resource
import signal
import sys
import time
import traceback

import mindspore
import numpy

# A program that waits for ever uses no CPU time. It is ended after this many times its seconds.
PATIENCE = 30
# An endless compile can fill the machine's memory before its seconds are up.
BYTES_FOR_A_FORK = 6 << 30


def plain(value):
    if isinstance(value, (tuple, list)):
        return [plain(item) for item in value]
    if isinstance(value, dict):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, mindspore.Tensor):
        array = value.asnumpy()
        return {"dtype": str(array.dtype), "value": array.tolist()}
    return value.tolist() if hasattr(value, "tolist") else value


def result_of(path, mode):
    """What the program's main() returns, and its gradients() if it has that function."""
    context = mindspore.context
    context.set_context(mode=context.GRAPH_MODE if mode == "graph" else context.PYNATIVE_MODE, device_target="CPU")
    numpy.random.seed(0)
    module = sys.modules["program"] = type(sys)("program")
    module.__file__ = path
    with open(path, "rb") as file:
        exec(compile(file.read(), path, "exec"), vars(module))
    entry = getattr(module, "expected", module.main) if mode == "reference" else module.main
    value = plain(entry())
    return {"main": value, "gradients": plain(module.gradients())} if hasattr(module, "gradients") else value


def forget_modules(folder):
    for name in os.listdir(folder):
        package = os.path.splitext(name)[0]
        if str(getattr(sys.modules.get(package), "__file__", "")).startswith(folder):
            for module in [each for each in sys.modules if each.partition(".")[0] == package]:
                del sys.modules[module]


def answer(folder, reply):
    """The answer appears whole or not at all: after a failed compile, 2.0 may crash at any moment."""
    draft = os.path.join(folder, "answer.draft")
    with open(draft, "w") as file:
        json.dump(reply, file, default=repr)
    os.replace(draft, os.path.join(folder, "answer.json"))


def run(folder, mode, seconds):
    os.chdir(folder)
    sys.path[0] = folder
    signal.setitimer(signal.ITIMER_PROF, seconds)
    signal.alarm(seconds * PATIENCE)
    start = time.process_time()
    try:
        reply = {"result": result_of(os.path.join(folder, "model.py"), mode)}
    except Exception:
        reply = {"error": traceback.format_exc()}
    signal.setitimer(signal.ITIMER_PROF, 0)
    answer(folder, dict(reply, seconds=time.process_time() - start))
    forget_modules(folder)


def start(group):
    child = os.fork()
    if child:
        return child
    try:
        resource.setrlimit(resource.RLIMIT_DATA, (BYTES_FOR_A_FORK, BYTES_FOR_A_FORK))
        for stream in (1, 2):
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
        for job in group:
            run(*job)
    finally:
        os._exit(0)


def jobs_left(group, status):
    """Answer for the job that ended a fork early, and return those that came after it."""
    left = [job for job in group if not os.path.exists(os.path.join(job[0], "answer.json"))]
    if left:
        folder, _, seconds = left[0]
        if os.WIFSIGNALED(status) and os.WTERMSIG(status) == signal.SIGPROF:
            answer(folder, {"error": f"not finished after {seconds} s of CPU time", "timeout": True})
        else:
            answer(folder, {"error": f"the process ended with wait status {status}", "crash": True})
    return left[1:]


def main():
    with open(sys.argv[1]) as file:
        waiting = json.load(file)
    running = {}
    while waiting or running:
        if waiting and len(running) < int(sys.argv[2]):
            group = waiting.pop()
            running[start(group)] = group
            continue
        child, status = os.wait()
        # The import of MindSpore 1.9 leaves children of its own.
        left = jobs_left(running.pop(child, []), status)
        if left:
            waiting.append(left)


main()
