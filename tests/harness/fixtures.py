"""The fixtures of the rules. docs/testing.md describes their layout."""

import re
from pathlib import Path
from typing import NamedTuple

import msfix
from msfix.compilers import release
from msfix.engine.registry import rules

ROOT = Path(__file__).parents[2]
FOLDER = ROOT / "fixtures"
# The settings under which every rule speaks.
STRICTEST = {"target": "1.9", "syntax_level": "strict", "unsafe": True}
MAIN_RULES = ("del-statement", "generator", "recursion", "scatter-gradient", "tensor-constant")


class Fixture(NamedTuple):
    path: Path

    def __str__(self):
        return f"{self.rule}/{self.path.stem}"

    @property
    def rule(self):
        return self.path.parent.name

    @property
    def source(self):
        return self.path.read_text("utf-8")

    @property
    def snapshot(self):
        return self.path.with_suffix(".fixed.py")

    @property
    def is_look_alike(self):
        return self.path.stem.startswith("keep_")

    @property
    def options(self):
        """The settings for its expected text and its marks. A line such as `# target: 2.10 strict` picks others."""
        version, _, level = self._header("target").partition(" ")
        return STRICTEST | {"target": version, "syntax_level": level or "lax"} if version else STRICTEST

    def fixed(self, **options):
        return msfix.fix(self.source, self.path, **options)

    def runs_on(self, target):
        """A line such as `# since: 2.5` keeps it from older compilers. 1.9 and 2.0 run on a Python without `match`."""
        oldest = "2.5" if self.rule == "match-statement" else self._header("since") or "1.9"
        return release(target.version) >= release(oldest)

    def _header(self, key):
        found = re.search(rf"^# {key}: (.+)$", self.source, re.MULTILINE)
        return found[1] if found else ""


def code_block(page, language):
    """The first block in some language on a page of the manual."""
    return (ROOT / "docs" / page).read_text("utf-8").partition(f"```{language}\n")[2].partition("```")[0]


_FILES = [path for rule in rules() for path in sorted((FOLDER / rule).glob("*.py")) if ".fixed" not in path.name]
# Programs that run, and lists of marked lines that are only read.
FIXTURES = [Fixture(path) for path in _FILES if not path.name.startswith("refusals")]
REFUSALS = [Fixture(path) for path in _FILES if path.name.startswith("refusals")]
