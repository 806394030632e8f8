"""The comments that silence findings."""

import re
from collections.abc import Iterable

from ..sources.text import Edit, Source

_DIRECTIVE = re.compile(r"#\s*msfix:\s*(?:(skip-file)\b|ignore\b(?:\s*\[([^\]]*)\]|(?!\s*\[)))")


class Suppressions:
    def __init__(self, source: Source) -> None:
        self.skips_file = False
        self._by_line: dict[int, set[str]] = {}
        for offset, comment in source.comments.items() if "msfix:" in source.text else ():
            for match in _DIRECTIVE.finditer(comment):
                self.skips_file |= bool(match[1])
                rules = {"*"} if match[2] is None else {name.strip() for name in match[2].split(",")}
                self._by_line.setdefault(source.position(offset)[0], set()).update(rules)

    def __bool__(self) -> bool:
        return bool(self._by_line)

    def silence(self, rule: str, lines: Iterable[int]) -> bool:
        return self.skips_file or any(self._by_line.get(line, set()) & {rule, "*"} for line in lines)


def suppressing_edit(source: Source, line: int, rule: str) -> Edit:
    """The edit that silences a rule on a line."""
    for match in _DIRECTIVE.finditer(source.text, source.line_start(line), source.line_end(line)):
        if match[2]:
            return Edit(match.end(2), match.end(2), f", {rule}")
    return Edit(source.line_end(line), source.line_end(line), f"  # msfix: ignore[{rule}]")
