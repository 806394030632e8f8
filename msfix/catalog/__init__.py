"""What was measured of MindSpore's operations and of Python's builtins. A name that is not listed is unknown.

`python -m tests.tools.probe` writes the JSON files beside this module. Each is read when it is first needed.
"""

import ast
import json
from dataclasses import dataclass
from enum import Enum
from functools import cache
from pathlib import Path
from typing import Any

from ..compilers import NEWEST, Compiler, parse


class Effect(Enum):
    """What a call does besides giving its result. A function that it is handed may add effects of its own."""

    PURE = "pure"
    PURE_UNLESS_IN_PLACE = "pure unless in place"
    # It changes an operand, keeps state or prints, at least for some arguments.
    WRITES = "writes"
    RANDOM = "random"
    UNKNOWN = ""


@dataclass(frozen=True)
class Api:
    """A function or method. For a Primitive or a layer, all but `exists` describe a call of an instance."""

    name: str
    exists: Compiler
    deprecated: Compiler
    no_gradient: Compiler
    effect: Effect
    # "Tensor", "tuple", "list", "dict", "int", "float", "bool", "str" or "None". Empty if it depends on anything.
    result: str
    # The same for the items of a tuple or list.
    items: str
    # Given only a Tensor, the result has the "same" shape or is a "scalar".
    shape: str
    # Given only a Tensor, the result has the "same" dtype, the same if that is a "float", or is "bool".
    dtype: str
    signatures: dict[str, list[str]]

    @property
    def is_pure(self) -> bool:
        return self.effect is Effect.PURE

    def is_pure_call(self, call: ast.Call) -> bool:
        """Like `is_pure`, but also true for a function such as `ops.relu` that is not asked to work in place."""
        if self.effect is not Effect.PURE_UNLESS_IN_PLACE:
            return self.is_pure
        named = {keyword.arg for keyword in call.keywords}
        signatures = [signature.split() for each in self.signatures.values() for signature in each]
        by_position = any("inplace" in signature[: len(call.args)] for signature in signatures)
        return not (by_position or named & {"inplace", None} or any(isinstance(a, ast.Starred) for a in call.args))

    def lasts_from(self, target: Compiler) -> bool:
        """Whether code that is written for a target can go on calling it up to the newest version."""
        return (target & ~Compiler.STRICT) | NEWEST in self.exists

    def overloads(self, target: Compiler) -> list[list[str]]:
        """The names of the inputs that go by position, for each way to call it that all of `target` has."""
        versions = target & ~Compiler.STRICT
        return [
            signature.split()
            for where, signatures in self.signatures.items()
            if versions in parse(where)
            for signature in signatures
        ]

    def parameters(self, target: Compiler) -> list[str] | None:
        """The names of the inputs that go by position, or None unless there is exactly one way to call it."""
        overloads = self.overloads(target)
        return overloads[0] if len(overloads) == 1 else None


@cache
def data(part: str) -> dict[str, Any]:
    found: dict[str, Any] = json.loads(Path(__file__).with_name(f"{part}.json").read_bytes())
    return found


@cache
def find(name: str) -> Api | None:
    """Look up a name such as "mindspore.ops.relu", "mindspore.Tensor.sum", "builtins.len" or "builtins.list.pop"."""
    row = data("apis").get(name)
    if row is None:
        return None
    return Api(
        name=name,
        exists=parse(row["exists"]),
        deprecated=parse(row.get("deprecated", "none")),
        no_gradient=parse(row.get("no_gradient", "none")),
        effect=Effect(row.get("effect", "")),
        result=row.get("result", ""),
        items=row.get("items", ""),
        shape=row.get("shape", ""),
        dtype=row.get("dtype", ""),
        signatures=row.get("signatures", {}),
    )


def method(owner: str, name: str) -> Api | None:
    """Look up a method of "Tensor", "list", "tuple", "dict" or "str"."""
    return find(f"mindspore.Tensor.{name}" if owner == "Tensor" else f"builtins.{owner}.{name}")


def forbidden(name: str) -> Compiler:
    """The versions that refuse a function or method by name, such as "mindspore.Parameter.set_data"."""
    return parse(data("forbidden").get(name, "none"))


@dataclass(frozen=True)
class Outcome:
    """The compilers on which one form of a call gave each verdict, with operands that work in PyNative mode."""

    works: Compiler = Compiler(0)
    # Graph mode has no such method, rejects a keyword, or wants other arguments. The operands have no say in these.
    missing: Compiler = Compiler(0)
    keyword: Compiler = Compiler(0)
    arguments: Compiler = Compiler(0)
    # Graph mode picks an operator that the CPU lacks.
    no_kernel: Compiler = Compiler(0)
    # It failed in another way.
    fails: Compiler = Compiler(0)
    # It gave only the first of several results, or another value.
    first: Compiler = Compiler(0)
    differs: Compiler = Compiler(0)
    # The method does not work, but the function of its name in `ops` gives the same for the same arguments.
    function: Compiler = Compiler(0)

    @property
    def is_wrong(self) -> Compiler:
        return (self.missing | self.keyword | self.arguments | self.fails | self.first | self.differs) & ~self.works


@cache
def outcomes(name: str) -> dict[str, Outcome]:
    """Each measured form of a call: "_, keepdims=" for a Tensor's method, "Tensor, number" for a builtin."""
    forms = data("calls").get(name, {})
    return {form: Outcome(**{verdict: parse(where) for verdict, where in row.items()}) for form, row in forms.items()}
