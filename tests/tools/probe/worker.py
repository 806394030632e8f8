"""usage: python worker.py PART FILE

Measures one part on the MindSpore of this interpreter, and appends a JSON line to FILE for each name not yet in it.
"""

import json
import sys
from pathlib import Path

import mindspore

import calls
import examples
import forking
import python_samples
import tables


def measure(part, done):
    members = tables.public_names()
    if part == "tables":
        described = {name: tables.describe(member) for name, member in {**tables.names_at_top(), **members}.items()}
        return {**described, "forbidden": tables.forbidden()}.items()
    if part == "examples":
        # Operations that communicate would wait for a cluster.
        names = [name for name, member in members.items() if name not in done and not tables.communicates(member)]
        return forking.run_all(lambda name: examples.observe(name, members[name]), names)
    if part == "python":
        return forking.run_all(calls.python_call, [call for _, call in python_samples.samples() if call not in done])
    methods = [name for name in members if name.startswith("mindspore.Tensor.") and name not in done]
    return forking.run_all(lambda name: calls.tensor_method(name, members[name]), methods)


def main(part, path):
    mindspore.set_context(mode=mindspore.PYNATIVE_MODE, device_target="CPU")
    path.touch()
    done = {json.loads(line)[0] for line in path.read_text().splitlines()}
    with path.open("a", buffering=1) as out:
        for name, answer in measure(part, done):
            if name not in done:
                out.write(json.dumps([name, answer]) + "\n")


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
