"""Finding the MindSpore error in a log, however it was pasted. Nothing here relies on line breaks."""

import re
from dataclasses import dataclass, field
from itertools import pairwise
from typing import BinaryIO, NamedTuple

_CHUNK = 1 << 20
_OVERLAP = 1 << 18
_SIGNS = (b"Error", b"[EXCEPTION]", b"[CRITICAL]")
_COLOUR = re.compile(r"(?:\x1b|\\x1b|\^\[)\[[0-9;]{0,20}[A-Za-z]")
_RANK = re.compile(r"^(\[(?:rank ?\d+|\d+,\d+)\](?:<std(?:err|out)>)?:) ?(.*)", re.MULTILINE)
_TRACEBACK = re.compile(r"Traceback \(most recent call last\)")
_FRAME = re.compile(r'File "([^"\n]{1,500})", line (\d{1,9}), in (\S+)')
_MARK = re.compile(r"In file ([^\n\"]{1,500}?\.py)(?:\((\d{1,9})\)|:(\d{1,9}))(?:[,~] ?\d+)*")
_RAISED = re.compile(r"\b([A-Z]\w{0,40}(?:Error|Exception)|Exception): ")
_LOGGED = re.compile(r"\[(?:EXCEPTION|CRITICAL)\] \w+\([^\n]{0,300}?\[mindspore[^\]\n]{0,300}\] ?[\w~()]*\] ")
_NATIVE_PLACE = re.compile(r"^\S+\.(?:cc|h):\d+ [\w~()]+\] ")
_END_OF_MESSAGE = re.compile(r"\n|More details|-{10}|#? ?\d* ?In file |The function call stack|Traceback \(most")
_END_OF_QUOTE = re.compile(r'\n|\s\^|\s~+\^|-{10}|#? ?\d* ?In file |File "|\b\w{1,40}Error: ')
_ANALYSIS_FILE = re.compile(r"'([^'\n]{0,500}analyze_fail[\w.]*)'")
_GRAPH_FRAMES = {"compile_and_run", "compile", "staging_specialize"}
_FRAMEWORK = re.compile(r"/mindspore/(nn|ops|common|train|graph|_\w+|mint|numpy|parallel|context|experimental)\b")
_LIBRARY = re.compile(r"-packages/|/lib/python\d[\d.]*/|/Lib/|^<")


class Place(NamedTuple):
    """A line that the log points to. `compiled` tells the compiler's own marks from Python's frames."""

    path: str
    line: int
    quoted: str
    compiled: bool
    function: str = ""

    @property
    def is_framework(self) -> bool:
        return bool(_FRAMEWORK.search(self.path))

    @property
    def is_users(self) -> bool:
        return not self.is_framework and not _LIBRARY.search(self.path)


@dataclass
class Failure:
    kind: str
    message: str
    # The message with all that follows it.
    detail: str
    # From the outermost to the innermost.
    places: list[Place] = field(default_factory=list)
    analysis_file: str = ""

    @property
    def mode(self) -> str | None:
        functions = {place.function for place in self.places if place.is_framework}
        if functions & _GRAPH_FRAMES or any(place.compiled for place in self.places):
            return "graph"
        return "pynative" if functions else None

    @property
    def weight(self) -> int:
        """How surely this is the error that matters, and not a launcher's or another program's."""
        if self.mode == "graph":
            return 3
        if self.mode and {place.function for place in self.places} & {"construct", "run_construct", "_run_construct"}:
            return 2
        return int(bool(self.mode) or "mindspore" in self.detail.lower())


def read(stream: BinaryIO) -> Failure | None:
    """The last of the weightiest errors in a log of any size."""
    best, window = None, b""
    while chunk := stream.read(_CHUNK):
        # PowerShell redirects to UTF-16, which differs from ASCII only by its zero bytes.
        window = window[-_OVERLAP:] + chunk.replace(b"\0", b"")
        is_promising = any(sign in window for sign in _SIGNS) and (b"indspore" in window or b"In file" in window)
        found = parse(window.decode(errors="replace")) if is_promising else None
        if found and (not best or (found.weight, len(found.places)) >= (best.weight, min(len(best.places), 2))):
            best = found
    return best


def parse(text: str) -> Failure | None:
    text = _COLOUR.sub("", text).replace("\r", "").replace("\xa0", " ")
    if ranked := _RANK.findall(text):
        rank = next((rank for rank, line in ranked if _TRACEBACK.search(line)), None)
        text = "\n".join(line for each, line in ranked if each == rank) if rank else text
    starts = [match.start() for match in _TRACEBACK.finditer(text)] or [0]
    failures = [
        _failure(text[start:end], text[max(earlier, start - _OVERLAP) : start])
        for (earlier, start), end in zip(pairwise([0, *starts]), [*starts[1:], len(text)], strict=True)
    ]
    return max(
        (each for each in reversed(failures) if each and each.weight), key=lambda each: each.weight, default=None
    )


def _failure(text: str, preamble: str) -> Failure | None:
    """One traceback. Old versions print the compiler's own call stack before it."""
    frames = list(_FRAME.finditer(text))
    raised = _RAISED.search(text, frames[-1].end() if frames else 0) or _LOGGED.search(text)
    if not raised:
        return None
    detail = _NATIVE_PLACE.sub("", text[raised.end() : raised.end() + _OVERLAP].lstrip())
    message = _END_OF_MESSAGE.split(detail[:1000], maxsplit=1)[0].strip()
    stack = preamble[preamble.rfind("The function call stack") :] if "The function call stack" in preamble else ""
    places = [Place(_slashes(each[1]), int(each[2]), _quoted(text, each.end()), False, each[3]) for each in frames]
    places += marks(detail) or marks(stack)
    analysis = _ANALYSIS_FILE.search(stack + text)
    return Failure(
        raised[1] if raised.re is _RAISED else "Error", message, detail[:4000], places, analysis[1] if analysis else ""
    )


def marks(text: str) -> list[Place]:
    """The `In file` marks of the compiler. A call stack is preferred to the marks in the prose around it."""
    titles = [
        index
        for title in ("The function call stack", "The Traceback of Net Construct Code")
        if (index := text.find(title)) >= 0
    ]
    found = list(_MARK.finditer(text, min(titles, default=0))) or list(_MARK.finditer(text))
    return [Place(_slashes(each[1]), int(each[2] or each[3]), _quoted(text, each.end()), True) for each in found]


def _slashes(path: str) -> str:
    return re.sub(r"\\+", "/", path)


def _quoted(text: str, offset: int) -> str:
    following = text[offset : offset + 1000]
    quoted = _END_OF_QUOTE.split(following.lstrip("/").lstrip(), maxsplit=1)[0].strip()
    return quoted.removesuffix("/") if following.startswith("/") else quoted
