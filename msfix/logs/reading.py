"""Finding the MindSpore error in a log, however it was pasted. Nothing here needs line breaks."""

import io
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from ..compilers import Compiler
from .messages import clues
from .places import Place, frames, marks
from .unwrapping import readings
from .versions import ANY_VERSION, shows_strict, versions_shown

_CHUNK = 1 << 20
_OVERLAP = 1 << 18
_MESSAGE_LENGTH = 2000
_SIGNS = ("Error", "Exception", "[EXCEPTION]", "[CRITICAL]")
_TRACEBACK = re.compile(r"Traceback \(most recent call last\)")
_RAISED = re.compile(r"(?<!except )\b([A-Z]\w{0,40}(?:Error|Exception)|Exception):(?=\s)")
_LOGGED = re.compile(r"\[(?:EXCEPTION|CRITICAL)\] \w+\([^\n]{0,300}?\[mindspore[^\]\n]{0,300}\] ?[\w~()]*\] ")
_NATIVE_PLACE = re.compile(r"^\S+\.(?:cc|h):\d+ [\w~()]+\] ")
_OPENING_TITLE = re.compile(r"^-{10,}\s+- [^\n]{1,100}?\s+-{10,}\s+")
_END_OF_MESSAGE = re.compile(r"-{10}|#? ?\d* ?In file |The function call stack|Traceback \(most")
_END_OF_HEADLINE = re.compile(r"\n|More details")
_ANALYSIS_FILE = re.compile(r"'([^'\n]{0,500}analyze_fail[\w.]*)'")
_GRAPH_FRAMES = {"compile_and_run", "compile", "staging_specialize"}


@dataclass
class Failure:
    kind: str
    # The whole message, without the call stacks that follow it.
    detail: str
    # From the outermost to the innermost.
    places: list[Place] = field(default_factory=list)
    analysis_file: str = ""
    # The versions that may have written the log, and whether it shows the strict syntax level.
    versions: Compiler = ANY_VERSION
    is_strict: bool = False

    @property
    def message(self) -> str:
        """The first line of the message."""
        return _END_OF_HEADLINE.split(self.detail, maxsplit=1)[0].strip()

    @property
    def text(self) -> str:
        """What the patterns' messages are sought in."""
        return f"{self.kind}: {' '.join(self.detail.split())}"

    @property
    def mode(self) -> str | None:
        functions = {place.function.rpartition(".")[2] for place in self.places if place.is_framework}
        if functions & _GRAPH_FRAMES or any(place.compiled for place in self.places):
            return "graph"
        return "pynative" if functions else None

    @property
    def weight(self) -> int:
        """How surely this is the error that matters, and not a launcher's or another program's."""
        if self.mode == "graph":
            return 3
        if self.mode and any(place.function.endswith("construct") for place in self.places):
            return 2
        return int(bool(self.mode) or "mindspore" in self.detail.lower() or bool(clues(self.text)))


def read(stream: io.BufferedReader) -> Failure | None:
    """The last of the weightiest errors in a log of any size. PowerShell saves one as UTF-16."""
    log = io.TextIOWrapper(stream, json.detect_encoding(stream.peek(4)[:4]), errors="replace", newline="")
    best, window = None, ""
    while chunk := log.read(_CHUNK):
        window = window[-_OVERLAP:] + chunk
        is_promising = len(window) < _MESSAGE_LENGTH or any(sign in window for sign in _SIGNS)
        found = parse(window) if is_promising else None
        if found and (not best or (found.weight, len(found.places)) >= (best.weight, min(len(best.places), 2))):
            best = found
    return best


def parse(text: str) -> Failure | None:
    failures = [failure for reading in readings(text) if (failure := _weightiest(reading))]
    # A reading that has lost some of the lines has lost places too.
    failure = max(failures, key=lambda each: (each.weight, len(each.places)), default=None)
    if failure:
        failure.versions, failure.is_strict = versions_shown(text), shows_strict(text)
    return failure


def _weightiest(text: str) -> Failure | None:
    failures = [failure for failure in _failures(text) if failure.weight]
    return max(reversed(failures), key=lambda failure: failure.weight, default=None)


def _failures(text: str) -> Iterator[Failure]:
    starts = [match.start() for match in _TRACEBACK.finditer(text)] or [0]
    for (earlier, start), end in zip(pairwise([0, *starts]), [*starts[1:], len(text)], strict=True):
        if failure := _failure(text[start:end], text[earlier:start]):
            yield failure


def _failure(text: str, preamble: str) -> Failure | None:
    """One traceback, or a message alone. Old versions print the compiler's own call stack before the traceback."""
    places, end = frames(text)
    raised = _RAISED.search(text, end) or _LOGGED.search(text)
    if not raised and (places or not clues(text[:_MESSAGE_LENGTH])):
        return None
    rest = _NATIVE_PLACE.sub("", text[raised.end() if raised else 0 :].lstrip())
    detail = _END_OF_MESSAGE.split(_OPENING_TITLE.sub("", rest[:_MESSAGE_LENGTH]), maxsplit=1)[0].strip()
    stack = "".join(preamble.rpartition("The function call stack")[1:]) if "The function call stack" in preamble else ""
    analysis = _ANALYSIS_FILE.search(stack + text)
    kind = raised[1] if raised and raised.re is _RAISED else "Error"
    return Failure(kind, detail, places + (marks(rest) or marks(stack)), analysis[1] if analysis else "")
