"""The program that msfix starts.

usage: start.py JOB

It imports this folder under a name of its own, so that no module here hides one of the user's.
"""

import importlib
import importlib.util
import json
import os
import sys

PACKAGE = "msfix_agent"


def main(job_file: str) -> None:
    folder = os.path.dirname(os.path.abspath(__file__))
    sys.path[:] = [entry for entry in sys.path if os.path.realpath(entry) != os.path.realpath(folder)]
    spec = importlib.util.spec_from_file_location(PACKAGE, os.path.join(folder, "__init__.py"))
    assert spec
    sys.modules[PACKAGE] = importlib.util.module_from_spec(spec)
    with open(job_file, encoding="utf-8") as file:
        job = importlib.import_module(f"{PACKAGE}.job").Job(**json.load(file))
    importlib.import_module(f"{PACKAGE}.run").main(job)


if __name__ == "__main__":
    main(*sys.argv[1:])
