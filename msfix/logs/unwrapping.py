"""Taking off what a terminal, a launcher, a CI service or a forum has put around the lines of a log."""

import re
from collections.abc import Iterator

_COLOUR = re.compile(r"(?:\x1b|\\x1b|\^\[)\[[0-9;]{0,20}[A-Za-z]")
# What stands before the first line of a traceback, or before an exception, may stand before every line.
_BEFORE_ERROR = re.compile(r"^(.{1,120}?)(?:Traceback \(most recent|\b[A-Z]\w{0,40}Error:)", re.MULTILINE)
_TIME = re.compile(r"(\d+(?:[-:./T]\d+)+(?:,\d+)?)")
_NUMBER = re.compile(r"(\d+)")
_MAX_PREFIXES = 20


def readings(text: str) -> Iterator[str]:
    """For each prefix, the lines that have it, without it. Last comes the whole text."""
    text = _COLOUR.sub("", text).replace("\r", "").replace("\xa0", " ")
    prefixes = [prefix for prefix in _BEFORE_ERROR.findall(text) if prefix.strip()]
    # A number tells one rank's lines from another's, unless it counts the lines.
    for varying in (_TIME, _NUMBER):
        for shape in list(dict.fromkeys(_shape(prefix, varying) for prefix in reversed(prefixes)))[:_MAX_PREFIXES]:
            yield "\n".join(re.findall(rf"^{shape}(.*)", text, re.MULTILINE))
    yield text


def _shape(prefix: str, varying: re.Pattern[str]) -> str:
    """A regular expression for a prefix, in which only the `varying` parts may change."""
    parts = varying.split(prefix.strip())
    shape = "".join(r" *\d[-:.,/T\d]*" if index % 2 else re.escape(part) for index, part in enumerate(parts))
    return rf"[ \t]*{shape}" + r"(?!\S)" * prefix[-1].isspace()
