"""The real compilers: where they are, running programs on them, and comparing what those give."""

import json
import math
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import pytest

RUNNER = Path(__file__).with_name("runner.py")
WORKERS = min(os.cpu_count() or 1, 4)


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


NEWEST = Target("2.10")
TARGETS = [NEWEST, Target("2.10", "strict"), Target("2.7"), Target("2.0"), Target("1.9")]


def run(target, jobs, shared=False):
    """Map each (source, mode, seconds) to {"result": ...} or {"error": traceback}."""
    jobs, python = list(dict.fromkeys(jobs)), target.python
    environment = os.environ | {"GLOG_v": "3", "PYTHONDONTWRITEBYTECODE": "1"}
    environment |= {"MS_DEV_JIT_SYNTAX_LEVEL": "0"} if target.level == "strict" else {}

    def work(share):
        with tempfile.TemporaryDirectory() as folder:
            lines = []
            for number, (source, mode, seconds) in enumerate(share):
                path = Path(folder, str(number), "model.py")
                path.parent.mkdir()
                path.write_text(source, "utf-8")
                lines.append(json.dumps([str(path), mode, seconds]))
            done = subprocess.run(
                [python, RUNNER, *["--shared"] * shared],
                input="\n".join(lines),
                cwd=folder,
                env=environment,
                capture_output=True,
                text=True,
            )
        answers = [json.loads(line[7:]) for line in done.stdout.splitlines() if line.startswith("answer ")]
        assert len(answers) == len(share), done.stderr[-2000:]
        return dict(zip(share, answers, strict=True))

    with ThreadPoolExecutor(WORKERS) as pool:
        shares = pool.map(work, filter(None, (jobs[start::WORKERS] for start in range(WORKERS))))
        return {job: answer for share in shares for job, answer in share.items()}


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
