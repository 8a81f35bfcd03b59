"""What the check finds out about one derivative."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from math import nan
from typing import NamedTuple

TOLERANCE = 1e-4  # "correct" means agreement to four digits
ZERO = 1e-6  # or, since 0 has no digits to compare, to six decimal places
NO_SLOPE = "the engine finds no finite slope here"


class Verdict(StrEnum):
    """From best to worst. Each is equal to its own name in lower case, and prints as that."""

    CORRECT = "correct"
    INCONCLUSIVE = "inconclusive"
    KINK = "kink"
    WRONG = "wrong"

    __repr__ = str.__repr__


SEVERITY = {verdict: place for place, verdict in enumerate(Verdict)}


class Counterexample(NamedTuple):
    """Another point, at which a claimed formula fails."""

    point: Mapping[str, float]
    claimed: float
    measured: float


@dataclass(slots=True)
class Finding:
    """The verdict on one derivative. `error` is the check's bound on its own."""

    claimed: float
    verdict: Verdict = Verdict.INCONCLUSIVE
    reason: str = ""
    measured: float = nan
    error: float = nan
    step: float = nan
    left: float = nan  # the one-sided slopes, at a kink
    right: float = nan
    name: str = ""
    place: tuple[int, int] = (0, 0)  # which output, and which input
    counterexample: Counterexample | None = None
