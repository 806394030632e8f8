"""Cells that are written at run time. The compiler reads source files, so each gets one."""

from __future__ import annotations

import itertools
import os
import tempfile
from typing import Any, Sequence

import mindspore

_numbers = itertools.count()
# MindSpore knows what it has compiled by addresses, so none of these may be freed and its address used again.
_made: list[Any] = []

CELL = """\
class {name}(msfix_framework.nn.Cell):
    def construct({parameters}):
        result = {call}
        return {result}
"""


def fresh_name() -> str:
    return f"msfix_{next(_numbers)}"


def define(name: str, source: str, namespace: dict[str, Any]) -> Any:
    """Run the definition of `name` among a module's globals."""
    path = os.path.join(tempfile.gettempdir(), name + ".py")
    with open(path, "w", encoding="utf-8") as file:
        file.write(source)
    namespace["msfix_framework"] = mindspore
    exec(compile(source, path, "exec", dont_inherit=True), namespace)
    return namespace[name]


def make_cell(parameters: Sequence[str], call: str, result: str, owner: Any, namespace: dict[str, Any]) -> Any:
    """A Cell that makes a call, and returns an expression of its `result`. It knows `owner` as `self.owner`."""
    name = fresh_name()
    source = CELL.format(name=name, parameters=", ".join(["self", *parameters]), call=call, result=result)
    cell = define(name, source, namespace)(auto_prefix=False)
    cell.owner = owner
    _made.append(cell)
    return cell
