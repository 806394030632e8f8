"""The real compilers: where they are, running programs on them, and comparing what those give."""

import hashlib
import json
import math
import os
import subprocess
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import pytest

RUNNER = Path(__file__).with_name("runner.py")
WORKERS = min(os.cpu_count() or 1, 4)
# A folder that keeps the answers from one test run to the next. Empty it when a compiler is installed afresh.
CACHE = os.environ.get("MSFIX_RUN_CACHE")


class Target(NamedTuple):
    version: str
    level: str = "lax"

    def __str__(self):
        return self.version + "-strict" * (self.level == "strict")

    @property
    def options(self):
        return {"target": self.version, "syntax_level": self.level}

    @property
    def python(self):
        """2.10 comes with the dev extra. The others are in the folder that MSFIX_COMPILERS names."""
        folder = os.environ.get("MSFIX_COMPILERS")
        if folder and (launcher := Path(folder, f"python-{self.version}")).exists():
            return str(launcher)
        if self.version == "2.10" and find_spec("mindspore") and hasattr(os, "fork"):
            return sys.executable
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"MindSpore {self.version} is not installed")


NEWEST, OLDEST = Target("2.10"), Target("1.9")
TARGETS = [NEWEST, Target("2.10", "strict"), Target("2.7"), Target("2.5"), Target("2.0"), OLDEST]
# Versions that CI has no time for, such as "2.8 2.9".
TARGETS += map(Target, os.environ.get("MSFIX_MORE_TARGETS", "").split())
_answers = {}


def run(target, jobs, shared=False):
    """Map each job to {"result": ..., "seconds": CPU time} or {"error": traceback}. No job runs twice.

    A job is (program, mode, seconds of CPU time). The program is a source, or a tuple of (path, source) pairs with
    a model.py. The mode is "graph", "pynative" or "reference". An answer with "timeout" or "crash" has no traceback.
    With `shared`, programs run one after another in the same process, which is far quicker in PyNative mode.
    """
    keys = {job: _key(target, job) for job in jobs}
    missing = [job for job, key in keys.items() if not _recall(key)]
    for job, answer in zip(missing, _execute(target, missing, shared), strict=True):
        _remember(keys[job], answer)
    return {job: _answers[key] for job, key in keys.items()}


def _key(target, job):
    return hashlib.sha256(json.dumps([target, job]).encode() + RUNNER.read_bytes()).hexdigest()


def _recall(key):
    if key not in _answers and CACHE and Path(CACHE, key).exists():
        _answers[key] = json.loads(Path(CACHE, key).read_text())
    return key in _answers


def _remember(key, answer):
    _answers[key] = answer
    # A crash may be the machine's doing.
    if CACHE and "crash" not in answer:
        draft = Path(CACHE, f"{key}.{os.getpid()}")
        draft.parent.mkdir(parents=True, exist_ok=True)
        draft.write_text(json.dumps(answer))
        draft.replace(Path(CACHE, key))


def _execute(target, jobs, shared):
    if not jobs:
        return []
    environment = os.environ | {"GLOG_v": "3", "PYTHONDONTWRITEBYTECODE": "1"}
    if target.level == "strict":
        environment["MS_DEV_JIT_SYNTAX_LEVEL"] = "0"
    with tempfile.TemporaryDirectory() as scratch:
        orders = [
            (_unpack(program, Path(scratch, str(number))), mode, seconds)
            for number, (program, mode, seconds) in enumerate(jobs)
        ]
        groups = [orders[start::WORKERS] for start in range(WORKERS)] if shared else [[order] for order in orders]
        Path(scratch, "jobs.json").write_text(json.dumps(groups))
        command = [target.python, RUNNER, "jobs.json", str(WORKERS)]
        done = subprocess.run(command, cwd=scratch, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr[-2000:]
        return [json.loads(Path(folder, "answer.json").read_text()) for folder, _, _ in orders]


def _unpack(program, folder):
    for name, source in [("model.py", program)] if isinstance(program, str) else program:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(source, "utf-8")
    return str(folder)


def _is_tensor(value):
    return isinstance(value, dict) and value.keys() == {"dtype", "value"}


def same(new, old):
    """Equal structure, dtypes and values. A number may have become a Tensor that is filled with it."""
    if _is_tensor(new) and _is_tensor(old):
        return new["dtype"] == old["dtype"] and same(new["value"], old["value"])
    if _is_tensor(new):
        return same(new["value"], old) or (
            isinstance(old, int | float) and all(same(each, old) for each in _flat(new["value"]))
        )
    if isinstance(new, list) and isinstance(old, list):
        return len(new) == len(old) and all(map(same, new, old))
    if isinstance(new, dict) and isinstance(old, dict):
        return list(new) == list(old) and all(same(new[key], old[key]) for key in new)
    if isinstance(new, int | float) and isinstance(old, int | float) and float in (type(new), type(old)):
        return math.isclose(new, old, rel_tol=1e-4, abs_tol=1e-5) or (math.isnan(new) and math.isnan(old))
    return same(new, old["value"]) if _is_tensor(old) else new == old


def _flat(value):
    return [each for item in value for each in _flat(item)] if isinstance(value, list) else [value]


def fault(answer, reference):
    """What is wrong with an answer, or None."""
    if "error" in answer:
        return answer["error"][-1500:]
    return None if same(answer["result"], reference.get("result")) else f"gave {answer['result']}, not {reference}"
