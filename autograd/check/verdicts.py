"""What the check finds out about one derivative."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from math import nan
from typing import NamedTuple

from autograd.support.language import tr, tr_later

TOLERANCE = 1e-4  # "correct" means agreement to four digits
ZERO = 1e-6  # or, since 0 has no digits to compare, to six decimal places
NO_SLOPE = tr_later("the engine finds no finite slope here")
TOGETHER = tr_later("checked together with others")
VARIES = tr_later(
    "the function varies between calls at one point. Fix its random numbers, such as a dropout "
    "mask, outside it"
)


class Verdict(StrEnum):
    """From best to worst. Each is equal to its English word, which is its identifier."""

    CORRECT = tr_later("correct")
    INCONCLUSIVE = tr_later("inconclusive")
    KINK = tr_later("kink")
    ONLY_HERE = tr_later("only here")
    WRONG = tr_later("wrong")

    __repr__ = str.__repr__

    @property
    def word(self) -> str:
        """As a learner reads it."""
        return tr(self.value)


SEVERITY = {verdict: place for place, verdict in enumerate(Verdict)}


class Counterexample(NamedTuple):
    """Another point, at which a claimed formula fails. `claimed` is NaN if it has no value."""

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
    array: str = ""  # a finding on a whole array has the numbers of its worst entry
    index: tuple[int, ...] = ()
    cause: str = ""  # the identifier of what explains a wrong array, if something does
