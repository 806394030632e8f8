"""How well a fact is known."""

from enum import IntEnum
from typing import NamedTuple


class Evidence(IntEnum):
    """From the weakest to the strongest."""

    ASSUMED = 1
    OBSERVED = 2
    PROVED = 3


class Basis(NamedTuple):
    """What a fact rests on. Bases sort from the weakest, so a fact that needs several rests on their `min`."""

    evidence: Evidence
    # A clause that completes "This assumes that ..." or "The run showed that ...".
    claim: str = ""
    # The annotation that would prove the claim, such as "x: Tensor".
    annotation: str = ""


PROVED = Basis(Evidence.PROVED)


def assumed(claim: str, annotation: str = "") -> Basis:
    return Basis(Evidence.ASSUMED, claim, annotation)
