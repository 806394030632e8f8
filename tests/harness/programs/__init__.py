"""Generated programs: the rules' shapes in any combination, and each kind of hazard for a rewrite."""

import random
from itertools import count

from . import hazards, syntax
from .projects import Project, assemble
from .syntax import programs

__all__ = ["KINDS", "PLAIN", "Project", "programs", "projects"]

# The programs in which nothing stands against a rewrite, and whose callers pass visible Tensors.
PLAIN = "plain"
KINDS = [PLAIN, *hazards.KINDS]


def projects(kind, size, seed=0):
    """Up to `size` distinct projects of a kind. The same seed gives the same ones."""
    chance, found = random.Random(f"{kind} {seed}"), {}

    def pick(*choices):
        return chance.choice(choices)

    for attempt in count():
        if len(found) == size or attempt > 20 * size:
            return list(found)
        if kind == PLAIN:
            found[Project(kind, (("train.py", syntax.write(pick)),))] = None
        else:
            found[assemble(kind, hazards.KINDS[kind](pick), pick)] = None
