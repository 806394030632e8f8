"""The fixtures of the rules. docs/architecture.md describes their layout."""

from pathlib import Path
from typing import NamedTuple

import msfix
from msfix.engine.registry import rules

ROOT = Path(__file__).parents[2]
FOLDER = ROOT / "fixtures"
# The settings under which every rule speaks.
STRICTEST = {"target": "1.9", "syntax_level": "strict", "unsafe": True}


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

    def fixed(self, **options):
        return msfix.fix(self.source, self.path, **options)

    def runs_on(self, target):
        """1.9 and 2.0 run on Python 3.9, which has no `match`."""
        return self.rule != "match-statement" or target.version not in ("1.9", "2.0")


def code_block(page, language):
    """The first block in some language on a page of the manual."""
    return (ROOT / "docs" / page).read_text("utf-8").partition(f"```{language}\n")[2].partition("```")[0]


FIXTURES = [
    Fixture(path) for rule in rules() for path in sorted((FOLDER / rule).glob("*.py")) if ".fixed" not in path.name
]
